/*
 * An earlier command may have written a Git folder, and Git opens whatever that names. It would wait on a
 * FIFO, and for root even opening a device can have effects. So the files are checked before Git runs.
 */
#pragma once

#include "sandbox/policy/git_config.h"

/* As git_config_read, but refuses a folder that would make Git read anything but a few ordinary files. */
int git_files_read_config(const struct git *git, const char *folder, struct git_config *config,
			  struct error *err);
