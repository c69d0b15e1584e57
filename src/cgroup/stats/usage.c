#include "cgroup/stats/usage.h"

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
