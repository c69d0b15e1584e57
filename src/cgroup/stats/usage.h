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

/* In bytes, without the page cache that the kernel would drop to make room. */
struct oci_u64 cgroup_memory_held(const struct cgroup_record *record);

/* How many more processes and threads the container's own limit allows. */
struct oci_u64 cgroup_pids_left(const struct cgroup_record *record);

/* How often the container's own limit on processes has made a fork fail. */
uint64_t cgroup_refused_forks(const struct cgroup_record *record);

/*
 * Whether the TCP and UDP buffers that v1 counts apart, and the memory that cannot be reclaimed, are together
 * above the memory limit. v1 counts those buffers only if memory.kernelTCP is set.
 */
bool cgroup_sockets_exceed_memory(const struct cgroup_record *record);
