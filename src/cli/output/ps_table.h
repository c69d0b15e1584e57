/* The table of `cleat ps`: the output of the host's ps, cut down to the processes of a container. */
#pragma once

#include "cgroup/cgroup.h"

/* Runs ps with options, and prints its heading and the lines whose PID column is one of pids. */
int ps_table_print(struct oci_arena *arena, struct oci_strings options, const struct cgroup_pids *pids,
		   struct error *err);
