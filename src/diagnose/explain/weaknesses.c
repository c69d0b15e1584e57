#include "diagnose/explain/weaknesses.h"

#include <ctype.h>
#include <fnmatch.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/sysmacros.h>

#include "cgroup/devices/devices.h"
#include "libocispec/list.h"
#include "sys/text/path.h"

/* In the messages, "it" is the container. */
struct search {
	struct oci_arena *arena;
	const struct plan *plan;
	const struct host *host;
	struct weaknesses found;
};

static void add(struct search *search, const char *code, const char *path, const char *message)
{
	list_add(search->arena, &search->found, { code, path, message });
}

static void find_in_namespaces(struct search *search)
{
	static const struct {
		int flag;
		const char *code, *message;
	} shared[] = {
		{ CLONE_NEWPID, "no-pid-namespace",
		  "no pid namespace: it sees the host's processes, and can signal those of its user" },
		{ CLONE_NEWNET, "no-network-namespace",
		  "no network namespace: it reaches the host's loopback and abstract sockets" },
		{ CLONE_NEWIPC, "no-ipc-namespace",
		  "no ipc namespace: it shares the host's shared memory and message queues" },
		{ CLONE_NEWUTS, "no-uts-namespace", "no uts namespace: it shares the host's name" },
	};
	for (size_t i = 0; i < COUNT(shared); i++)
		if (!namespaces_has(&search->plan->namespaces, shared[i].flag))
			add(search, shared[i].code, "linux.namespaces", shared[i].message);
	if (search->plan->rootfs.entry != ROOT_PIVOT)
		add(search, "chroot-only", "linux.namespaces",
		    "the root is entered by chroot, so the host's files stay in its mount namespace");
}

/* Finds the uid that the machine's root has in the container. Returns false if we know of none. */
static bool find_host_root(const struct search *search, uid_t *uid)
{
	const struct plan *plan = search->plan;
	if (search->host->in_user_namespace || plan->namespaces.joined & CLONE_NEWUSER)
		return false;
	for_each(range, plan->idmap.uids) {
		if (range->host_id == 0) {
			*uid = range->container_id;
			return true;
		}
	}
	*uid = 0;
	return !plan->idmap.uids.count;
}

static void find_in_user(struct search *search)
{
	const struct user_plan *user = &search->plan->process.user;
	uid_t root = 0;
	if (find_host_root(search, &root) && user->uid == root)
		add(search, "runs-as-host-root", "process.user", "it runs as the host's root");
	if (user->keep_groups)
		add(search, "keeps-caller-groups", "annotations[\"run.oci.keep_original_groups\"]",
		    "it keeps the groups of whoever starts it");
}

static void find_in_capabilities(struct search *search)
{
	static const struct {
		unsigned capability;
		const char *power;
	} powers[] = {
		{ CAP_SYS_ADMIN, "mount filesystems, and much else" },
		{ CAP_SYS_MODULE, "load kernel modules" },
		{ CAP_SYS_RAWIO, "reach hardware directly" },
		{ CAP_SYS_PTRACE, "trace any process that it sees" },
		{ CAP_DAC_READ_SEARCH, "open any file of a filesystem by its handle" },
		{ CAP_NET_ADMIN, "reconfigure its network" },
		{ CAP_SYS_BOOT, "reboot, or load another kernel" },
		{ CAP_SYS_TIME, "set the host's clock" },
		{ CAP_BPF, "load eBPF programs" },
		{ CAP_MAC_ADMIN, "change the security module's policy" },
	};
	const struct plan *plan = search->plan;
	bool in_user_namespace =
		namespaces_has(&plan->namespaces, CLONE_NEWUSER) || search->host->in_user_namespace;
	struct oci_strings names = capability_names(search->arena);
	for (size_t i = 0; i < COUNT(powers); i++) {
		unsigned capability = powers[i].capability;
		if (capability >= names.count || !(plan->process.capabilities.bounding >> capability & 1))
			continue;
		/* In a user namespace, the other capabilities give no power over the host. */
		if (in_user_namespace && capability != CAP_SYS_ADMIN)
			continue;
		add(search, "powerful-capability", "process.capabilities",
		    oci_format(search->arena, "%s lets it %s", names.items[capability], powers[i].power));
	}
	if (!plan->process.no_new_privileges)
		add(search, "new-privileges", "process.noNewPrivileges",
		    "a setuid program in the image can raise its privileges");
}

