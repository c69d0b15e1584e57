#include "cgroup/settings/limits.h"

#include <inttypes.h>
#include <string.h>

#include "cgroup/fs/dir.h"
#include "libocispec/list.h"

bool cgroup_limits_on_v2(const struct cgroup_limits *limits, const char *v1_controller)
{
	return !cgroup_dir_v1(limits->dirs, v1_controller) && cgroup_dir_v2(limits->dirs);
}

struct cgroup_setting *cgroup_limits_add(struct cgroup_limits *limits, const char *field, const char *file,
					 const char *value)
{
	struct cgroup_setting setting = {
		.field = oci_format(limits->arena, RESOURCES "%s", field),
		.file = file,
		.value = value,
		.unified = cgroup_limits_on_v2(limits, file),
	};
	list_add(limits->arena, &limits->settings, setting);
	return list_last(&limits->settings);
}

const char *cgroup_limits_decimal(const struct cgroup_limits *limits, uint64_t number)
{
	return oci_format(limits->arena, "%" PRIu64, number);
}

struct cgroup_setting *cgroup_limits_add_number(struct cgroup_limits *limits, const char *field,
						const char *file, uint64_t number)
{
	return cgroup_limits_add(limits, field, file, cgroup_limits_decimal(limits, number));
}

struct cgroup_setting *cgroup_limits_add_max(struct cgroup_limits *limits, const char *field,
					     const char *file, int64_t max)
{
	if (max >= 0)
		return cgroup_limits_add_number(limits, field, file, (uint64_t)max);
	struct cgroup_setting *setting = cgroup_limits_add(limits, field, file, "-1");
	setting->need = CGROUP_NEED_NEVER;
	if (setting->unified || strcmp(file, "pids.max") == 0)
		setting->value = "max";
	return setting;
}

int cgroup_limits_refuse_on_v2(const char *field, struct error *err)
{
	suggest(err, "remove the field");
	return fail_at(err, ERROR_UNSUPPORTED, FIELD(RESOURCES "%s", field), "cgroup v2 has no such setting");
}

void cgroup_limits_skip_on_v2(const struct cgroup_limits *limits, const char *field)
{
	log_warning_at(limits->log, FIELD(RESOURCES "%s", field),
		       "has no effect: cgroup v2 has no such setting");
}
