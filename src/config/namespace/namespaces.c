#include "config/namespace/namespaces.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/nsfs.h>
#include <net/if.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "sys/fd.h"
#include "sys/procfs.h"

const struct name namespace_types[] = {
	{ "cgroup", CLONE_NEWCGROUP }, { "ipc", CLONE_NEWIPC }, { "mount", CLONE_NEWNS },
	{ "network", CLONE_NEWNET },   { "pid", CLONE_NEWPID }, { "time", CLONE_NEWTIME },
	{ "user", CLONE_NEWUSER },     { "uts", CLONE_NEWUTS }, { 0 },
};

static const char *type_name(int flag)
{
	return names_text(namespace_types, (uint64_t)flag);
}

/* The name of the type in /proc/PID/ns. */
static const char *kernel_name(int flag)
{
	if (flag == CLONE_NEWNS)
		return "mnt";
	return flag == CLONE_NEWNET ? "net" : type_name(flag);
}

bool namespaces_has(const struct namespaces_plan *plan, int flag)
{
	return (plan->created | plan->joined) & flag;
}

static int plan_entry(const struct oci_namespace *entry, size_t index, struct namespaces_plan *plan,
		      struct error *err)
{
	const struct name *type =
		names_convert(namespace_types, entry->type, err, "linux.namespaces[%zu].type", index);
	if (!type)
		return -1;
	int flag = (int)type->value;
	if (namespaces_has(plan, flag))
		return fail_at(err, ERROR_CONFLICT, FIELD("linux.namespaces[%zu]", index),
			       "the %s namespace is listed twice", type->name);

	if (!entry->path || !*entry->path) {
		plan->created |= flag;
		return 0;
	}
	plan->joined |= flag;
	plan->joins[plan->join_count++] = (struct namespace_join){ index, flag, entry->path, -1 };
	return 0;
}

static int check_uts_name(const struct namespaces_plan *plan, const char *field, const char *name,
			  struct error *err)
{
	if (!name)
		return 0;
	if (strlen(name) > HOST_NAME_MAX)
		return fail_at(err, ERROR_INVALID_VALUE, field, "longer than %d bytes", HOST_NAME_MAX);
	if (namespaces_has(plan, CLONE_NEWUTS))
		return 0;
	suggest(err, "add a uts entry to linux.namespaces, or remove %s", field);
	return fail_at(err, ERROR_UNSAFE, field, "without a uts namespace this would rename the host");
}

static int check_uts_names(const struct namespaces_plan *plan, struct error *err)
{
	if (check_uts_name(plan, "hostname", plan->hostname, err) < 0)
		return -1;
	return check_uts_name(plan, "domainname", plan->domainname, err);
}

static int plan_clocks(struct oci_arena *arena, const struct oci_linux *spec, struct namespaces_plan *plan,
		       struct error *err)
{
	static const struct name clocks[] = { { "monotonic", 0 }, { "boottime", 0 }, { 0 } };
	for_each(offset, spec->time_offsets) {
		/* The kernel also takes the two clocks by their numbers. */
		bool by_number = strcmp(offset->key, "1") == 0 || strcmp(offset->key, "7") == 0;
		if (!by_number && !names_convert(clocks, offset->key, err, "linux.timeOffsets"))
			return -1;
		if (offset->nanosecs >= 1000000000)
			return fail_at(err, ERROR_INVALID_VALUE,
				       FIELD("linux.timeOffsets.%s.nanosecs", offset->key),
				       "must be below one second");
		if (!(plan->created & CLONE_NEWTIME)) {
			suggest(err, "add a time entry with no path to linux.namespaces");
			return fail_at(err, ERROR_CONFLICT, "linux.timeOffsets",
				       "only a new time namespace can be given offsets");
		}
		plan->time_offsets = oci_format(arena, "%s%s %" PRId64 " %" PRIu32 "\n",
						plan->time_offsets ? plan->time_offsets : "", offset->key,
						offset->secs, offset->nanosecs);
	}
	return 0;
}