static void find_in_seccomp(struct search *search)
{
	const struct seccomp_plan *seccomp = &search->plan->process.seccomp;
	if (!seccomp->enabled)
		add(search, "no-seccomp-filter", "linux.seccomp",
		    "there is no filter: every system call reaches the kernel");
	else if (seccomp->default_verdict == SECCOMP_RET_ALLOW || seccomp->default_verdict == SECCOMP_RET_LOG)
		add(search, "seccomp-allows-by-default", "linux.seccomp.defaultAction",
		    "every system call that is not listed is allowed");
}

/*
 * Whether linux.maskedPaths or linux.readonlyPaths keeps the container from writing to path, which lies in
 * mount. A mask hides the mounts below it, but a read-only path does not affect them.
 */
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

/* Whether hosts keep the sockets of their services, their devices or their users' secrets there. */
static bool is_sensitive_folder(const char *path)
{
	static const char *const folders[] = {
		"/",           "/dev",         "/home",           "/proc",
		"/root",       "/run",         "/run/containerd", "/run/dbus",
		"/run/podman", "/run/systemd", "/run/user",       "/run/user/*",
		"/tmp",        "/var",         "/var/run",
	};
	for (size_t i = 0; i < COUNT(folders); i++)
		if (fnmatch(folders[i], path, FNM_PATHNAME) == 0)
			return true;
	return false;
}

static void find_in_bind_mount(struct search *search, const struct mount_plan *mount)
{
	struct oci_arena *arena = search->arena;
	if (!is_read_only(&search->plan->rootfs, mount))
		add(search, "writable-host-path", mount->field,
		    oci_format(arena, "it can write to the host's %s", mount->source));
	else if (fnmatch("*.sock", mount->source, 0) == 0)
		add(search, "sensitive-host-path", mount->field,
		    oci_format(arena, "read-only does not stop it connecting to %s", mount->source));
	else if (is_sensitive_folder(mount->source))
		add(search, "sensitive-host-path", mount->field,
		    oci_format(
			    arena,
			    "read-only does not stop it reading the host's %s, or using the sockets and devices there",
			    mount->source));
}

static void find_in_kernel_mount(struct search *search, const struct mount_plan *mount)
{
	struct oci_arena *arena = search->arena;
	const struct rootfs_plan *rootfs = &search->plan->rootfs;
	if (is_read_only(rootfs, mount))
		return;
	if (mount->kind == MOUNT_CGROUP || strcmp(mount->type, "sysfs") == 0)
		add(search, "writable-kernel-settings", mount->field,
		    oci_format(arena, "%s is writable", mount->destination));
	else if (strcmp(mount->type, "proc") == 0 &&
		 !is_restricted(rootfs, mount, path_from(arena, mount->destination, "sys")))
		add(search, "writable-kernel-settings", mount->field,
		    oci_format(arena, "%s/sys is not among linux.readonlyPaths", mount->destination));
}

/* No mount propagates to the host from a user namespace, or from a root that is entered by chroot alone. */
static bool propagates_to_host(const struct plan *plan, const struct mount_plan *mount)
{
	return rootfs_mount_reaches_host(&plan->rootfs, mount) && plan->rootfs.entry != ROOT_CHROOT &&
	       !namespaces_has(&plan->namespaces, CLONE_NEWUSER);
}

static void find_in_mounts(struct search *search)
{
	const struct plan *plan = search->plan;
	if (strcmp(plan->rootfs.path, "/") == 0)
		add(search, "host-root-folder", "root.path", "its root is the host's");
	for_each(mount, plan->rootfs.mounts) {
		if (propagates_to_host(plan, mount))
			add(search, "mounts-reach-host", mount->field,
			    oci_format(search->arena, "what it mounts below %s appears on the host",
				       mount->destination));
		if (mount->kind == MOUNT_BIND)
			find_in_bind_mount(search, mount);
		else
			find_in_kernel_mount(search, mount);
	}
}

