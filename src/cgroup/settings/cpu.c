/* Engines send 0 for shares, quota and periods that they leave alone, so 0 counts as not set. */
#include "cgroup/settings/cpu.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "cgroup/fs/text.h"

enum { FEWEST_SHARES = 2, MOST_SHARES = 262144 };

/* log2_of and ten_to sum a series each, because linking libm would slow the start of every command. */
static double log2_of(uint64_t number)
{
	int whole = 63 - __builtin_clzll(number);
	double fraction = (double)number / (double)(UINT64_C(1) << whole);
	double ratio = (fraction - 1) / (fraction + 1);
	double power = ratio;
	double sum = 0;
	for (int odd = 1; odd < 40; odd += 2) {
		sum += power / odd;
		power *= ratio * ratio;
	}
	return whole + 2 * sum / M_LN2;
}

static double ten_to(double exponent)
{
	double term = 1;
	double sum = 1;
	for (int n = 1; n < 60; n++) {
		term *= exponent * M_LN10 / n;
		sum += term;
	}
	return sum;
}

uint64_t cgroup_limits_cpu_weight(uint64_t shares)
{
	if (shares <= FEWEST_SHARES)
		return 1;
	if (shares >= MOST_SHARES)
		return 10000;
	double log = log2_of(shares);
	/* The exponent is the parabola in log2(shares) that maps 2, 1024 and 262144 to 1, 100 and 10000. */
	double weight = ten_to((log * log + 125 * log) / 612 - 7.0 / 34);
	/* This rounds up, but not a whole number that rounding errors have made slightly larger. */
	return (uint64_t)(weight - 1e-9) + 1;
}

static int convert_weight(struct cgroup_limits *limits, const struct oci_cpu *cpu, bool v2, struct error *err)
{
	uint64_t shares = cpu->shares.value;
	if (cpu->idle.value != 0 && cpu->idle.value != 1)
		return fail_at(err, ERROR_INVALID_VALUE, RESOURCES "cpu.idle", "expected 0 or 1");
	/* The kernel would also use the nearest bound, but silently, and systemd would refuse the value. */
	if (!v2 && shares && (shares < FEWEST_SHARES || shares > MOST_SHARES)) {
		shares = shares < FEWEST_SHARES ? FEWEST_SHARES : MOST_SHARES;
		log_warning_at(limits->log, RESOURCES "cpu.shares",
			       "expected %d to %d, so %" PRIu64 " is used", FEWEST_SHARES, MOST_SHARES,
			       shares);
	}

	if (cpu->idle.value) {
		cgroup_limits_add(limits, "cpu.idle", "cpu.idle", "1");
		return 0;
	}
	/* cpu.idle goes first: an idle cgroup refuses a weight, and leaving that state resets the weight. */
	if (cpu->idle.set)
		cgroup_limits_add(limits, "cpu.idle", "cpu.idle", "0")->need = CGROUP_NEED_NEVER;
	if (!shares)
		return 0;
	const char *file = v2 ? "cpu.weight" : "cpu.shares";
	uint64_t value = v2 ? cgroup_limits_cpu_weight(shares) : shares;
	cgroup_limits_add_number(limits, "cpu.shares", file, value)->remedy =
		"an idle cgroup has no weight: set cpu.idle to 0";
	return 0;
}

static void mark_bandwidth(struct cgroup_setting *setting, bool limiting)
{
	setting->paired = true;
	setting->need = limiting ? CGROUP_NEED_ALWAYS : CGROUP_NEED_NEVER;
	setting->remedy =
		"use a period of 1000 to 1000000, and a quota of at least 1000 and at least the burst; "
		"on cgroup v1 the parent's quota is a ceiling";
}

static int convert_bandwidth(struct cgroup_limits *limits, const struct oci_cpu *cpu, bool v2,
			     struct error *err)
{
	int64_t quota = cpu->quota.value;
	uint64_t period = cpu->period.value;
	uint64_t burst = cpu->burst.value;
	if (quota > 0 && burst > (uint64_t)quota)
		return fail_at(err, ERROR_CONFLICT, RESOURCES "cpu.burst",
			       "%" PRIu64 " is above the quota of %" PRId64, burst, quota);

