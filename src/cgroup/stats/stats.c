/* Statistics. Which files exist depends on the kernel, so what cannot be read is left out. */
#include "cgroup/stats/stats.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cgroup/fs/dir.h"
#include "cgroup/fs/text.h"
#include "libocispec/writer.h"
#include "sys/text/names.h"
#include "sys/text/number.h"
#include "sys/text/strings.h"

/* One controller's folder, and where its figures go. */
struct source {
	struct oci_arena *arena;
	struct oci_writer *out;
	const char *folder; /* null if the container has none */
	bool v2;
};

static const char *text_of(const struct source *from, const char *file)
{
	const char *text = from->folder ? cgroup_file_text(from->arena, from->folder, file) : NULL;
	return text ? text : "";
}

static uint64_t number_in(const char *text)
{
	uint64_t value = 0;
	return text && cgroup_text_number(text, &value) ? value : 0;
}

static uint64_t number_of(const struct source *from, const char *prefix, const char *suffix)
{
	return number_in(text_of(from, oci_format(from->arena, "%s.%s", prefix, suffix)));
}

static uint64_t keyed(const char *text, const char *key)
{
	uint64_t value = 0;
	return cgroup_text_keyed(text, key, &value) ? value : 0;
}

static void begin(struct oci_writer *out, const char *key)
{
	oci_write_key(out, key);
	oci_write_begin_object(out);
}

static void put(struct oci_writer *out, const char *key, uint64_t value)
{
	oci_write_key(out, key);
	oci_write_u64(out, value);
}

static void write_pressure(const struct source *from, const char *file)
{
	static const char *const averages[] = { "avg10", "avg60", "avg300" };
	struct oci_strings lines = strings_split(from->arena, from->v2 ? text_of(from, file) : "", "\n");
	if (!lines.count)
		return;
	begin(from->out, "psi");
	for_each(line, lines) {
		begin(from->out, oci_copy(from->arena, *line, strcspn(*line, " ")));
		for (size_t i = 0; i < COUNT(averages); i++) {
			const char *value = cgroup_text_pair(*line, averages[i]);
			oci_write_key(from->out, averages[i]);
			oci_write_double(from->out, value ? strtod(value, NULL) : 0);
		}
		put(from->out, "total", number_in(cgroup_text_pair(*line, "total")));
		oci_write_end_object(from->out);
	}
	oci_write_end_object(from->out);
}

static void write_per_cpu(const struct source *from, const char *key, const char *file)
{
	struct oci_strings numbers = strings_split(from->arena, text_of(from, file), " \n");
	oci_write_key(from->out, key);
	oci_write_begin_array(from->out);
	for_each(number, numbers)
		oci_write_u64(from->out, number_in(*number));
	oci_write_end_array(from->out);
}

/* Times are in nanoseconds. */
static void write_cpu(const struct source *cpu, const struct source *account)
{
	struct oci_writer *out = cpu->out;
	begin(out, "usage");
	const char *times = text_of(account, account->v2 ? "cpu.stat" : "cpuacct.stat");
	if (account->v2) {
		put(out, "total", keyed(times, "usage_usec") * 1000);
		put(out, "kernel", keyed(times, "system_usec") * 1000);
		put(out, "user", keyed(times, "user_usec") * 1000);
	} else {
		uint64_t tick = 1000000000 / (uint64_t)sysconf(_SC_CLK_TCK);
		put(out, "total", number_of(account, "cpuacct", "usage"));
		write_per_cpu(account, "percpu", "cpuacct.usage_percpu");
		write_per_cpu(account, "percpu_kernel", "cpuacct.usage_percpu_sys");
		write_per_cpu(account, "percpu_user", "cpuacct.usage_percpu_user");
		put(out, "kernel", keyed(times, "system") * tick);
		put(out, "user", keyed(times, "user") * tick);
	}
	oci_write_end_object(out);

	const char *stat = text_of(cpu, "cpu.stat");
	begin(out, "throttling");
	put(out, "periods", keyed(stat, "nr_periods"));
	put(out, "throttledPeriods", keyed(stat, "nr_throttled"));
	put(out, "throttledTime",
	    cpu->v2 ? keyed(stat, "throttled_usec") * 1000 : keyed(stat, "throttled_time"));
	oci_write_end_object(out);
	write_pressure(cpu, "cpu.pressure");
}

static void write_members(const struct source *from, const char *key)
{
	const char *text =
		text_of(from, oci_format(from->arena, "cpuset.%s%s", key, from->v2 ? ".effective" : ""));
	struct cgroup_cpuset set;
	if (!cgroup_text_cpuset(oci_copy(from->arena, text, strcspn(text, "\n")), &set))
		return;
	oci_write_key(from->out, key);
	oci_write_begin_array(from->out);
	for (unsigned member = 0; member < CGROUP_MAX_CPUS; member++)
		if (cgroup_cpuset_has(&set, member))
			oci_write_u64(from->out, member);
	oci_write_end_array(from->out);
}

