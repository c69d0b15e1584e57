/* A container's first process, from the clone to its program. */
#pragma once

#include "container/launch/launch.h"

struct init {
	struct launch launch;
	const struct plan *plan;
	int gate;
	const char *root_mount_point; /* as in struct rootfs */
};

/* Whether the first child hands over to a second one. */
bool init_forks_over(const struct plan *plan);

/* The namespaces that the first child is cloned into. */
int init_born_in(const struct plan *plan);

/* Whether the runtime has work to do at MESSAGE_PLACED. */
bool init_reports_placed(const struct plan *plan);

_Noreturn void init_main(struct init *init);