static void find_in_proc(struct search *search)
{
	const struct rootfs_plan *rootfs = &search->plan->rootfs;
	bool has_host_root = find_host_root(search, &(uid_t){ 0 });
	bool has_proc = false;
	for_each(mount, rootfs->mounts) {
		if (mount->kind != MOUNT_NEW || strcmp(mount->type, "proc") != 0)
			continue;
		has_proc = true;
		const char *trigger = path_from(search->arena, mount->destination, "sysrq-trigger");
		if (has_host_root && !is_read_only(rootfs, mount) && !is_restricted(rootfs, mount, trigger))
			add(search, "writable-sysrq", "linux.readonlyPaths",
			    oci_format(search->arena,
				       "%s is not among them: root can crash or restart the host", trigger));
	}
	if (has_proc && !rootfs->masked.list.count)
		add(search, "unmasked-proc", "linux.maskedPaths",
		    "nothing is masked: /proc tells it about the host's keys and hardware");
}

/* Whether the value that create writes last to the cgroup file is a limit. */
static bool sets_limit(const struct cgroup_plan *plan, const char *file)
{
	bool limited = false;
	for_each(setting, plan->settings)
		if (strcmp(setting->file, file) == 0)
			limited = isdigit((unsigned char)setting->value[strspn(setting->value, " \t")]);
	return limited;
}

static void find_in_limits(struct search *search)
{
	const struct cgroup_plan *cgroup = &search->plan->cgroup;
	if (!sets_limit(cgroup, "memory.max") && !sets_limit(cgroup, "memory.limit_in_bytes"))
		add(search, "no-memory-limit", "linux.resources.memory", "there is no limit on its memory");
	if (!sets_limit(cgroup, "pids.max"))
		add(search, "no-pids-limit", "linux.resources.pids", "there is no limit on its processes");
}

/* shift selects the bits for character devices or for block devices. */
static bool may_open(unsigned allowed, unsigned shift)
{
	return allowed >> shift & (BPF_DEVCG_ACC_READ | BPF_DEVCG_ACC_WRITE);
}

static void find_in_device_rules(struct search *search)
{
	const struct plan *plan = search->plan;
	const struct cgroup_devices *rules = &plan->cgroup.devices;
	if (!rules->count) {
		if (!search->host->rootless && !namespaces_has(&plan->namespaces, CLONE_NEWUSER))
			add(search, "no-device-rules", DEVICES_FIELD,
			    "device rules are not enforced: it can open any device that it has a node for");
		return;
	}
	if (may_open(cgroup_devices_verdict(rules, DEVICE_ANY, DEVICE_ANY), DEVICE_CHAR_SHIFT))
		add(search, "any-character-device", DEVICES_FIELD,
		    "it may open any character device that no rule denies");
	for_each(rule, *rules) {
		if (may_open(rule->allowed, DEVICE_BLOCK_SHIFT)) {
			add(search, "block-devices", DEVICES_FIELD, "it may open block devices");
			return;
		}
	}
}

/* Finds the listed character devices that the container may open, apart from the default ones. */
static void find_in_device_nodes(struct search *search)
{
	struct oci_arena *arena = search->arena;
	const struct plan *plan = search->plan;
	const struct cgroup_devices *rules = &plan->cgroup.devices;
	struct cgroup_devices usual = { 0 };
	cgroup_devices_reduce(arena, &(struct oci_device_rules){ 0 }, &usual, NULL, &(struct error){ 0 });
	for_each(node, plan->rootfs.devices.listed) {
		uint32_t driver = major(node->number);
		uint32_t unit = minor(node->number);
		unsigned allowed =
			rules->count ? cgroup_devices_verdict(rules, driver, unit) : DEVICE_EVERYTHING;
		unsigned unusual = allowed & ~cgroup_devices_verdict(&usual, driver, unit);
		if (S_ISCHR(node->mode) && may_open(unusual, DEVICE_CHAR_SHIFT))
			add(search, "host-device",
			    oci_format(arena, "linux.devices[%zu]",
				       index_of(node, plan->rootfs.devices.listed)),
			    oci_format(arena, "it may open the host's character device %u:%u, as %s", driver,
				       unit, node->path));
	}
}

struct weaknesses weaknesses_find(struct oci_arena *arena, const struct plan *plan, const struct host *host)
{
	struct search search = { arena, plan, host };
	find_in_namespaces(&search);
	find_in_user(&search);
	find_in_capabilities(&search);
	find_in_seccomp(&search);
	find_in_mounts(&search);
	find_in_proc(&search);
	find_in_limits(&search);
	find_in_device_rules(&search);
	find_in_device_nodes(&search);
	return search.found;
}
