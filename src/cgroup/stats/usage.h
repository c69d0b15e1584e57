/*
 * Reads what a container's processes have used, including those that have ended. A result is unset if no
 * cgroup counts it.
 */
#pragma once

#include "cgroup/cgroup.h"

bool cgroup_counts_cpu(const struct cgroup_record *record);

/* In nanoseconds. */
struct oci_u64 cgroup_cpu_time(const struct cgroup_record *record);

/* In bytes, with the page cache and the kernel's memory. On v2 this needs Linux 5.19. */
struct oci_u64 cgroup_peak_memory(const struct cgroup_record *record);
