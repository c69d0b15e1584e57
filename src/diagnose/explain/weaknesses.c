/* What in a plan weakens the isolation. These are facts about the config, not a verdict on it. */
#include "diagnose/explain/explain.h"

#include <fnmatch.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/sysmacros.h>

#include "sys/text/path.h"

enum { FIXED_WEAKNESSES = 40 }; /* more than all that do not go by mount or device */

static void add(struct weaknesses *list, const char *path, const char *message)
{
	list->items[list->count++] = (struct weakness){ path, message };
}

static void weigh_namespaces(struct weaknesses *list, const struct plan *plan)
{
	static const struct name shared[] = {
		{ "no pid namespace: it sees the host's processes, and can signal those of its user",
		  CLONE_NEWPID },
		{ "no network namespace: it reaches the host's loopback and abstract sockets", CLONE_NEWNET },
		{ "no ipc namespace: it shares the host's shared memory and message queues", CLONE_NEWIPC },
		{ "no uts namespace: it shares the host's name", CLONE_NEWUTS },
	};
	for (size_t i = 0; i < COUNT(shared); i++)
		if (!namespaces_has(&plan->namespaces, (int)shared[i].value))
			add(list, "linux.namespaces", shared[i].name);
	if (plan->rootfs.entry != ROOT_PIVOT)
		add(list, "linux.namespaces",
		    "the root is entered by chroot, so the host's files stay in its mount namespace");
}

static bool is_host_root(const struct plan *plan, const struct host *host)
{
	uid_t uid = plan->process.user.uid;
	if (host->in_user_namespace || plan->namespaces.joined & CLONE_NEWUSER)
		return false;
	for_each(range, plan->idmap.uids)
		if (range->host_id == 0 && range->container_id == uid)
			return true;
	return !plan->idmap.uids.count && uid == 0;
}

static bool maps_host_root(const struct plan *plan, const struct host *host)
{
	if (host->in_user_namespace || plan->namespaces.joined & CLONE_NEWUSER)
		return false;
	for_each(range, plan->idmap.uids)
		if (range->host_id == 0)
			return true;
	return !plan->idmap.uids.count;
}

static void weigh_process(struct oci_arena *arena, struct weaknesses *list, const struct plan *plan,
			  const struct host *host)
{
	static const struct name powers[] = {
		{ "mount filesystems, and much else", CAP_SYS_ADMIN },
		{ "load kernel modules", CAP_SYS_MODULE },
		{ "reach hardware directly", CAP_SYS_RAWIO },
		{ "trace any process that it sees", CAP_SYS_PTRACE },
		{ "open any file of a filesystem by its handle", CAP_DAC_READ_SEARCH },
		{ "reconfigure its network", CAP_NET_ADMIN },
		{ "reboot, or load another kernel", CAP_SYS_BOOT },
		{ "set the host's clock", CAP_SYS_TIME },
		{ "load eBPF programs", CAP_BPF },
		{ "change the security module's policy", CAP_MAC_ADMIN },
	};
	const struct process_plan *process = &plan->process;
	if (is_host_root(plan, host))
		add(list, "process.user", "it runs as the host's root");

	bool on_host = !namespaces_has(&plan->namespaces, CLONE_NEWUSER) && !host->in_user_namespace;
	struct oci_strings names = capability_names(arena);
	for (const struct name *power = powers; power < powers + COUNT(powers); power++)
		if ((on_host || power->value == CAP_SYS_ADMIN) && power->value < names.count &&
		    process->capabilities.bounding >> power->value & 1)
			add(list, "process.capabilities",
			    oci_format(arena, "%s lets it %s", names.items[power->value], power->name));
	if (!process->no_new_privileges)
		add(list, "process.noNewPrivileges",
		    "a setuid program in the image can raise its privileges");
	if (!process->seccomp.enabled)
		add(list, "linux.seccomp", "there is no filter: every system call reaches the kernel");
	else if (strcmp(plan->config->linux_.seccomp.default_action, "SCMP_ACT_ALLOW") == 0 ||
		 strcmp(plan->config->linux_.seccomp.default_action, "SCMP_ACT_LOG") == 0)
		add(list, "linux.seccomp.defaultAction", "every system call that is not listed is allowed");
}

