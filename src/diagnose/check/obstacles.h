/*
 * The usual reasons why a trial container does not start. Given the trial's error, each function looks for
 * evidence of one. If it finds any, it replaces the error by that cause and its remedy.
 */
#pragma once

#include "container/runtime.h"

/*
 * Looks for a masked /proc, a seccomp filter that cleat itself runs under and, if the container needed a user
 * namespace, a sysctl that switches those off.
 */
void obstacles_explain(const struct runtime *rt, bool needed_user_namespace, struct error *err);

/* Looks for a cgroup filesystem that is read-only, or in which the caller has no cgroup of their own. */
void obstacles_explain_cgroup(struct error *err);
