#include "cgroup/stats/usage.h"

#include <inttypes.h>
#include <stdio.h>

#include "cgroup/fs/dir.h"
#include "cgroup/fs/text.h"

/* The v2 tree counts time with no controller enabled. */
static const struct cgroup_dir *cpu_dir(const struct cgroup_record *record)
{
	return cgroup_dir_for(&record->dirs, "cpuacct");
}

bool cgroup_counts_cpu(const struct cgroup_record *record)
{
	return cpu_dir(record);
}

struct oci_u64 cgroup_cpu_time(const struct cgroup_record *record)
{
	const struct cgroup_dir *dir = cpu_dir(record);
	struct oci_u64 time = { 0 };
	char text[1024];
	if (dir && cgroup_dir_is_v2(dir)) {
		time.set = cgroup_file_get(dir->path, "cpu.stat", text, sizeof(text)) >= 0 &&
			   cgroup_text_keyed(text, "usage_usec", &time.value);
		time.value *= 1000;
	} else if (dir) {
		time.set = cgroup_file_number(dir->path, "cpuacct.usage", &time.value) >= 0;
	}
	return time;
}

struct oci_u64 cgroup_peak_memory(const struct cgroup_record *record)
{
	const struct cgroup_dir *dir = cgroup_dir_for(&record->dirs, "memory");
	struct oci_u64 peak = { 0 };
	if (!dir)
		return peak;
	const char *file = cgroup_dir_is_v2(dir) ? "memory.peak" : "memory.max_usage_in_bytes";
	peak.set = cgroup_file_number(dir->path, file, &peak.value) >= 0;
	return peak;
}

struct oci_u64 cgroup_memory_held(const struct cgroup_record *record)
{
	const struct cgroup_dir *dir = cgroup_dir_for(&record->dirs, "memory");
	if (!dir)
		return (struct oci_u64){ 0 };
	scoped_arena arena = { 0 };
	bool is_v2 = cgroup_dir_is_v2(dir);
	const char *stat = cgroup_file_text(&arena, dir->path, "memory.stat");
	uint64_t used = 0;
	uint64_t active = 0;
	uint64_t inactive = 0;
	if (!stat ||
	    cgroup_file_number(dir->path, is_v2 ? "memory.current" : "memory.usage_in_bytes", &used) < 0 ||
	    !cgroup_text_keyed(stat, is_v2 ? "active_file" : "total_active_file", &active) ||
	    !cgroup_text_keyed(stat, is_v2 ? "inactive_file" : "total_inactive_file", &inactive))
		return (struct oci_u64){ 0 };
	return (struct oci_u64){ true, used > active + inactive ? used - active - inactive : 0 };
}

struct oci_u64 cgroup_pids_left(const struct cgroup_record *record)
{
	const struct cgroup_dir *dir = cgroup_dir_for(&record->dirs, "pids");
	uint64_t limit = 0;
	uint64_t used = 0;
	if (!dir || cgroup_file_number(dir->path, "pids.max", &limit) < 0 || limit == UINT64_MAX ||
	    cgroup_file_number(dir->path, "pids.current", &used) < 0)
		return (struct oci_u64){ 0 };
	return (struct oci_u64){ true, limit > used ? limit - used : 0 };
}

uint64_t cgroup_refused_forks(const struct cgroup_record *record)
{
	const struct cgroup_dir *dir = cgroup_dir_for(&record->dirs, "pids");
	char text[128];
	uint64_t forks = 0;
	if (!dir || cgroup_file_get(dir->path, "pids.events", text, sizeof(text)) < 0 ||
	    !cgroup_text_keyed(text, "max", &forks) || !forks)
		return 0;
	/* The count may include refusals by a parent's limit. pids.peak, since Linux 6.1, tells them apart.
	 */
	uint64_t limit = UINT64_MAX;
	uint64_t peak = UINT64_MAX;
	cgroup_file_number(dir->path, "pids.max", &limit);
	cgroup_file_number(dir->path, "pids.peak", &peak);
	return limit != UINT64_MAX && peak >= limit ? forks : 0;
}

static int set_memory_limit(const struct cgroup_dir *dir, uint64_t bytes)
{
	char text[32];
	snprintf(text, sizeof(text), "%" PRIu64, bytes);
	return cgroup_file_set(dir->path, "memory.limit_in_bytes", text);
}

bool cgroup_sockets_exceed_memory(const struct cgroup_record *record)
{
	const struct cgroup_dir *dir = cgroup_dir_v1(&record->dirs, "memory");
	uint64_t sockets = 0;
	uint64_t others = 0;
	uint64_t limit = 0;
	if (!dir || cgroup_file_number(dir->path, "memory.kmem.tcp.usage_in_bytes", &sockets) < 0 || !sockets)
		return false;
	if (cgroup_file_number(dir->path, "memory.usage_in_bytes", &others) < 0 ||
	    cgroup_file_number(dir->path, "memory.limit_in_bytes", &limit) < 0 || sockets + others <= limit)
		return false;
	if (sockets >= limit)
		return true;
	/* Much of the rest may be cache. A lower limit makes the kernel drop that, or fail with EBUSY. */
	if (set_memory_limit(dir, limit - sockets) < 0)
		return errno == EBUSY;
	set_memory_limit(dir, limit);
	return false;
}