int namespaces_plan(struct oci_arena *arena, const struct oci_config *config, const struct host *host,
		    struct namespaces_plan *plan, struct error *err)
{
	*plan = (struct namespaces_plan){
		.hostname = config->hostname && *config->hostname ? config->hostname : NULL,
		.domainname = config->domainname && *config->domainname ? config->domainname : NULL,
	};
	/*
	 * Planning goes on after a bad entry, as `check` next plans the sections that depend on the others.
	 * Only the first error is kept.
	 */
	int result = 0;
	struct error later = { 0 };
	for_each(entry, config->linux_.namespaces)
		if (plan_entry(entry, index_of(entry, config->linux_.namespaces), plan,
			       result < 0 ? &later : err) < 0)
			result = -1;
	if (result < 0)
		return -1;

	if (!namespaces_has(plan, CLONE_NEWUSER) && !host_can(host, CAP_SYS_ADMIN)) {
		suggest(err, "run as root, or start from the config that `cleat spec --rootless` writes");
		return fail_at(err, ERROR_NEEDS_PRIVILEGE, "linux.namespaces",
			       "a caller without CAP_SYS_ADMIN needs a user namespace");
	}
	if (plan->created & CLONE_NEWUSER && !(plan->created & CLONE_NEWNS))
		return fail_at(err, ERROR_CONFLICT, "linux.namespaces",
			       "a new user namespace needs a new mount namespace");
	return check_uts_names(plan, err) < 0 ? -1 : plan_clocks(arena, &config->linux_, plan, err);
}

/* 1 if theirs is the namespace of this type that we are in, 0 if not, or -1. */
static int is_own(int proc, int flag, const struct stat *theirs)
{
	char path[32];
	snprintf(path, sizeof(path), "self/ns/%s", kernel_name(flag));
	struct stat ours;
	if (fstatat(proc, path, &ours, 0) < 0)
		return -1;
	return ours.st_dev == theirs->st_dev && ours.st_ino == theirs->st_ino;
}

