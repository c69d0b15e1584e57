/* What `events` reports: statistics, and out-of-memory notices. */
#pragma once

#include "cgroup/cgroup.h"

struct oci_writer;

/* Writes a member of a stats event's `data` for each controller, with runc's keys. */
int cgroup_stats_write(struct oci_arena *arena, const struct cgroup_record *record, struct oci_writer *writer,
		       struct error *err);
/* Writes the members of `intel_rdt`. class and monitor are folders of resctrl, and monitor may be null. */
void cgroup_stats_write_rdt(struct oci_writer *out, const char *class, const char *monitor);

struct cgroup_oom_watch {
	int fd;       /* to poll; -1, which poll ignores, if the container has no memory controller */
	short events; /* to poll for */
	const struct cgroup_dir *dir;
	uint64_t kills;
};

/* record must outlive the watch, which cgroup_oom_watch_close releases. */
int cgroup_oom_watch_open(const struct cgroup_record *record, struct cgroup_oom_watch *watch,
			  struct error *err);
/*
 * Returns 1 if memory ran out since the last call, 0 if not, or -1. It never blocks. Call it whenever poll
 * reports anything on fd, and once more after the container has stopped. It sets fd to -1 once the cgroup is
 * gone.
 */
int cgroup_oom_watch_read(struct cgroup_oom_watch *watch, struct error *err);
void cgroup_oom_watch_close(struct cgroup_oom_watch *watch);
