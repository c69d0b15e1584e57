/*
 * The modules' libraries would write labels by way of /proc, which an image can fake or redirect. So they
 * only answer questions, in the runtime, and labels go through the trusted handle.
 */
#include "config/lsm/lsm.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "config/lsm/module.h"
#include "sys/fd.h"
#include "sys/file.h"
#include "sys/procfs.h"

/* The kernel takes a label, and the word before it, in one write of at most a page. */
enum { LONGEST_LABEL = 4000 };

static int lsm_plan_label(const char *field, const char *text, const char **label, struct error *err)
{
	if (!text || !*text)
		return 0;
	if (strlen(text) > LONGEST_LABEL)
		return fail_at(err, ERROR_INVALID_VALUE, field, "is longer than %d bytes", LONGEST_LABEL);
	for (const char *c = text; *c; c++)
		if (iscntrl((unsigned char)*c) || *c == '"')
			return fail_at(err, ERROR_INVALID_VALUE, field,
				       "holds a quote or a control character");
	*label = text;
	return 0;
}

int lsm_plan(const struct oci_process *process, const char *mount_label, struct lsm_plan *plan,
	     struct error *err)
{
	*plan = (struct lsm_plan){ .no_new_privileges = process->no_new_privileges };
	if (lsm_plan_label("process.apparmorProfile", process->apparmor_profile, &plan->apparmor_profile,
			   err) < 0 ||
	    lsm_plan_label("process.selinuxLabel", process->selinux_label, &plan->selinux_label, err) < 0)
		return -1;
	return lsm_plan_label("linux.mountLabel", mount_label, &plan->mount_label, err);
}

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
	char command[LONGEST_LABEL + sizeof("stack ")];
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