static void write_cpuset(const struct source *from)
{
	static const char *const v1_keys[] = {
		"cpu_exclusive",   "mem_hardwall",       "mem_exclusive",
		"memory_migrate",  "memory_spread_page", "memory_spread_slab",
		"memory_pressure", "sched_load_balance", "sched_relax_domain_level",
	};
	write_members(from, "cpus");
	write_members(from, "mems");
	for (size_t i = 0; !from->v2 && i < COUNT(v1_keys); i++) {
		oci_write_key(from->out, v1_keys[i]);
		oci_write_i64(
			from->out,
			strtoll(text_of(from, oci_format(from->arena, "cpuset.%s", v1_keys[i])), NULL, 10));
	}
}

struct counter {
	uint64_t limit, usage, max, failcnt;
};

static struct counter read_counter(const struct source *from, const char *prefix)
{
	if (!from->v2)
		return (struct counter){
			.limit = number_of(from, prefix, "limit_in_bytes"),
			.usage = number_of(from, prefix, "usage_in_bytes"),
			.max = number_of(from, prefix, "max_usage_in_bytes"),
			.failcnt = number_of(from, prefix, "failcnt"),
		};
	return (struct counter){
		.limit = number_of(from, prefix, "max"),
		.usage = number_of(from, prefix, "current"),
		.max = number_of(from, prefix, "peak"),
		.failcnt = keyed(text_of(from, oci_format(from->arena, "%s.events", prefix)), "max"),
	};
}

static void write_counter(struct oci_writer *out, const char *key, struct counter counter)
{
	begin(out, key);
	put(out, "limit", counter.limit);
	put(out, "usage", counter.usage);
	put(out, "max", counter.max);
	put(out, "failcnt", counter.failcnt);
	oci_write_end_object(out);
}

static void write_memory(const struct source *from)
{
	const char *stat = text_of(from, "memory.stat");
	struct counter memory = read_counter(from, "memory");
	struct counter swap = read_counter(from, from->v2 ? "memory.swap" : "memory.memsw");
	/*
	 * "swap" means memory plus swap, as on v1, so v2's figures are added up. The two peaks may have come
	 * at different times, so no peak is given for the sum.
	 */
	if (from->v2) {
		swap.usage += memory.usage;
		swap.max = 0;
		if (__builtin_add_overflow(swap.limit, memory.limit, &swap.limit))
			swap.limit = UINT64_MAX;
	}
	put(from->out, "cache", keyed(stat, from->v2 ? "file" : "cache"));
	write_counter(from->out, "usage", memory);
	write_counter(from->out, "swap", swap);
	write_counter(from->out, "kernel", read_counter(from, "memory.kmem"));
	write_counter(from->out, "kernelTCP", read_counter(from, "memory.kmem.tcp"));

	begin(from->out, "raw");
	struct oci_strings lines = strings_split(from->arena, stat, "\n");
	for_each(line, lines) {
		const char *space = strchr(*line, ' ');
		if (space)
			put(from->out, oci_copy(from->arena, *line, (size_t)(space - *line)),
			    number_in(space + 1));
	}
	oci_write_end_object(from->out);
	write_pressure(from, "memory.pressure");
}

static void write_pids(const struct source *from)
{
	uint64_t limit = number_of(from, "pids", "max");
	put(from->out, "current", number_of(from, "pids", "current"));
	if (limit != UINT64_MAX)
		put(from->out, "limit", limit);
}

/* Writes nothing unless there is a value, and line starts with MAJOR:MINOR. */
static void write_io_entry(struct oci_writer *out, const char *line, const char *operation, const char *value)
{
	uint64_t major = 0;
	uint64_t minor = 0;
	if (!value || !number_scan(&line, UINT32_MAX, &major) || *line != ':')
		return;
	line++;
	if (!number_scan(&line, UINT32_MAX, &minor))
		return;
	oci_write_begin_object(out);
	put(out, "major", major);
	put(out, "minor", minor);
	if (operation) {
		oci_write_key(out, "op");
		oci_write_string(out, operation);
	}
	put(out, "value", number_in(value));
	oci_write_end_object(out);
}

static void write_io_v1(const struct source *from, const char *key, const char *file)
{
	/*
	 * The throttle files count every disk, but exist for only some figures. The bfq files have the rest.
	 */
	const char *text = text_of(from, oci_format(from->arena, "blkio.throttle.%s_recursive", file));
	if (!strchr(text, ':'))
		text = text_of(from, oci_format(from->arena, "blkio.bfq.%s_recursive", file));
	if (!strchr(text, ':'))
		return;
	oci_write_key(from->out, key);
	oci_write_begin_array(from->out);
	struct oci_strings lines = strings_split(from->arena, text, "\n");
	for_each(line, lines) {
		struct oci_strings words = strings_split(from->arena, *line, " ");
		if (words.count > 1)
			write_io_entry(from->out, *line, words.count > 2 ? words.items[1] : NULL,
				       words.items[words.count - 1]);
	}
	oci_write_end_array(from->out);
}

