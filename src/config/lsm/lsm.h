/*
 * Checks an lsm_plan against the host's security modules, and applies it. The modules' libraries would write
 * labels by way of /proc, which an image can fake or redirect. So they only answer questions, in the runtime,
 * and the child writes its labels through the trusted handle.
 */
#pragma once

#include "config/lsm/module.h"

/*
 * Finishes the plan, in the runtime. Checks that each module asked for is on and accepts its labels, and
 * clears the members that would have no effect on this host. Makes no system call for an empty plan.
 */
int lsm_prepare(struct lsm_plan *plan, int proc, struct error *err);

/* In the child, before it joins a new session keyring. proc is the runtime's handle from sys/procfs.h. */
int lsm_label_keyring(const struct lsm_plan *plan, int proc, struct error *err);

/* In the child, before its credentials drop. The labels take effect at its next execve. */
int lsm_label_exec(const struct lsm_plan *plan, int proc, struct error *err);
