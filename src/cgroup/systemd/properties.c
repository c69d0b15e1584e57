#include "cgroup/systemd/properties.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

#include "cgroup/devices/v1.h"
#include "cgroup/fs/dir.h"
#include "cgroup/fs/text.h"
#include "libocispec/list.h"
#include "sys/text/names.h"
#include "sys/text/number.h"

/* Files with one number, which systemd takes as it is. */
static const struct {
	const char *file, *property;
} plain[] = {
	{ "memory.max", "MemoryMax" },
	{ "memory.high", "MemoryHigh" },
	{ "memory.low", "MemoryLow" },
	{ "memory.min", "MemoryMin" },
	{ "memory.swap.max", "MemorySwapMax" },
	{ "memory.limit_in_bytes", "MemoryLimit" },
	{ "cpu.weight", "CPUWeight" },
	{ "cpu.shares", "CPUShares" },
	{ "pids.max", "TasksMax" },
	{ "io.weight", "IOWeight" },
	{ "blkio.bfq.weight", "BlockIOWeight" },
};

struct conversion {
	struct oci_arena *arena;
	struct systemd_properties *properties;
	struct cgroup_current current;
	const struct log *log;
	bool bandwidth_changed;
};

/* Returns the new property. The pointer is valid until the next one is added. */
static struct systemd_property *add(const struct conversion *to, const char *name, const char *type)
{
	list_add(to->arena, to->properties, { .name = name, .type = type });
	return list_last(to->properties);
}

/* Reads an amount as the kernel does: "max" and -1 mean no limit, and K, M, G and T multiply. */
static bool scan_amount(const char **cursor, uint64_t *value)
{
	static const char units[] = "KMGT";
	*cursor += strspn(*cursor, " ");
	size_t length = strcspn(*cursor, " ");
	if ((length == 3 && strncmp(*cursor, "max", 3) == 0) ||
	    (length == 2 && strncmp(*cursor, "-1", 2) == 0)) {
		*cursor += length;
		*value = UINT64_MAX;
	} else if (number_scan(cursor, UINT64_MAX, value)) {
		const char *unit = **cursor ? strchr(units, toupper((unsigned char)**cursor)) : NULL;
		if (unit && __builtin_mul_overflow(*value, UINT64_C(1) << 10 * (unit - units + 1), value))
			return false;
		*cursor += unit != NULL;
	} else {
		return false;
	}
	*cursor += strspn(*cursor, " ");
	return true;
}

static bool parse_amount(const char *text, uint64_t *value)
{
	return scan_amount(&text, value) && !*text;
}

static bool convert_set(const struct conversion *to, const char *name, const char *list)
{
	/* A lone line break is how a setting empties its file. */
	struct cgroup_cpuset set = { 0 };
	if (*list != '\n' && !cgroup_text_cpuset(list, &set))
		return false;
	unsigned char *bytes = oci_alloc(to->arena, CGROUP_MAX_CPUS / CHAR_BIT, 1);
	size_t length = 0;
	for (unsigned bit = 0; bit < CGROUP_MAX_CPUS; bit++) {
		if (cgroup_cpuset_has(&set, bit)) {
			bytes[bit / CHAR_BIT] |= (unsigned char)(1U << bit % CHAR_BIT);
			length = bit / CHAR_BIT + 1;
		}
	}
	add(to, name, "ay")->bytes = (struct oci_text){ (const char *)bytes, length };
	return true;
}

static bool convert_bandwidth(struct conversion *to, const char *file, const char *value)
{
	to->bandwidth_changed = true;
	if (strcmp(file, "cpu.cfs_period_us") == 0)
		return parse_amount(value, &to->current.cpu_period);
	return scan_amount(&value, &to->current.cpu_quota) &&
	       (!*value || parse_amount(value, &to->current.cpu_period));
}

/*
 * Returns the CPU time for each second, in microseconds, or UINT64_MAX for no limit. It is rounded up to a
 * whole percent, because some versions of systemd store percents and would lose a quota below one.
 */
static uint64_t quota_per_second(uint64_t quota, uint64_t period)
{
	enum { MICROSECONDS_PER_PERCENT = 10000 };
	uint64_t hundredfold = 0;
	if (!period || __builtin_mul_overflow(quota, 100, &hundredfold))
		return UINT64_MAX;
	uint64_t percents = hundredfold / period + (hundredfold % period != 0);
	uint64_t per_second = 0;
	return __builtin_mul_overflow(percents, MICROSECONDS_PER_PERCENT, &per_second) ? UINT64_MAX
										       : per_second;
}

static void add_bandwidth(const struct conversion *to)
{
	uint64_t period = to->current.cpu_period;
	add(to, "CPUQuotaPerSecUSec", "t")->number = quota_per_second(to->current.cpu_quota, period);
	add(to, "CPUQuotaPeriodUSec", "t")->number = period;
}

