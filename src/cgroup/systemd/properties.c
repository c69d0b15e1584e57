/* Settings and device rules as unit properties. */
#include <ctype.h>
#include <limits.h>
#include <string.h>

#include "cgroup/devices/devices.h"
#include "cgroup/fs/dir.h"
#include "cgroup/systemd/scope.h"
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

static struct systemd_property *add(const struct conversion *to, const char *name, const char *type)
{
	struct systemd_property *property = &to->properties->items[to->properties->count++];
	*property = (struct systemd_property){ .name = name, .type = type };
	return property;
}

/* As the kernel reads it: "max" and -1 are no limit, and K, M, G and T multiply. */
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
	enum { MOST = 8192 };
	unsigned long mask[MOST / LONG_BIT] = { 0 };
	if (*list != '\n' && !number_parse_list(list, mask, MOST))
		return false;
	unsigned char *bytes = oci_alloc(to->arena, MOST / CHAR_BIT, 1);
	size_t length = 0;
	for (size_t bit = 0; bit < MOST; bit++) {
		if (mask[bit / LONG_BIT] >> bit % LONG_BIT & 1) {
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

static void add_bandwidth(const struct conversion *to)
{
	/* Some versions store whole percents, and would lose a quota that came out as none. */
	enum { PERCENT = 10000 };
	uint64_t period = to->current.cpu_period;
	uint64_t percents = 0;
	uint64_t per_second = UINT64_MAX;
	if (period && !__builtin_mul_overflow(to->current.cpu_quota, 100, &percents) &&
	    __builtin_mul_overflow(percents / period + (percents % period != 0), PERCENT, &per_second))
		per_second = UINT64_MAX;
	add(to, "CPUQuotaPerSecUSec", "t")->number = per_second;
	add(to, "CPUQuotaPeriodUSec", "t")->number = period;
}

/* Those files that hold a number which systemd has in another form. */
static void convert_special(const struct conversion *to, const char *file, uint64_t number)
{
	struct systemd_property *property = NULL;
	if (strcmp(file, "io.bfq.weight") == 0) {
		/* The reverse of how systemd gets bfq's weight from its own. */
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

	/* systemd leaves alone the lines for devices that it was not told of. */
	if (strchr(value, ':'))
		return true;
	if (strncmp(value, "default ", strlen("default ")) == 0)
		value += strlen("default ");
	/* systemd takes no TasksMax of 0, and beside the first process 1 allows as few. */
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

/* On v2 there is no need: systemd leaves our filter alone. */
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

	struct oci_strings pairs = { oci_new(to->arena, const char *, 2 * list.exceptions.count), 0 };
	for_each(exception, list.exceptions) {
		const char *type = exception->type == 'b' ? "block" : "char";
		/* We write this rule to the cgroup. If systemd drops it later, that only denies more. */
		if (exception->major == DEVICE_ANY && exception->minor != DEVICE_ANY) {
			log_warning_at(
				to->log, DEVICES_FIELD,
				"systemd on cgroup v1 cannot keep a rule with a minor number but no major, so it lasts only until a reload or an update");
			continue;
		}
		if (exception->major == DEVICE_ANY)
			pairs.items[pairs.count++] = oci_format(to->arena, "%s-*", type);
		else if (exception->minor == DEVICE_ANY)
			pairs.items[pairs.count++] = oci_format(to->arena, "%s-%u", type, exception->major);
		else
			pairs.items[pairs.count++] = oci_format(to->arena, "/dev/%s/%u:%u", type,
								exception->major, exception->minor);
		pairs.items[pairs.count++] = cgroup_devices_letters(exception->access);
	}
	add(to, "DevicePolicy", "s")->text = list.allow_by_default ? "auto" : "strict";
	/* An empty list clears the old one; any other adds to it. */
	add(to, "DeviceAllow", "a(ss)");
	add(to, "DeviceAllow", "a(ss)")->texts = pairs;
	return 0;
}

int systemd_properties_convert(const struct cgroup_limits *limits, const struct cgroup_devices *devices,
			       size_t spare, struct systemd_properties *properties, struct error *err)
{
	enum { FOR_BANDWIDTH = 2, FOR_DEVICES = 3 };
	size_t most = limits->settings.count + FOR_BANDWIDTH + FOR_DEVICES + spare;
	*properties = (struct systemd_properties){ oci_new(limits->arena, struct systemd_property, most), 0 };
	struct conversion to = { limits->arena, properties, limits->current, limits->log };
	for_each(setting, limits->settings)
		if (!convert_setting(&to, setting))
			return fail_at(err, ERROR_UNSUPPORTED, setting->field,
				       "cannot pass \"%s\" to systemd", setting->value);
	if (to.bandwidth_changed)
		add_bandwidth(&to);
	return devices->count && cgroup_dir_v1(limits->dirs, "devices")
		       ? convert_v1_devices(&to, devices, err)
		       : 0;
}
