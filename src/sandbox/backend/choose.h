/* The table of backends, and the choice of one for a plan. */
#pragma once

#include "sandbox/backend/backend.h"

/* A plan, with the backend that will carry it out. */
struct sandbox {
	struct runtime *rt;
	const struct sandbox_plan *plan;
	const struct sandbox_backend *backend;
	void *box;
	struct error *first_failure; /* that of a weaker backend, after backend_step_up; or null */
};

/* Takes the backend that the plan names, or the weakest that gives its isolation and passes its probe.
 * Nothing is created. */
int backend_choose(struct runtime *rt, const struct sandbox_plan *plan, struct sandbox *sandbox,
		   struct error *err);

/*
 * For a sandbox that has failed with err before any command could run. If cleat has chosen its backend, that
 * does not work, and a stronger one passes its probe, this takes that one, clears err and returns true. If
 * that one fails too, err becomes the first failure again, as the weaker backend is the easier to mend.
 */
bool backend_step_up(struct sandbox *sandbox, struct error *err);
