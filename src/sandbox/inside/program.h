/* The first process of a command in a kept sandbox, from its fork to its execve. It is confined already. */
#pragma once

#include "config/process/rlimits.h"
#include "sandbox/inside/order.h"
#include "sys/fd.h"

struct program_start {
	struct oci_arena *arena;
	const struct rlimits_plan *rlimits; /* the sandbox's */
	struct rlimit open_files;           /* the limit of the sandbox's maker, which init has raised */
	struct order order;
	int outcome; /* a pipe for a struct error. It is closed at execve, or when a copy has been made */
	struct fd_list passed_fds; /* in a guest: further descriptors that the program is to keep */
};

_Noreturn void program_run(const struct program_start *start);
