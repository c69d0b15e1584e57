/* Keeping a container still for a moment. */
#pragma once

#include "cgroup/cgroup.h"

/* Freezes if it can. False if it cannot or the container was paused, which release then leaves alone. */
bool cgroup_freezer_hold(const struct cgroup_record *record);
void cgroup_freezer_release(const struct cgroup_record *record, bool held);
