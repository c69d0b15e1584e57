#include "diagnose/check/obstacles.h"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "diagnose/check/trial.h"
#include "sys/file.h"
#include "sys/procfs.h"
#include "sys/text/names.h"

struct call {
	const char *name;
	long number;
	long first;      /* the other arguments are all -1 */
	bool privileged; /* the kernel itself says EPERM before it looks at them */
};

/* With these arguments none can have an effect, and the kernel's own answer is never EPERM or ENOSYS. */
static const struct call calls[] = {
	{ "unshare", SYS_unshare, CLONE_NEWUSER | CLONE_NEWNS | 1 },
	{ "clone3", SYS_clone3, 0 },
	{ "openat2", SYS_openat2, -1 },
	{ "pidfd_open", SYS_pidfd_open, -1 },
	{ "open_tree", SYS_open_tree, -1 },
	{ "mount_setattr", SYS_mount_setattr, -1 },
	{ "umount2", SYS_umount2, 0 },
	{ "fsopen", SYS_fsopen, 0, true },
	{ "move_mount", SYS_move_mount, -1, true },
	{ "pivot_root", SYS_pivot_root, 0, true },
};

static int try_call(const void *context, struct error *err)
{
	const struct call *call = context;
	if (syscall(call->number, call->first, -1L, -1L, -1L, -1L) < 0 &&
	    (errno == EPERM || errno == ENOSYS || errno == EACCES))
		return fail_errno(err, ERROR_SYSTEM, "%s", call->name);
	return 0;
}

int obstacle_outer_filter(const struct runtime *rt, struct error *err)
{
	if (prctl(PR_GET_SECCOMP, 0L, 0L, 0L, 0L) != SECCOMP_MODE_FILTER)
		return 0;
	const char *blocked = NULL;
	for (const struct call *call = calls; call < calls + COUNT(calls); call++)
		if ((!call->privileged || host_can(&rt->host, CAP_SYS_ADMIN)) &&
		    trial_in_child(try_call, call, &(struct error){ 0 }) < 0)
			blocked = blocked ? oci_format(rt->arena, "%s, %s", blocked, call->name) : call->name;
	if (!blocked)
		return 0;
	suggest(err,
		"allow those calls there: for a container, with --security-opt seccomp=unconfined; for a service, in SystemCallFilter= and RestrictNamespaces=");
	return fail(err, ERROR_HOST, "an outer seccomp filter blocks %s", blocked);
}

int obstacle_user_namespace_setting(const struct runtime *rt, struct error *err)
{
	static const struct {
		const char *folder, *name, *off, *on;
		bool spares_root;
	} settings[] = {
		{ "user", "max_user_namespaces", "0\n", "15000" },
		{ "kernel", "unprivileged_userns_clone", "0\n", "1", true },
		{ "kernel", "apparmor_restrict_unprivileged_userns", "1\n", "0", true },
	};
	for (size_t i = 0; i < COUNT(settings); i++) {
		/*
		 * By path, as /proc/sys is a mount of its own inside a container. This decides only a
		 * message.
		 */
		struct oci_text value;
		const char *path =
			oci_format(rt->arena, "/proc/sys/%s/%s", settings[i].folder, settings[i].name);
		if ((settings[i].spares_root && !rt->host.rootless) ||
		    file_read(rt->arena, AT_FDCWD, path, 64, &value) < 0 ||
		    strcmp(value.bytes, settings[i].off) != 0)
			continue;
		suggest(err, "as root, run `sysctl %s.%s=%s`", settings[i].folder, settings[i].name,
			settings[i].on);
		return fail(err, ERROR_NO_NAMESPACE, "user namespaces are switched off by the sysctl %s.%s",
			    settings[i].folder, settings[i].name);
	}
	return 0;
}

int obstacle_masked_proc(const struct runtime *rt, struct error *err)
{
	struct mount_table table;
	if (procfs_read_mounts(rt->arena, rt->proc, "self", "", &table) < 0)
		return 0;

	for_each(row, table) {
		if (strncmp(row->point, "/proc/", strlen("/proc/")) != 0)
			continue;
		/* The kernel keeps binfmt_misc's folder empty, so a mount on it does not count as a mask. */
		if (strcmp(row->point, "/proc/sys/fs/binfmt_misc") == 0)
			continue;
		suggest(err,
			"start the outer container with --security-opt systempaths=unconfined (Podman: unmask=ALL; Kubernetes: procMount: Unmasked)");
		return fail(err, ERROR_HOST,
			    "/proc is masked (%s is covered by a mount), as inside another container",
			    row->point);
	}
	return 0;
}
