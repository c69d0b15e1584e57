/* What each security module provides. The build picks NAME.c, or NAME_off.c to leave the module out. */
#pragma once

#include "config/lsm/plan.h"

/* False when configure left the module out. A config that needs it is then refused. */
extern const bool apparmor_built, selinux_built;

/* The profile that restricts nothing, and so is satisfied by a host without AppArmor. */
#define APPARMOR_UNCONFINED "unconfined"

/* The parts of lsm_prepare. Each is called only for a plan that asks something of its module. */
int lsm_apparmor_prepare(struct lsm_plan *plan, int proc, struct error *err);
int lsm_selinux_prepare(struct lsm_plan *plan, struct error *err);
