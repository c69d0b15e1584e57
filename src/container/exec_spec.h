/* The process that exec runs: a process file or the config's own, and the flags' changes to it. */
#pragma once

#include "container/container.h"

/* Replaces config->process. */
int exec_choose_process(struct oci_arena *arena, const struct exec_options *options,
			struct oci_config *config, struct error *err);
