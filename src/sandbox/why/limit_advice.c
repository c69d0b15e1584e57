#include "sandbox/why/limit_advice.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "libocispec/list.h"

/* Nothing says how much the command would have needed, so this is only a step that is likely to show. */
enum { STEP = 4 };

static const char *raise_size(struct oci_arena *arena, uint64_t bytes)
{
	return oci_format(arena, "%" PRIu64 "M", MAX(howmany(bytes, (1 << 20) / STEP), 1));
}

static const char *raise_time(struct oci_arena *arena, uint64_t nanoseconds)
{
	return oci_format(arena, "%" PRIu64 "s", MAX(howmany(nanoseconds, 1000000000 / STEP), 1));
}

static const char *raise_count(struct oci_arena *arena, uint64_t count)
{
	enum { ENOUGH_FOR_A_RUNTIME = 64 };
	return oci_format(arena, "%" PRIu64, MAX(count * STEP, ENOUGH_FOR_A_RUNTIME));
}

static const struct row {
	const char *key;
	size_t limit; /* its place in struct sandbox_limits */
	const char *(*raise)(struct oci_arena *arena, uint64_t value);
	enum limit ends;
	const char *name;
} rows[] = {
#define AT(member) offsetof(struct sandbox_limits, member)
	{ "timeout", AT(timeout), raise_time, LIMIT_TIMEOUT, "time" },
	{ "cpuTime", AT(cpu_time), raise_time, LIMIT_CPU, "CPU time" },
	{ "memory", AT(memory), raise_size, LIMIT_MEMORY, "memory" },
	{ "outputLimit", AT(output), raise_size, LIMIT_OUTPUT, "output" },
	{ "pids", AT(pids), raise_count },
	{ "fileSize", AT(file_size), raise_size },
	{ "openFiles", AT(open_files), raise_count },
};

/* A command in a kept sandbox can reach a limit of the whole, which is not among its own. */
static void add_value(struct oci_arena *arena, const struct sandbox_limits *limits, struct denied *denied)
{
	const char *value =
		strcmp(denied->target, "tmpSize") == 0 ? raise_size(arena, limits->scratch_size) : NULL;
	for (const struct row *row = rows; row < rows + COUNT(rows); row++) {
		const struct sandbox_limit *limit = (const void *)((const char *)limits + row->limit);
		if (limit->set && strcmp(row->key, denied->target) == 0)
			value = row->raise(arena, limit->value);
	}
	if (value)
		denied->remedy = oci_format(arena, "%s: try %s %s", denied->remedy,
					    sandbox_option_find(denied->target)->flag, value);
}

void limit_advice(struct oci_arena *arena, const struct sandbox_limits *limits, const struct ending *ending,
		  struct denied_list *list)
{
	/* A program that cannot start a thread may wait for it until its time is up. */
	if (ending->limit == LIMIT_TIMEOUT)
		denied_add_limits(arena, list, ending);
	for (const struct row *row = rows; ending->limit && row < rows + COUNT(rows); row++)
		if (row->ends == ending->limit)
			list_add(arena, list,
				 { "limit", row->key, 1,
				   oci_format(arena, "raise %s", sandbox_option_find(row->key)->flag),
				   "ended",
				   .what = oci_format(arena, "the command was ended at its limit on %s",
						      row->name) });
	if (ending->limit != LIMIT_TIMEOUT)
		denied_add_limits(arena, list, ending);
	for_each(denied, *list)
		add_value(arena, limits, denied);
}

struct denied limit_advice_for_open_files(struct oci_arena *arena, const struct sandbox_limits *limits,
					  uint64_t count)
{
	struct denied denied = { "limit", "openFiles", count, "raise --open-files",
				 .what = "a process had no descriptor left" };
	add_value(arena, limits, &denied);
	return denied;
}