int namespaces_open(struct namespaces_plan *plan, int proc, struct error *err)
{
	for (struct namespace_join *join = plan->joins; join < plan->joins + plan->join_count; join++) {
		struct stat st;
		join->fd = open(join->path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
		if (join->fd < 0 || fstat(join->fd, &st) < 0)
			return fail_errno_at(err, ERROR_PATH_UNUSABLE,
					     FIELD("linux.namespaces[%zu].path", join->index),
					     "cannot open %s", join->path);
		if (!S_ISREG(st.st_mode) || ioctl(join->fd, NS_GET_NSTYPE) != join->flag) {
			suggest(err, "name /proc/PID/ns/%s, or a file that it is mounted on",
				kernel_name(join->flag));
			return fail_at(err, ERROR_PATH_UNUSABLE,
				       FIELD("linux.namespaces[%zu].path", join->index),
				       "%s is not a %s namespace", join->path, type_name(join->flag));
		}
		int own = is_own(proc, join->flag, &st);
		if (own < 0)
			return fail_errno(err, ERROR_SYSTEM, "cannot examine our own %s namespace",
					  type_name(join->flag));
		if (own) {
			plan->joined &= ~join->flag;
			plan->already_in |= join->flag;
		}
	}
	return check_uts_names(plan, err);
}

void namespaces_close(const struct namespaces_plan *plan)
{
	for (size_t i = 0; i < plan->join_count; i++)
		if (plan->joins[i].fd >= 0)
			close(plan->joins[i].fd);
}

int namespaces_join(const struct namespaces_plan *plan, struct error *err)
{
	/*
	 * A namespace that the host owns must be joined before the user namespace takes our privilege away.
	 * One that the user namespace owns may need the privilege that it gives. So the first pass tries all
	 * but the user namespace, the second joins that, and the third retries those that were refused.
	 */
	int left = plan->joined;
	const int passes[] = { ~CLONE_NEWUSER, CLONE_NEWUSER, ~0 };
	for (size_t pass = 0; pass < COUNT(passes); pass++)
		for (const struct namespace_join *join = plan->joins; join < plan->joins + plan->join_count;
		     join++) {
			if (!(join->flag & left & passes[pass]))
				continue;
			if (setns(join->fd, join->flag) == 0)
				left &= ~join->flag;
			else if (errno != EPERM || pass != 0)
				return fail_errno_at(err, ERROR_SYSTEM,
						     FIELD("linux.namespaces[%zu]", join->index),
						     "cannot join %s", join->path);
		}
	return 0;
}

int namespaces_fail_create(int flags, struct error *err)
{
	bool users = flags & CLONE_NEWUSER;
	bool hosts_fault = errno == ENOSPC || (errno == EPERM && users) || errno == EINVAL;
	if (errno == ENOSPC)
		suggest(err, "raise the user.max_%s_namespaces sysctl%s", users ? "user" : "*",
			users && flags & CLONE_NEWPID ? ", or else user.max_pid_namespaces" : "");
	else if (errno == EPERM && users)
		suggest(err,
			"allow user namespaces: a sysctl, an LSM, a seccomp filter or a chroot forbids them");
	else if (errno == EINVAL)
		suggest(err, "check that the kernel is built with each type");
	const char *what = "the namespaces";
	if (users)
		what = flags == CLONE_NEWUSER ? "a user namespace" : "a user and a pid namespace";
	return fail_errno_at(err, hosts_fault ? ERROR_NO_NAMESPACE : ERROR_SYSTEM, "linux.namespaces",
			     "cannot create %s", what);
}

int namespaces_create(const struct namespaces_plan *plan, int flags, struct error *err)
{
	flags &= plan->created;
	return flags && unshare(flags) < 0 ? namespaces_fail_create(flags, err) : 0;
}

int namespaces_set_clocks(const struct namespaces_plan *plan, int proc, struct error *err)
{
	if (plan->time_offsets && procfs_set(proc, "self/timens_offsets", plan->time_offsets) < 0)
		return fail_errno_at(err, ERROR_SYSTEM, "linux.timeOffsets", "cannot shift the clocks");
	return 0;
}

int namespaces_set_names(const struct namespaces_plan *plan, struct error *err)
{
	if (plan->hostname && sethostname(plan->hostname, strlen(plan->hostname)) < 0)
		return fail_errno_at(err, ERROR_SYSTEM, "hostname", "cannot set it");
	if (plan->domainname && setdomainname(plan->domainname, strlen(plan->domainname)) < 0)
		return fail_errno_at(err, ERROR_SYSTEM, "domainname", "cannot set it");
	return 0;
}

int namespaces_raise_loopback(const struct namespaces_plan *plan, struct error *err)
{
	if (!(plan->created & CLONE_NEWNET))
		return 0;
	struct ifreq request = { .ifr_name = "lo", .ifr_flags = IFF_UP | IFF_LOOPBACK };
	scoped_fd fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (fd < 0 || ioctl(fd, SIOCSIFFLAGS, &request) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot bring the loopback interface up");
	return 0;
}

int namespaces_differing(int proc, pid_t pid, int flags, struct error *err)
{
	int differing = 0;
	for (const struct name *type = namespace_types; type->name; type++) {
		int flag = (int)type->value;
		if (!(flags & flag))
			continue;
		char path[48];
		snprintf(path, sizeof(path), "%d/ns/%s", pid, kernel_name(flag));
		struct stat st;
		int own = fstatat(proc, path, &st, 0) < 0 ? -1 : is_own(proc, flag, &st);
		if (own < 0)
			return fail_errno(err, ERROR_SYSTEM, "cannot examine the container's %s namespace",
					  type->name);
		if (!own)
			differing |= flag;
	}
	return differing;
}
