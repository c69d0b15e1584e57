/* Starts a command's first process as a child of the agent: in its tree, and without privilege. */
#pragma once

#include "guest/agent/fittings.h"

/* The kernel's default for fs.nr_open, beyond which not even root can set the limit. */
enum { LAUNCH_MOST_FILES = 1 << 20 };

struct launch {
	struct oci_arena *arena;
	const struct wall_inside *wall;
	const struct wall_tree *tree;
	const struct guest_spec *spec;
	const struct frame_limits *limits;
	const struct fittings *fittings;
	struct order order; /* without streams */
};

struct launched {
	pid_t program;
	pid_t leader; /* of the terminal's session, or 0. It is root's, outside the tree, and waits to be
			 killed */
	int outcome;  /* a pipe that brings the program's error, or ends at its execve */
};

int launch_program(const struct launch *launch, struct launched *result, struct error *err);