	uint64_t new_quota = limits->current.cpu_quota;
	if (quota)
		new_quota = quota < 0 ? UINT64_MAX : (uint64_t)quota;
	bool limiting = new_quota != UINT64_MAX;
	if (v2 && (quota || period)) {
		const char *both = oci_format(limits->arena, "%s %" PRIu64,
					      limiting ? cgroup_limits_decimal(limits, new_quota) : "max",
					      period ? period : limits->current.cpu_period);
		mark_bandwidth(cgroup_limits_add(limits, quota ? "cpu.quota" : "cpu.period", "cpu.max", both),
			       limiting);
	}
	if (!v2 && period)
		mark_bandwidth(cgroup_limits_add_number(limits, "cpu.period", "cpu.cfs_period_us", period),
			       limiting);
	if (!v2 && quota)
		mark_bandwidth(cgroup_limits_add_max(limits, "cpu.quota", "cpu.cfs_quota_us", quota),
			       limiting);
	const char *burst_file = v2 ? "cpu.max.burst" : "cpu.cfs_burst_us";
	if (cpu->burst.set)
		mark_bandwidth(cgroup_limits_add_number(limits, "cpu.burst", burst_file, burst), burst != 0);
	return 0;
}

static int convert_realtime(struct cgroup_limits *limits, const struct oci_cpu *cpu, bool v2,
			    struct error *err)
{
	uint64_t period = cpu->realtime_period.value;
	int64_t runtime = cpu->realtime_runtime.value;
	if (v2) {
		/* A period limits nothing without a runtime. */
		if (period && runtime <= 0)
			cgroup_limits_skip_on_v2(limits, "cpu.realtimePeriod");
		return runtime > 0 ? cgroup_limits_refuse_on_v2("cpu.realtimeRuntime", err) : 0;
	}
	if (period)
		cgroup_limits_add_number(limits, "cpu.realtimePeriod", "cpu.rt_period_us", period)->paired =
			true;
	if (runtime)
		cgroup_limits_add_max(limits, "cpu.realtimeRuntime", "cpu.rt_runtime_us", runtime)->remedy =
			"keep it within realtimePeriod, and give every parent cgroup as much in cpu.rt_runtime_us";
	return 0;
}

/*
 * Whether list uses a form that the kernel knows and cgroup_text_cpuset does not: "all", N for the last,
 * strides such as 0-7:2/4, or spare commas.
 */
static bool is_for_the_kernel_to_judge(const char *list)
{
	return strcasecmp(list, "all") == 0 || strpbrk(list, "N:") || strstr(list, ",,") || *list == ',' ||
	       list[strlen(list) - 1] == ',';
}

static int convert_set(struct cgroup_limits *limits, const char *field, const char *file, const char *list,
		       struct error *err)
{
	if (!list || !*list)
		return 0;
	struct cgroup_cpuset set;
	if (!cgroup_text_cpuset(list, &set) && !is_for_the_kernel_to_judge(list))
		return fail_at(err, ERROR_INVALID_VALUE, FIELD(RESOURCES "%s", field),
			       "\"%s\" is not a list such as 0-3,7", list);
	cgroup_limits_add(limits, field, file, list)->remedy =
		"name only what the machine has and the parent cgroup allows";
	return 0;
}

int cgroup_limits_cpu(struct cgroup_limits *limits, const struct oci_cpu *cpu, struct error *err)
{
	bool v2 = cgroup_limits_on_v2(limits, "cpu");
	if (convert_weight(limits, cpu, v2, err) < 0)
		return -1;
	if (convert_bandwidth(limits, cpu, v2, err) < 0)
		return -1;
	if (convert_realtime(limits, cpu, v2, err) < 0)
		return -1;
	if (convert_set(limits, "cpu.cpus", "cpuset.cpus", cpu->cpus, err) < 0)
		return -1;
	return convert_set(limits, "cpu.mems", "cpuset.mems", cpu->mems, err);
}
