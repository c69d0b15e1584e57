/* Why a container could not start. Each returns -1, with the cause and its remedy, only on evidence. */
#pragma once

#include "container/runtime.h"

/* A seccomp filter that we run under, as inside another container. */
int obstacle_outer_filter(const struct runtime *rt, struct error *err);

/* A sysctl that switches user namespaces off. */
int obstacle_user_namespace_setting(const struct runtime *rt, struct error *err);

/* Mounts over parts of /proc, after which a user namespace may not mount a proc of its own. */
int obstacle_masked_proc(const struct runtime *rt, struct error *err);