/* For a path in this mount. A mask hides the mounts below it, but a read-only path does not affect them. */
static bool is_restricted(const struct rootfs_plan *plan, const struct mount_plan *mount, const char *path)
{
	for_each(masked, plan->masked.list)
		if (path_below(path, *masked))
			return true;
	for_each(readonly, plan->read_only.list)
		if (path_below(path, *readonly) && path_below(*readonly, mount->destination))
			return true;
	return false;
}

static bool is_read_only(const struct rootfs_plan *plan, const struct mount_plan *mount)
{
	return (mount->top.set | mount->tree.set) & MOUNT_ATTR_RDONLY ||
	       is_restricted(plan, mount, mount->destination);
}

static const char *weigh_read_only_bind(struct oci_arena *arena, const char *source)
{
	/* Where hosts keep the sockets of their services, their devices and their users' secrets. */
	static const char *const folders[] = {
		"/",           "/dev",         "/home",           "/proc",
		"/root",       "/run",         "/run/containerd", "/run/dbus",
		"/run/podman", "/run/systemd", "/run/user",       "/run/user/*",
		"/tmp",        "/var",         "/var/run",
	};
	if (fnmatch("*.sock", source, 0) == 0)
		return oci_format(arena, "read-only does not stop it connecting to %s", source);
	for (size_t i = 0; i < COUNT(folders); i++)
		if (fnmatch(folders[i], source, FNM_PATHNAME) == 0)
			return oci_format(
				arena,
				"read-only does not stop it reading the host's %s, or using the sockets and devices there",
				source);
	return NULL;
}

static const char *weigh_mount(struct oci_arena *arena, const struct rootfs_plan *plan,
			       const struct mount_plan *mount)
{
	if (is_read_only(plan, mount))
		return mount->kind == MOUNT_BIND ? weigh_read_only_bind(arena, mount->source) : NULL;
	if (mount->kind == MOUNT_BIND)
		return oci_format(arena, "it can write to the host's %s", mount->source);
	if (mount->kind == MOUNT_CGROUP || strcmp(mount->type, "sysfs") == 0)
		return oci_format(arena, "%s is writable", mount->destination);
	if (strcmp(mount->type, "proc") == 0 &&
	    !is_restricted(plan, mount, path_from(arena, mount->destination, "sys")))
		return oci_format(arena, "%s/sys is not among linux.readonlyPaths", mount->destination);
	return NULL;
}

/* Nothing reaches the host from a user namespace, or from a root that is entered by chroot alone. */
static bool sends_mounts(const struct plan *plan, const struct mount_plan *mount)
{
	return rootfs_mount_reaches_host(&plan->rootfs, mount) && plan->rootfs.entry != ROOT_CHROOT &&
	       !namespaces_has(&plan->namespaces, CLONE_NEWUSER);
}

static void weigh_proc(struct oci_arena *arena, struct weaknesses *list, const struct plan *plan,
		       const struct host *host)
{
	const struct rootfs_plan *rootfs = &plan->rootfs;
	bool has_proc = false;
	for_each(mount, rootfs->mounts) {
		if (mount->kind != MOUNT_NEW || strcmp(mount->type, "proc") != 0)
			continue;
		has_proc = true;
		const char *trigger = path_from(arena, mount->destination, "sysrq-trigger");
		if (maps_host_root(plan, host) && !is_read_only(rootfs, mount) &&
		    !is_restricted(rootfs, mount, trigger))
			add(list, "linux.readonlyPaths",
			    oci_format(arena, "%s is not among them: root can crash or restart the host",
				       trigger));
	}
	if (has_proc && !rootfs->masked.list.count)
		add(list, "linux.maskedPaths",
		    "nothing is masked: /proc tells it about the host's keys and hardware");
}