static void write_io(const struct source *from)
{
	static const struct {
		const char *key, *v1_file, *v2_read, *v2_write;
	} kinds[] = {
		{ "ioServiceBytesRecursive", "io_service_bytes", "rbytes", "wbytes" },
		{ "ioServicedRecursive", "io_serviced", "rios", "wios" },
		{ "ioQueueRecursive", "io_queued" },
		{ "ioServiceTimeRecursive", "io_service_time" },
		{ "ioWaitTimeRecursive", "io_wait_time" },
		{ "ioMergedRecursive", "io_merged" },
		{ "ioTimeRecursive", "time" },
		{ "sectorsRecursive", "sectors" },
	};
	struct oci_strings lines = strings_split(from->arena, from->v2 ? text_of(from, "io.stat") : "", "\n");
	for (size_t i = 0; i < COUNT(kinds); i++) {
		if (!from->v2)
			write_io_v1(from, kinds[i].key, kinds[i].v1_file);
		if (!lines.count || !kinds[i].v2_read)
			continue;
		oci_write_key(from->out, kinds[i].key);
		oci_write_begin_array(from->out);
		for_each(line, lines) {
			write_io_entry(from->out, *line, "Read", cgroup_text_pair(*line, kinds[i].v2_read));
			write_io_entry(from->out, *line, "Write", cgroup_text_pair(*line, kinds[i].v2_write));
		}
		oci_write_end_array(from->out);
	}
	write_pressure(from, "io.pressure");
}

static void write_hugetlb(const struct source *from)
{
	DIR *listing = from->folder ? opendir(from->folder) : NULL;
	if (!listing)
		return;
	for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
		struct oci_strings parts = strings_split(from->arena, entry->d_name, ".");
		if (entry->d_type != DT_REG || parts.count != 3 || strcmp(parts.items[0], "hugetlb") != 0 ||
		    strcmp(parts.items[2], from->v2 ? "current" : "usage_in_bytes") != 0)
			continue;
		/* Pages that are mapped but not yet touched count only as reserved. */
		const char *prefix = oci_format(from->arena, "hugetlb.%s", parts.items[1]);
		struct counter used = read_counter(from, prefix);
		struct counter reserved = read_counter(from, oci_format(from->arena, "%s.rsvd", prefix));
		begin(from->out, parts.items[1]);
		put(from->out, "usage", reserved.usage > used.usage ? reserved.usage : used.usage);
		put(from->out, "max", reserved.max > used.max ? reserved.max : used.max);
		put(from->out, "failcnt", used.failcnt + reserved.failcnt);
		oci_write_end_object(from->out);
	}
	closedir(listing);
}

static struct source source_for(struct oci_arena *arena, const struct cgroup_record *record,
				const char *controller, struct oci_writer *out)
{
	const struct cgroup_dir *dir = cgroup_dir_for(&record->dirs, controller);
	return (struct source){ arena, out, dir ? dir->path : NULL, dir && cgroup_dir_is_v2(dir) };
}

int cgroup_stats_write(struct oci_arena *arena, const struct cgroup_record *record, struct oci_writer *writer,
		       struct error *err)
{
	static const struct {
		const char *controller;
		void (*write)(const struct source *from);
	} sections[] = {
		{ "cpuset", write_cpuset }, { "memory", write_memory },   { "pids", write_pids },
		{ "blkio", write_io },      { "hugetlb", write_hugetlb },
	};
	const struct cgroup_dir *tracking = cgroup_dir_tracking(&record->dirs);
	if (!tracking) {
		suggest(err, "create it as root or in a delegated cgroup, and with cgroups enabled");
		return fail(err, ERROR_NO_CGROUP,
			    "the container has no statistics: it has no cgroup of its own");
	}
	if (access(tracking->path, F_OK) < 0)
		return fail_errno(err, ERROR_STATE, "cannot read the statistics of cgroup %s",
				  tracking->path);

	struct source cpu = source_for(arena, record, "cpu", writer);
	struct source account = source_for(arena, record, "cpuacct", writer);
	begin(writer, "cpu");
	write_cpu(&cpu, &account);
	oci_write_end_object(writer);
	for (size_t i = 0; i < COUNT(sections); i++) {
		struct source from = source_for(arena, record, sections[i].controller, writer);
		begin(writer, sections[i].controller);
		sections[i].write(&from);
		oci_write_end_object(writer);
	}
	return 0;
}
