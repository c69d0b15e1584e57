/* The list of settings that linux.resources is converted into, and the ways to add to it. Pure. */
#pragma once

#include "cgroup/cgroup.h"

#define RESOURCES "linux.resources."

/*
 * The cgroup's present values. An update needs them when it names only one of two values that go together,
 * such as a quota without its period. UINT64_MAX means no limit.
 */
struct cgroup_current {
	uint64_t memory_limit, memory_usage;
	uint64_t cpu_quota, cpu_period;
	uint64_t cpu_weight; /* read on v2 only; an idle cgroup has none, so this is then the default */
};
#define CGROUP_CURRENT_NEW \
	((struct cgroup_current){ .memory_limit = UINT64_MAX, \
				  .cpu_quota = UINT64_MAX, \
				  .cpu_period = 100000, \
				  .cpu_weight = 100 })

struct cgroup_limits {
	struct oci_arena *arena;
	const struct cgroup_dirs *dirs; /* these say whether each controller is on v1 or v2 */
	const char *oci_version;
	struct cgroup_current current;
	const struct log *log;

	struct cgroup_settings settings; /* the result, in the order to write it */
};

bool cgroup_limits_on_v2(const struct cgroup_limits *limits, const char *v1_controller);

/*
 * Appends a setting, and returns it. The pointer is valid until the next one is added. Here and below, field
 * is a JSON path below linux.resources.
 */
struct cgroup_setting *cgroup_limits_add(struct cgroup_limits *limits, const char *field, const char *file,
					 const char *value);
struct cgroup_setting *cgroup_limits_add_number(struct cgroup_limits *limits, const char *field,
						const char *file, uint64_t number);
/* A negative max means no limit, which some files spell "-1" and others "max". */
struct cgroup_setting *cgroup_limits_add_max(struct cgroup_limits *limits, const char *field,
					     const char *file, int64_t max);

const char *cgroup_limits_decimal(const struct cgroup_limits *limits, uint64_t number);

/*
 * Of the fields that v2 lacks, one that confines the container is refused, and one that only tunes it is
 * skipped with a warning.
 */
int cgroup_limits_refuse_on_v2(const char *field, struct error *err);
void cgroup_limits_skip_on_v2(const struct cgroup_limits *limits, const char *field);
