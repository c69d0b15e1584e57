#include "config/process/user.h"

#include <grp.h>
#include <limits.h>
#include <linux/keyctl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static int check_id(const char *field, uint32_t id, struct error *err)
{
	/* The kernel reads this id as "leave it as it is", so the process would stay root. */
	if (id == UINT32_MAX)
		return fail_at(err, ERROR_INVALID_VALUE, FIELD("process.user.%s", field), "%u is not an id",
			       id);
	return 0;
}

int user_plan(const struct oci_user *spec, const struct oci_map *annotations, bool in_user_namespace,
	      struct user_plan *plan, struct error *err)
{
	/* A missing id is 0. But names are never looked up, so a name with no uid would mean root. */
	if (!spec->uid.set && spec->username && *spec->username) {
		suggest(err, "give it as a number: a username is never looked up");
		return fail_at(err, ERROR_MISSING_VALUE, "process.user.uid", "a value is required");
	}
	if (check_id("uid", spec->uid.value, err) < 0 || check_id("gid", spec->gid.value, err) < 0)
		return -1;
	if (spec->additional_gids.count > NGROUPS_MAX)
		return fail_at(err, ERROR_INVALID_VALUE, "process.user.additionalGids", "more than %d groups",
			       NGROUPS_MAX);
	for_each(gid, spec->additional_gids)
		if (check_id("additionalGids", *gid, err) < 0)
			return -1;

	const char *keep = oci_map_get(annotations, "run.oci.keep_original_groups");
	*plan = (struct user_plan){
		.uid = spec->uid.value,
		.gid = spec->gid.value,
		.groups = spec->additional_gids,
		.keep_groups = keep && *keep && strcmp(keep, "0") != 0 && strcmp(keep, "false") != 0,
		.in_user_namespace = in_user_namespace,
		.umask = spec->umask.set ? spec->umask.value & ACCESSPERMS : 022,
	};
	return 0;
}

int user_become_owner(const struct user_plan *plan, struct error *err)
{
	if (setresgid(0, 0, 0) < 0 && (errno != EINVAL || setresgid(plan->gid, plan->gid, plan->gid) < 0))
		return fail_errno_at(err, ERROR_SYSTEM, "process.user.gid",
				     "cannot take a group in the user namespace");
	if (setresuid(0, 0, 0) < 0 && (errno != EINVAL || setresuid(plan->uid, plan->uid, plan->uid) < 0))
		return fail_errno_at(err, ERROR_SYSTEM, "process.user.uid",
				     "cannot become a user of the user namespace");
	return 0;
}

static int set_groups(const struct user_plan *plan, struct error *err)
{
	if (plan->keep_groups || setgroups(plan->groups.count, plan->groups.items) == 0)
		return 0;
	if (errno != EPERM || !plan->in_user_namespace)
		return fail_errno_at(err, ERROR_SYSTEM, "process.user.additionalGids",
				     "cannot set the groups");

	/* A namespace that maps only the caller's own gid forbids setgroups, and the caller's groups stay. */
	for_each(gid, plan->groups)
		if (*gid != plan->gid) {
			suggest(err, "map a range of groups from /etc/subgid");
			return fail_errno_at(err, ERROR_HOST, "process.user.additionalGids",
					     "cannot set the groups");
		}
	return 0;
}

int user_become(const struct user_plan *plan, struct error *err)
{
	if (prctl(PR_SET_KEEPCAPS, 1L, 0L, 0L, 0L) < 0)
		return fail_errno_at(err, ERROR_SYSTEM, "process.user",
				     "cannot keep capabilities across the change of user");
	if (set_groups(plan, err) < 0)
		return -1;
	if (setresgid(plan->gid, plan->gid, plan->gid) < 0)
		return fail_errno_at(err, ERROR_SYSTEM, "process.user.gid", "cannot become group %u%s",
				     plan->gid, errno == EINVAL ? ", which is not mapped" : "");
	if (setresuid(plan->uid, plan->uid, plan->uid) < 0)
		return fail_errno_at(err, ERROR_SYSTEM, "process.user.uid", "cannot become user %u%s",
				     plan->uid, errno == EINVAL ? ", which is not mapped" : "");
	return 0;
}

int user_new_keyring(struct error *err)
{
	/*
	 * The keyring has no name, so no other container can join it. If keyctl is absent or forbidden, the
	 * container cannot reach the old keyring either.
	 */
	if (syscall(SYS_keyctl, KEYCTL_JOIN_SESSION_KEYRING, NULL) >= 0 || errno == ENOSYS || errno == EPERM)
		return 0;
	if (errno == EDQUOT)
		suggest(err, "raise the kernel.keys.maxkeys sysctl, or use --no-new-keyring");
	return fail_errno(err, ERROR_HOST, "cannot create a session keyring");
}
