#include "diagnose/check/probes.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <net/if.h>
#include <sched.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "cgroup/fs/dir.h"
#include "cgroup/fs/text.h"
#include "config/hooks.h"
#include "config/mount/tree.h"
#include "config/process/environment.h"
#include "config/process/program.h"
#include "diagnose/check/trial.h"
#include "libocispec/list.h"
#include "sys/fd.h"
#include "sys/procfs.h"
#include "sys/text/number.h"
#include "sys/text/path.h"

/* Runs a probe that has to change its process, such as by entering a namespace, in a child. */
static int probe_in_child(int (*probe)(const void *context, struct error *err), const void *context,
			  struct error *err)
{
	if (trial_in_child(probe, context, err) == 0)
		return 0;
	/* An error that names no field is about the child itself, and tells nothing about the config. */
	return *err->path ? -1 : 0;
}

/* Enters a mount namespace in which we hold CAP_SYS_ADMIN, through a user namespace if that is needed. */
static bool gain_privilege(void)
{
	if (unshare(CLONE_NEWNS) == 0)
		return true;
	return unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0;
}

int probe_root(const char *path, struct error *err)
{
	scoped_fd root = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	return root < 0 ? fail_errno_at(err, ERROR_PATH_UNUSABLE, "root.path", "cannot use %s", path) : 0;
}

static int probe_access(const char *field, const char *path, int mode, int flags, struct error *err)
{
	if (faccessat(AT_FDCWD, path, mode, AT_EACCESS | flags) == 0)
		return 0;
	return fail_errno_at(err, ERROR_PATH_UNUSABLE, field, "cannot use %s", path);
}

int probe_bind_source(const struct mount_plan *mount, const char *root, struct error *err)
{
	if (mount->kind != MOUNT_BIND)
		return 0;
	/* A source inside the root may come into being with an earlier mount. */
	if (strcmp(root, "/") != 0 && path_below(mount->source, root))
		return 0;
	return probe_access(FIELD("%s.source", mount->field), mount->source, F_OK,
			    mount->source_nofollow ? AT_SYMLINK_NOFOLLOW : 0, err);
}

int probe_hook(const struct oci_hook *hook, const char *field, struct error *err)
{
	/* The planner refuses a path that is not absolute. */
	if (!hook->path || *hook->path != '/')
		return 0;
	return probe_access(field, hook->path, X_OK, 0, err);
}

/* Whether a mount option is one such as uid, whose value is valid only under the container's id maps. */
static bool names_an_id(const char *key)
{
	return strlen(key) >= 2 && strcmp(key + strlen(key) - 2, "id") == 0;
}

static int try_filesystem(const void *context, struct error *err)
{
	const struct mount_plan *mount = context;
	scoped_arena arena = { 0 };
	struct oci_map parameters = { 0 };
	for_each(parameter, mount->parameters)
		if (!names_an_id(parameter->key))
			list_add(&arena, &parameters, *parameter);
	if (!gain_privilege())
		return 0;
	if (tree_check(&(struct filesystem){ mount->type, mount->source, parameters }, err) == 0)
		return 0;
	/* A bare failure of a system call, such as for want of privilege, need not happen to create. */
	if (error_kind(err) == ERROR_KIND_SYSTEM)
		return 0;
	return fail_within_field(err, mount->field);
}

int probe_filesystem(const struct mount_plan *mount, struct error *err)
{
	return mount->kind == MOUNT_NEW ? probe_in_child(try_filesystem, mount, err) : 0;
}

static int try_rlimits(const void *context, struct error *err)
{
	const struct rlimits_plan *plan = context;
	scoped_fd proc = procfs_open_root(err);
	if (proc < 0)
		return -1;
	return rlimits_raise(plan, proc, 0, err);
}

int probe_rlimits(const struct rlimits_plan *plan, struct error *err)
{
	return trial_in_child(try_rlimits, plan, err);
}

