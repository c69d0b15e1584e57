/* The last step of planning, and the only one that looks at the host. It changes nothing there. */
#pragma once

#include "config/plan.h"

/*
 * Finishes the draft from plan_container: finds the bind sources, opens the namespaces to join, and drops
 * labels that mean nothing on this host. From here on the plan is constant, so create does what explain
 * shows. As in plan_container, request->problem may hear of each failure. proc is the handle from
 * sys/procfs.h.
 *
 * Call plan_close afterwards, whatever the result.
 */
int plan_resolve(const struct plan_request *request, int proc, struct plan *draft, struct error *err);

/* Closes the namespaces that the plan holds open. */
void plan_close(const struct plan *plan);