/* Converts the files whose number systemd takes in another form, or knows only in recent versions. */
static void convert_special(const struct conversion *to, const char *file, uint64_t number)
{
	struct systemd_property *property = NULL;
	if (strcmp(file, "io.bfq.weight") == 0) {
		/* This reverses the formula by which systemd derives bfq's weight from IOWeight. */
		add(to, "IOWeight", "t")->number = number <= 100 ? number : 100 + (number - 100) * 11;
	} else if (strcmp(file, "cpu.idle") == 0) {
		property = add(to, "CPUWeight", "t");
		property->number = number ? 0 : to->current.cpu_weight;
	} else if (strcmp(file, "memory.oom.group") == 0 && number) {
		property = add(to, "OOMPolicy", "s");
		property->text = "kill";
		property->only_at_start = true;
	} else if (strcmp(file, "memory.zswap.max") == 0) {
		property = add(to, "MemoryZSwapMax", "t");
		property->number = number;
	}
	if (property)
		property->recent = true;
}

static bool convert_setting(struct conversion *to, const struct cgroup_setting *setting)
{
	const char *file = setting->file;
	const char *value = setting->value;
	if (setting->unified && strcmp(file, "cpuset.cpus") == 0)
		return convert_set(to, "AllowedCPUs", value);
	if (setting->unified && strcmp(file, "cpuset.mems") == 0)
		return convert_set(to, "AllowedMemoryNodes", value);
	if (strcmp(file, "cpu.max") == 0 || strcmp(file, "cpu.cfs_quota_us") == 0 ||
	    strcmp(file, "cpu.cfs_period_us") == 0)
		return convert_bandwidth(to, file, value);

	/*
	 * A line for one block device needs no property, as systemd leaves alone the devices that it has no
	 * setting for.
	 */
	if (strchr(value, ':'))
		return true;
	if (strncmp(value, "default ", strlen("default ")) == 0)
		value += strlen("default ");
	/* systemd refuses a TasksMax of 0. The first process counts, so 1 allows no more than 0 would. */
	if (strcmp(file, "pids.max") == 0 && strcmp(value, "0") == 0)
		value = "1";
	for (size_t i = 0; i < COUNT(plain); i++)
		if (strcmp(file, plain[i].file) == 0)
			return parse_amount(value, &add(to, plain[i].property, "t")->number);
	uint64_t number = 0;
	if (setting->unified && parse_amount(value, &number))
		convert_special(to, file, number);
	return true;
}

/* Returns an exception's devices as DeviceAllow= names them. */
static const char *device_name(struct oci_arena *arena, const struct cgroup_exception *exception)
{
	const char *type = exception->type == 'b' ? "block" : "char";
	if (exception->major == DEVICE_ANY)
		return oci_format(arena, "%s-*", type);
	if (exception->minor == DEVICE_ANY)
		return oci_format(arena, "%s-%u", type, exception->major);
	return oci_format(arena, "/dev/%s/%u:%u", type, exception->major, exception->minor);
}

/* On v1, systemd rewrites the device list from its own properties. On v2 it leaves cleat's filter alone. */
static int convert_v1_devices(const struct conversion *to, const struct cgroup_devices *devices,
			      struct error *err)
{
	struct cgroup_device_list list;
	if (cgroup_devices_v1_list(to->arena, devices, &list, err) < 0)
		return -1;
	if (list.allow_by_default && list.exceptions.count) {
		suggest(err, "deny everything and list the devices to allow, or use a host with cgroup v2");
		return fail_at(err, ERROR_UNSUPPORTED, DEVICES_FIELD,
			       "systemd on cgroup v1 cannot keep a list of denied devices");
	}

	struct oci_strings pairs = { 0 };
	for_each(exception, list.exceptions) {
		/*
		 * cleat writes this rule to the cgroup itself. If systemd drops it later, that only denies
		 * more.
		 */
		if (exception->major == DEVICE_ANY && exception->minor != DEVICE_ANY) {
			log_warning_at(
				to->log, DEVICES_FIELD,
				"systemd on cgroup v1 cannot keep a rule with a minor number but no major, so it lasts only until a reload or an update");
			continue;
		}
		list_add(to->arena, &pairs, device_name(to->arena, exception));
		list_add(to->arena, &pairs, cgroup_devices_letters(exception->access));
	}
	add(to, "DevicePolicy", "s")->text = list.allow_by_default ? "auto" : "strict";
	/* An empty list clears the old one; any other adds to it. */
	add(to, "DeviceAllow", "a(ss)");
	add(to, "DeviceAllow", "a(ss)")->texts = pairs;
	return 0;
}

int systemd_properties_convert(const struct cgroup_limits *limits, const struct cgroup_devices *devices,
			       struct systemd_properties *properties, struct error *err)
{
	*properties = (struct systemd_properties){ 0 };
	struct conversion to = { limits->arena, properties, limits->current, limits->log };
	for_each(setting, limits->settings)
		if (!convert_setting(&to, setting))
			return fail_at(err, ERROR_UNSUPPORTED, setting->field,
				       "cannot pass \"%s\" to systemd", setting->value);
	if (to.bandwidth_changed)
		add_bandwidth(&to);
	if (devices->count && cgroup_dir_v1(limits->dirs, "devices"))
		return convert_v1_devices(&to, devices, err);
	return 0;
}