static bool has_create_hooks(const struct plan *plan)
{
	const struct oci_hooks *hooks = &plan->config->hooks;
	return hooks_has(hooks, HOOK_PRESTART) || hooks_has(hooks, HOOK_CREATE_RUNTIME) ||
	       hooks_has(hooks, HOOK_CREATE_CONTAINER);
}

static int try_sysctl(const void *context, struct error *err)
{
	const struct sysctl_setting *setting = context;
	scoped_arena arena = { 0 };
	if (!gain_privilege())
		return 0;
	if (unshare(CLONE_NEWNET) < 0)
		return 0;
	struct statfs fs;
	if (statfs("/proc/sys/net", &fs) < 0 || fs.f_type != PROC_SUPER_MAGIC)
		return 0;
	if (access(oci_format(&arena, "/proc/%s", setting->path), F_OK) == 0 || errno != ENOENT)
		return 0;
	return fail_at(err, ERROR_HOST, "linux.sysctl", "this kernel has no %s in a container's namespace",
		       setting->key);
}

int probe_sysctl(const struct plan *plan, const struct sysctl_setting *setting, struct error *err)
{
	if (!(setting->namespace & plan->namespaces.created & CLONE_NEWNET))
		return 0;
	/* A hook may add an interface or load a module, and either brings sysctls of its own. */
	if (has_create_hooks(plan))
		return 0;
	/* So does an interface that is moved into the container. */
	bool of_interface = strstr(setting->path, "/conf/") || strstr(setting->path, "/neigh/");
	if (of_interface && plan->config->linux_.net_devices.count)
		return 0;
	return probe_in_child(try_sysctl, setting, err);
}

int probe_net_device(const struct oci_net_device *device, struct error *err)
{
	if (if_nametoindex(device->key) || errno != ENODEV)
		return 0;
	return fail_at(err, ERROR_HOST, "linux.netDevices", "the host has no interface %s", device->key);
}

int probe_cgroup(struct oci_arena *arena, const struct cgroup_plan *plan, struct error *err)
{
	struct cgroup_record record;
	if (cgroup_choose(arena, plan, &record, err) < 0)
		return -1;
	return cgroup_claim(arena, plan, &record, err);
}

/* The file "possible" in folder lists the CPUs or the memory nodes that the machine could ever have. */
static int probe_cpuset(const struct cgroup_setting *setting, const char *folder, struct error *err)
{
	struct cgroup_cpuset wanted;
	struct cgroup_cpuset possible;
	char list[256];
	if (cgroup_file_get(folder, "possible", list, sizeof(list)) < 0)
		return 0;
	if (!cgroup_text_cpuset(list, &possible))
		return 0;
	if (!cgroup_text_cpuset(setting->value, &wanted))
		return 0;
	for (size_t i = 0; i < COUNT(wanted.mask); i++)
		if (wanted.mask[i] & ~possible.mask[i])
			return fail_at(err, ERROR_INVALID_VALUE, setting->field,
				       "\"%s\" goes beyond this machine's %s", setting->value, list);
	return 0;
}

/* size is what follows "hugetlb." in the name of the setting's file, such as 2MB.max. */
static int probe_page_size(struct oci_arena *arena, const struct cgroup_setting *setting, const char *size,
			   struct error *err)
{
	static const char folder[] = "/sys/kernel/mm/hugepages";
	uint64_t number = 0;
	const char *unit = size;
	if (!number_scan(&unit, UINT32_MAX, &number) || access(folder, F_OK) < 0)
		return 0;
	uint64_t kilobytes = number;
	if (*unit == 'M')
		kilobytes <<= 10;
	else if (*unit == 'G')
		kilobytes <<= 20;
	if (access(oci_format(arena, "%s/hugepages-%" PRIu64 "kB", folder, kilobytes), F_OK) == 0 ||
	    errno != ENOENT)
		return 0;
	suggest(err, "choose a size from %s", folder);
	return fail_at(err, ERROR_HOST, setting->field, "this machine has no huge pages of %.*s",
		       (int)strcspn(size, "."), size);
}