static void weigh_limits(struct weaknesses *list, const struct plan *plan)
{
	const struct oci_resources *resources = &plan->config->linux_.resources;
	if (resources->memory.limit.value <= 0 && !oci_map_get(&resources->unified, "memory.max"))
		add(list, "linux.resources.memory", "there is no limit on its memory");
	if (resources->pids.limit.value <= 0 && !oci_map_get(&resources->unified, "pids.max"))
		add(list, "linux.resources.pids", "there is no limit on its processes");
}

static bool may_open(unsigned allowed, unsigned shift)
{
	return allowed >> shift & (BPF_DEVCG_ACC_READ | BPF_DEVCG_ACC_WRITE);
}

/* The listed character devices that the rules let it open, apart from those that every container has. */
static void weigh_nodes(struct oci_arena *arena, struct weaknesses *list, const struct plan *plan)
{
	const struct cgroup_devices *rules = &plan->cgroup.devices;
	struct cgroup_devices usual = { 0 };
	cgroup_devices_reduce(arena, &(struct oci_device_rules){ 0 }, &usual, NULL, &(struct error){ 0 });
	for_each(node, plan->rootfs.devices.listed) {
		uint32_t driver = major(node->number);
		uint32_t unit = minor(node->number);
		unsigned allowed =
			rules->count ? cgroup_devices_verdict(rules, driver, unit) : DEVICE_EVERYTHING;
		if (S_ISCHR(node->mode) &&
		    may_open(allowed & ~cgroup_devices_verdict(&usual, driver, unit), DEVICE_CHAR_SHIFT))
			add(list,
			    oci_format(arena, "linux.devices[%zu]",
				       index_of(node, plan->rootfs.devices.listed)),
			    oci_format(arena, "it may open the host's character device %u:%u, as %s", driver,
				       unit, node->path));
	}
}

static void weigh_device_rules(struct weaknesses *list, const struct plan *plan, const struct host *host)
{
	if (!plan->cgroup.devices.count && !host->rootless &&
	    !namespaces_has(&plan->namespaces, CLONE_NEWUSER))
		add(list, DEVICES_FIELD,
		    "device rules are not enforced: it can open any device that it has a node for");
	else if (plan->cgroup.devices.count &&
		 may_open(cgroup_devices_verdict(&plan->cgroup.devices, DEVICE_ANY, DEVICE_ANY),
			  DEVICE_CHAR_SHIFT))
		add(list, DEVICES_FIELD, "it may open any character device that no rule denies");
	for_each(device, plan->cgroup.devices)
		if (may_open(device->allowed, DEVICE_BLOCK_SHIFT)) {
			add(list, DEVICES_FIELD, "it may open block devices");
			break;
		}
}

struct weaknesses explain_weaknesses(struct oci_arena *arena, const struct plan *plan,
				     const struct host *host)
{
	size_t most = FIXED_WEAKNESSES + 2 * plan->rootfs.mounts.count + plan->rootfs.devices.listed.count;
	struct weaknesses list = { oci_new(arena, struct weakness, most), 0 };
	weigh_namespaces(&list, plan);
	weigh_process(arena, &list, plan, host);
	if (strcmp(plan->rootfs.path, "/") == 0)
		add(&list, "root.path", "its root is the host's");
	for_each(mount, plan->rootfs.mounts) {
		if (sends_mounts(plan, mount))
			add(&list, mount->field,
			    oci_format(arena, "what it mounts below %s appears on the host",
				       mount->destination));
		const char *message = weigh_mount(arena, &plan->rootfs, mount);
		if (message)
			add(&list, mount->field, message);
	}
	weigh_proc(arena, &list, plan, host);
	weigh_limits(&list, plan);
	weigh_device_rules(&list, plan, host);
	weigh_nodes(arena, &list, plan);
	return list;
}
