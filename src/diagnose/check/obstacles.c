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

struct needed_syscall {
	const char *name;
	long number;
	long first_argument; /* the others are all -1 */
	bool privileged; /* without CAP_SYS_ADMIN, the kernel says EPERM before it looks at the arguments */
};

/* The arguments are invalid, so no call has an effect, and a refusal can only come from a filter. */
static const struct needed_syscall needed_syscalls[] = {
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

static int try_syscall(const void *context, struct error *err)
{
	const struct needed_syscall *needed = context;
	/* The root of a user namespace is privileged only in a mount namespace that belongs to that one. */
	if (needed->privileged)
		unshare(CLONE_NEWNS);
	if (syscall(needed->number, needed->first_argument, -1L, -1L, -1L, -1L) < 0 &&
	    (errno == EPERM || errno == ENOSYS || errno == EACCES))
		return fail_errno(err, ERROR_SYSTEM, "%s", needed->name);
	return 0;
}

/* Each find function returns whether it has found its obstacle. Only then does it change err. */
static bool find_outer_filter(const struct runtime *rt, struct error *err)
{
	if (prctl(PR_GET_SECCOMP, 0L, 0L, 0L, 0L) != SECCOMP_MODE_FILTER)
		return false;
	const char *blocked = NULL;
	for (size_t i = 0; i < COUNT(needed_syscalls); i++) {
		const struct needed_syscall *needed = &needed_syscalls[i];
		if (needed->privileged && !host_can(&rt->host, CAP_SYS_ADMIN))
			continue;
		if (trial_in_child(try_syscall, needed, &(struct error){ 0 }) == 0)
			continue;
		blocked = blocked ? oci_format(rt->arena, "%s, %s", blocked, needed->name) : needed->name;
	}
	if (!blocked)
		return false;
	suggest(err,
		"allow those calls there: for a container, with --security-opt seccomp=unconfined; for a service, in SystemCallFilter= and RestrictNamespaces=");
	error_set(err, ERROR_HOST, 0, NULL, "an outer seccomp filter blocks %s", blocked);
	return true;
}

static bool find_user_namespace_sysctl(const struct runtime *rt, struct error *err)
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
		if (settings[i].spares_root && !rt->host.rootless)
			continue;
		/*
		 * Inside a container /proc/sys is a mount of its own, which the handle on /proc will not
		 * cross. Reading by path is safe here, because the value decides only a message.
		 */
		const char *path =
			oci_format(rt->arena, "/proc/sys/%s/%s", settings[i].folder, settings[i].name);
		struct oci_text value;
		if (file_read(rt->arena, AT_FDCWD, path, 64, &value) < 0 ||
		    strcmp(value.bytes, settings[i].off) != 0)
			continue;
		suggest(err, "as root, run `sysctl %s.%s=%s`", settings[i].folder, settings[i].name,
			settings[i].on);
		error_set(err, ERROR_NO_NAMESPACE, 0, NULL,
			  "user namespaces are switched off by the sysctl %s.%s", settings[i].folder,
			  settings[i].name);
		return true;
	}
	return false;
}

/* While a mount hides a part of /proc, the kernel lets no user namespace mount a proc of its own. */
static bool find_masked_proc(const struct runtime *rt, struct error *err)
{
	struct mount_table table;
	if (procfs_read_mounts(rt->arena, rt->proc, "self", "", &table) < 0)
		return false;
	for_each(row, table) {
		if (strncmp(row->point, "/proc/", strlen("/proc/")) != 0)
			continue;
		/* The kernel allows a mount on this folder, because it is always empty. */
		if (strcmp(row->point, "/proc/sys/fs/binfmt_misc") == 0)
			continue;
		suggest(err,
			"start the outer container with --security-opt systempaths=unconfined (Podman: unmask=ALL; Kubernetes: procMount: Unmasked)");
		error_set(err, ERROR_PROC_REFUSED, 0, NULL,
			  "/proc is masked (%s is covered by a mount), as inside another container",
			  row->point);
		return true;
	}
	return false;
}

void obstacles_explain(const struct runtime *rt, bool needed_user_namespace, struct error *err)
{
	if (err->code == ERROR_PROC_REFUSED && find_masked_proc(rt, err))
		return;
	if (find_outer_filter(rt, err))
		return;
	if (needed_user_namespace && err->code != ERROR_PROC_REFUSED)
		find_user_namespace_sysctl(rt, err);
}

void obstacles_explain_cgroup(struct error *err)
{
	struct error bare = *err;
	const char *cause = error_cause(&bare);
	if (bare.number == EROFS) {
		suggest(err,
			"mount /sys/fs/cgroup writable, or do without limits: --cgroup-manager disabled");
		error_set(err, ERROR_NO_CGROUP, 0, NULL, "the cgroup filesystem is read-only (%s)", cause);
	} else if (bare.number == EACCES || bare.number == EPERM) {
		suggest(err,
			"have root give you a cgroup and run cleat in it; on cgroup v2, a systemd session gives you one through --systemd-cgroup");
		error_set(err, ERROR_NO_CGROUP, 0, NULL, "no cgroup is delegated to this user (%s)", cause);
	}
}