int probe_cgroup_setting(struct oci_arena *arena, const struct cgroup_plan *plan,
			 const struct cgroup_setting *setting, struct error *err)
{
	const char *file = setting->file;
	const struct cgroup_dir *dir = cgroup_dir_of(&plan->dirs, setting);
	if (!dir || setting->need == CGROUP_NEED_NEVER || strncmp(file, "cgroup.", strlen("cgroup.")) == 0)
		return 0;

	size_t length = strcspn(file, ".");
	const char *offered =
		cgroup_dir_is_v2(dir) ? cgroup_file_text(arena, dir->mount, "cgroup.controllers") : NULL;
	if (offered && !cgroup_text_has(offered, file, length)) {
		suggest(err, "remove the limit, or make the controller appear in cgroup.controllers there");
		return fail_at(err, ERROR_NO_CGROUP, setting->field,
			       "the %.*s controller is not available below %s", (int)length, file,
			       dir->mount);
	}
	if (strcmp(file, "cpuset.cpus") == 0)
		return probe_cpuset(setting, "/sys/devices/system/cpu", err);
	if (strcmp(file, "cpuset.mems") == 0)
		return probe_cpuset(setting, "/sys/devices/system/node", err);
	if (strncmp(file, "hugetlb.", strlen("hugetlb.")) == 0)
		return probe_page_size(arena, setting, file + length + 1, err);
	return 0;
}

int probe_rdt(struct oci_arena *arena, const struct rdt_plan *plan, struct error *err)
{
	if (!plan->enabled)
		return 0;
	const char *mount = rdt_find_mount(err);
	if (!mount)
		return -1;
	struct rdt_record record;
	return rdt_claim(arena, plan, mount, &record, err);
}

/* Whether the container may see programs that its image does not hold. */
static bool may_gain_programs(const struct plan *plan)
{
	static const struct name without_programs[] = { { "proc" },   { "sysfs" },  { "tmpfs" },
							{ "devpts" }, { "mqueue" }, { 0 } };
	for_each(mount, plan->rootfs.mounts) {
		if (mount->kind == MOUNT_BIND)
			return true;
		if (mount->kind == MOUNT_NEW && !names_find(without_programs, mount->type))
			return true;
	}
	return has_create_hooks(plan) || plan->namespaces.joined & CLONE_NEWNS;
}

/* Enters a folder from which the program is found exactly if it is found from the container's cwd. */
static bool enter_cwd(const char *cwd, const char *name, const char *search)
{
	if (chdir(cwd) == 0)
		return true;
	/* create makes a missing working folder. As that is empty, only ".." leads from it to a program. */
	if (errno != ENOENT || strstr(name, "..") || (search && strstr(search, "..")))
		return false;
	return chdir("/") == 0;
}

static bool nobody_may_execute(const char *name)
{
	struct stat st;
	if (!strchr(name, '/') || stat(name, &st) < 0)
		return false;
	return !S_ISREG(st.st_mode) || !(st.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH));
}

static int try_program(const void *context, struct error *err)
{
	const struct plan *plan = context;
	const char *name = plan->process.args.items[0];
	const char *search = environment_get(&plan->process.environment, "PATH");
	scoped_arena arena = { 0 };

	/* The image does not show what /proc and /dev will hold. */
	const char *path = path_from(&arena, plan->process.cwd, name);
	if (path_below(path, "/proc") || path_below(path, "/dev"))
		return 0;
	if (!gain_privilege())
		return 0;
	if (chroot(plan->rootfs.path) < 0)
		return 0;
	if (!enter_cwd(plan->process.cwd, name, search))
		return 0;
	if (program_find(&arena, name, search, err))
		return 0;
	/* Any other refusal depends on who asks, and we are not the container's user. */
	return err->number == ENOENT || nobody_may_execute(name) ? -1 : 0;
}

int probe_program(const struct plan *plan, struct error *err)
{
	return may_gain_programs(plan) ? 0 : probe_in_child(try_program, plan, err);
}
