/* linux.resources, apart from devices, to files and values. Pure. */
#pragma once

#include "cgroup/cgroup.h"

#define RESOURCES "linux.resources."

/* What a change to one half of a pair has to know. UINT64_MAX is no limit. */
struct cgroup_current {
	uint64_t memory_limit, memory_usage;
	uint64_t cpu_quota, cpu_period;
	uint64_t cpu_weight; /* on v2; the default while idle */
};
#define CGROUP_CURRENT_NEW \
	((struct cgroup_current){ .memory_limit = UINT64_MAX, \
				  .cpu_quota = UINT64_MAX, \
				  .cpu_period = 100000, \
				  .cpu_weight = 100 })

struct cgroup_limits {
	struct oci_arena *arena;
	const struct cgroup_dirs *dirs; /* say which version each controller has */
	const char *oci_version;
	struct cgroup_current current;
	const struct log *log;

	struct cgroup_settings settings; /* the result, in the order to write it */
};

int cgroup_limits_convert(struct cgroup_limits *limits, const struct oci_resources *resources,
			  struct error *err);

/* 2 to 262144 shares, by default 1024, to a weight of 1 to 10000, by default 100. */
uint64_t cgroup_limits_cpu_weight(uint64_t shares);
/* 10 to 1000, to 1 to 10000. Less than 10 counts as 10. */
uint64_t cgroup_limits_io_weight(uint64_t weight);

/* The rest is for the files that convert one controller each. */
int cgroup_limits_memory(struct cgroup_limits *limits, const struct oci_memory *memory, struct error *err);
int cgroup_limits_cpu(struct cgroup_limits *limits, const struct oci_cpu *cpu, struct error *err);
int cgroup_limits_io(struct cgroup_limits *limits, const struct oci_block_io *io, struct error *err);

bool cgroup_limits_on_v2(const struct cgroup_limits *limits, const char *v1_controller);
/* field is below linux.resources. The result is valid until the next call. */
struct cgroup_setting *cgroup_limits_add(struct cgroup_limits *limits, const char *field, const char *file,
					 const char *value);
const char *cgroup_limits_decimal(const struct cgroup_limits *limits, uint64_t number);
/* For a limit whose negative value means none, which each version spells in its own way. */
struct cgroup_setting *cgroup_limits_add_max(struct cgroup_limits *limits, const char *field,
					     const char *file, int64_t max);
/* For fields that v2 lacks: one that confines the container is refused, and one that tunes it is skipped. */
int cgroup_limits_refuse_on_v2(const char *field, struct error *err);
void cgroup_limits_skip_on_v2(const struct cgroup_limits *limits, const char *field);
