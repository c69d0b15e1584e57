#include "config/lsm/lsm.h"

#include <fcntl.h>
#include <stdio.h>

#include "sys/fd.h"
#include "sys/file.h"
#include "sys/procfs.h"

int lsm_prepare(struct lsm_plan *plan, int proc, struct error *err)
{
	if (plan->apparmor_profile && lsm_apparmor_prepare(plan, proc, err) < 0)
		return -1;
	return plan->selinux_label || plan->mount_label ? lsm_selinux_prepare(plan, err) : 0;
}

static int lsm_write(int proc, const char *path, const char *field, const char *value, struct error *err)
{
	scoped_fd fd = procfs_open(proc, path, O_WRONLY);
	if (fd < 0) {
		if (errno == EXDEV)
			suggest(err, "something is mounted over it: unmount that");
		return fail_errno_at(err, ERROR_NO_LSM, field, "cannot open `/proc/%s`", path);
	}
	if (file_set_fd(fd, value) == 0)
		return 0;
	if (errno == EACCES || errno == EPERM)
		suggest(err, "the policy must let the runtime do this: look for the denial in the audit log");
	return fail_errno_at(err, ERROR_NO_LSM, field, "cannot write \"%s\" to `/proc/%s`", value, path);
}

static int lsm_label_apparmor(const struct lsm_plan *plan, int proc, struct error *err)
{
	char command[LSM_LONGEST_LABEL + sizeof("stack ")];
	snprintf(command, sizeof(command), "%s %s", plan->apparmor_stacks ? "stack" : "exec",
		 plan->apparmor_profile);
	if (lsm_write(proc, "thread-self/attr/apparmor/exec", "process.apparmorProfile", command, err) == 0)
		return 0;
	if (err->number != ENOENT)
		return -1;
	suggest(err, "load it with apparmor_parser; aa-status lists the loaded ones");
	return fail_at(err, ERROR_NO_LSM, "process.apparmorProfile",
		       "the AppArmor profile \"%s\" is not loaded", plan->apparmor_profile);
}

int lsm_label_keyring(const struct lsm_plan *plan, int proc, struct error *err)
{
	if (!plan->selinux_label)
		return 0;
	return lsm_write(proc, "thread-self/attr/keycreate", "process.selinuxLabel", plan->selinux_label,
			 err);
}

int lsm_label_exec(const struct lsm_plan *plan, int proc, struct error *err)
{
	if (plan->apparmor_profile && lsm_label_apparmor(plan, proc, err) < 0)
		return -1;
	if (!plan->selinux_label)
		return 0;
	return lsm_write(proc, "thread-self/attr/exec", "process.selinuxLabel", plan->selinux_label, err);
}
