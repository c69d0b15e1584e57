/*
 * The sandbox's side of copying a file in or out. It runs as a command does, behind the same walls, so it can
 * touch nothing that a command could not. It follows no link, and takes only a regular file.
 */
#pragma once

#include <sys/types.h>

#include "libocispec/arena.h"
#include "sys/error.h"

/* Copies the file to standard output. */
int transfer_read(struct oci_arena *arena, const char *path, struct error *err);

/* Fills the file from standard input. It makes the missing folders, and a missing file with this mode. */
int transfer_write(struct oci_arena *arena, const char *path, mode_t mode, struct error *err);
