#include "cgroup/settings/apply.h"

#include <string.h>
#include <sys/sysinfo.h>

#include "cgroup/fs/dir.h"
#include "libocispec/list.h"

static bool may_be_missing(const struct cgroup_setting *setting)
{
	struct sysinfo machine;
	if (setting->need == CGROUP_NEED_IF_SWAP)
		return sysinfo(&machine) == 0 && machine.totalswap == 0;
	return setting->need == CGROUP_NEED_NEVER;
}

static int setting_write(const struct cgroup_dir *dir, const struct cgroup_setting *setting)
{
	if (cgroup_file_set(dir->path, setting->file, setting->value) == 0)
		return 0;
	int cause = errno;
	if (setting->fallback_file && (cause == ENOENT || cause == EOPNOTSUPP)) {
		if (cgroup_file_set(dir->path, setting->fallback_file, setting->fallback_value) == 0)
			return 0;
		if (errno != ENOENT)
			cause = errno;
	}
	if (cause == ENOENT && may_be_missing(setting))
		return 0;
	errno = cause;
	return -1;
}

static int setting_fail(const struct cgroup_dir *dir, const struct cgroup_setting *setting, struct error *err)
{
	if (errno == ENOENT) {
		suggest(err, "remove the field, or use a kernel that supports it");
		return fail_at(err, ERROR_NO_CGROUP, setting->field,
			       "cannot be enforced: the kernel offers no %s in %s", setting->file, dir->path);
	}
	if (setting->remedy)
		suggest(err, "%s", setting->remedy);
	if (errno == EBUSY)
		return fail_errno_at(err, ERROR_BELOW_USAGE, setting->field,
				     "cannot lower %s to %s while more is in use", setting->file,
				     setting->value);
	bool forbidden = errno == EACCES || errno == EPERM || errno == EROFS;
	return fail_errno_at(err, forbidden ? ERROR_NO_CGROUP : ERROR_INVALID_VALUE, setting->field,
			     "cannot write \"%s\" to %s/%s", setting->value, dir->path, setting->file);
}

/* Recent kernels accept a v1 soft limit and drop it. It only steered reclaim, so the container may run. */
static void warn_if_dropped(const struct cgroup_dir *dir, const struct cgroup_setting *setting,
			    const struct log *log)
{
	uint64_t kept = 0;
	if (setting->need == CGROUP_NEED_ALWAYS && strcmp(setting->file, "memory.soft_limit_in_bytes") == 0 &&
	    cgroup_file_number(dir->path, setting->file, &kept) == 0 && kept > CGROUP_V1_NO_LIMIT)
		log_warning_at(log, setting->field,
			       "has no effect: this kernel has no soft limits on cgroup v1");
}

int cgroup_apply_settings(struct oci_arena *arena, const struct cgroup_dirs *dirs,
			  const struct cgroup_settings *settings, const struct log *log, struct error *err)
{
	/*
	 * Which of two paired settings must be written first depends on their old values. If the kernel
	 * refuses one, it is tried again after all the others.
	 */
	struct cgroup_settings postponed = { 0 };
	for_each(setting, *settings) {
		const struct cgroup_dir *dir = cgroup_dir_of(dirs, setting);
		if (!dir)
			continue;
		if (setting_write(dir, setting) == 0)
			warn_if_dropped(dir, setting, log);
		else if (errno == EINVAL && setting->paired)
			list_add(arena, &postponed, *setting);
		else if (setting->advisory && (errno == ENOENT || errno == EOPNOTSUPP))
			log_warning_at(log, setting->field, "has no effect; %s", setting->remedy);
		else
			return setting_fail(dir, setting, err);
	}
	for_each(setting, postponed) {
		const struct cgroup_dir *dir = cgroup_dir_of(dirs, setting);
		if (setting_write(dir, setting) < 0)
			return setting_fail(dir, setting, err);
	}
	return 0;
}
