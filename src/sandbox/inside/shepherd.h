/* The process that holds one command's tree in a kept sandbox. See order.h. */
#pragma once

#include "config/process/rlimits.h"

/*
 * Runs in a new child of init, with every signal blocked. It exits with 0 only if nothing of the tree is
 * left. rlimits are the sandbox's, and open_files is what a program is to have if they do not say.
 */
_Noreturn void shepherd_run(int channel, const struct rlimits_plan *rlimits, struct rlimit open_files);

/* Words the errno of a failed fork, and returns -1. */
int shepherd_fail_fork(struct error *err);
