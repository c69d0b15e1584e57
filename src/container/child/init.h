/*
 * A container's first process, from the clone to its program. init_main runs in the child that create has
 * cloned; create.c shows what the runtime does meanwhile.
 */
#pragma once

#include "container/launch/launch.h"

/* What init needs to set itself up. The runtime fills it in, and init gets a copy with the clone. */
struct init_setup {
	struct launch launch;
	const struct plan *plan;
	int gate;                     /* the FIFO at which init will wait for start */
	const char *root_mount_point; /* as in struct rootfs */
};

/* Whether the child has to fork once more, so that a second child becomes init. */
bool init_forks_again(const struct plan *plan);

/* The namespaces that the child is cloned into. It makes or joins the others itself. */
int init_clone_flags(const struct plan *plan);

_Noreturn void init_main(struct init_setup *init);
