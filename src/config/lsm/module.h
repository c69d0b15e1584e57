/* What lsm.c asks of each module. The build picks lsm_NAME.c, or lsm_NAME_off.c to leave one out. */
#pragma once

#include "config/lsm/lsm.h"

/* The profile that restricts nothing, and so is satisfied by a host without AppArmor. */
#define APPARMOR_UNCONFINED "unconfined"

/* Each is called only for a plan that asks something of its module. */
int lsm_apparmor_prepare(struct lsm_plan *plan, int proc, struct error *err);
int lsm_selinux_prepare(struct lsm_plan *plan, struct error *err);
