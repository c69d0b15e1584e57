#include "diagnose/check/probes.h"

#include <inttypes.h>
#include <limits.h>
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
#include "sys/text/number.h"
#include "sys/text/path.h"

enum { MOST_CPUS = 8192 };

static bool gain_privilege(void)
{
	return unshare(CLONE_NEWNS) == 0 || unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0;
}

/* Its meaning depends on mappings that only the container has. */
static bool names_an_id(const char *key)
{
	return strlen(key) >= 2 && strcmp(key + strlen(key) - 2, "id") == 0;
}

static int try_filesystem(const void *context, struct error *err)
{
	const struct mount_plan *mount = context;
	scoped_arena arena = { 0 };
	struct oci_map parameters = { oci_new(&arena, struct oci_pair, mount->parameters.count), 0 };
	for_each(parameter, mount->parameters)
		if (!names_an_id(parameter->key))
			parameters.items[parameters.count++] = *parameter;
	if (!gain_privilege() ||
	    tree_check(&(struct filesystem){ mount->type, mount->source, parameters }, err) == 0 ||
	    error_kind(err) == ERROR_KIND_SYSTEM)
		return 0;
	return fail_within_field(err, mount->field);
}

int probe_filesystem(const struct mount_plan *mount, struct error *err)
{
	/* An error with no path is about the child itself. */
	return mount->kind == MOUNT_NEW && trial_in_child(try_filesystem, mount, err) < 0 && *err->path ? -1
													: 0;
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
	struct statfs fs;
	if (!gain_privilege() || unshare(CLONE_NEWNET) < 0 || statfs("/proc/sys/net", &fs) < 0 ||
	    fs.f_type != PROC_SUPER_MAGIC ||
	    access(oci_format(&arena, "/proc/%s", setting->path), F_OK) == 0 || errno != ENOENT)
		return 0;
	return fail_at(err, ERROR_HOST, "linux.sysctl", "this kernel has no %s in a container's namespace",
		       setting->key);
}

int probe_sysctl(const struct plan *plan, const struct sysctl_setting *setting, struct error *err)
{
	/* An interface brings settings of its own, and a hook may add one or load a module. */
	bool of_interface = strstr(setting->path, "/conf/") || strstr(setting->path, "/neigh/");
	if (!(setting->namespace & plan->namespaces.created & CLONE_NEWNET) || has_create_hooks(plan) ||
	    (of_interface && plan->config->linux_.net_devices.count))
		return 0;
	return trial_in_child(try_sysctl, setting, err) < 0 && *err->path ? -1 : 0;
}

int probe_net_device(const struct oci_net_device *device, struct error *err)
{
	if (if_nametoindex(device->key) || errno != ENODEV)
		return 0;
	return fail_at(err, ERROR_HOST, "linux.netDevices", "the host has no interface %s", device->key);
}

/* folder is the one in sysfs that lists what the machine could ever have. */
static int probe_set(const struct cgroup_setting *setting, const char *folder, struct error *err)
{
	unsigned long wanted[MOST_CPUS / LONG_BIT] = { 0 };
	unsigned long possible[MOST_CPUS / LONG_BIT] = { 0 };
	char list[256];
	if (cgroup_file_get(folder, "possible", list, sizeof(list)) < 0 ||
	    !number_parse_list(list, possible, MOST_CPUS) ||
	    !number_parse_list(setting->value, wanted, MOST_CPUS))
		return 0;
	for (size_t i = 0; i < COUNT(wanted); i++)
		if (wanted[i] & ~possible[i])
			return fail_at(err, ERROR_INVALID_VALUE, setting->field,
				       "\"%s\" goes beyond this machine's %s", setting->value, list);
	return 0;
}

/* size is the rest of a file's name, such as 2MB.max. */
static int probe_page_size(struct oci_arena *arena, const struct cgroup_setting *setting, const char *size,
			   struct error *err)
{
	static const char folder[] = "/sys/kernel/mm/hugepages";
	uint64_t number = 0;
	const char *unit = size;
	if (!number_scan(&unit, UINT32_MAX, &number) || access(folder, F_OK) < 0)
		return 0;
	uint64_t kilobytes = number << (*unit == 'G' ? 20 : *unit == 'M' ? 10 : 0);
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
		return probe_set(setting, "/sys/devices/system/cpu", err);
	if (strcmp(file, "cpuset.mems") == 0)
		return probe_set(setting, "/sys/devices/system/node", err);
	if (strncmp(file, "hugetlb.", strlen("hugetlb.")) == 0)
		return probe_page_size(arena, setting, file + length + 1, err);
	return 0;
}

static bool may_gain_files(const struct plan *plan)
{
	static const struct name bare[] = { { "proc" },   { "sysfs" },  { "tmpfs" },
					    { "devpts" }, { "mqueue" }, { 0 } };
	for_each(mount, plan->rootfs.mounts)
		if (mount->kind == MOUNT_BIND || (mount->kind == MOUNT_NEW && !names_find(bare, mount->type)))
			return true;
	return has_create_hooks(plan) || plan->namespaces.joined & CLONE_NEWNS;
}

/* Create makes a missing working folder, from which only ".." leads to a program. */
static bool enter_cwd(const char *cwd, const char *name, const char *search)
{
	return chdir(cwd) == 0 || (errno == ENOENT && !strstr(name, "..") &&
				   !(search && strstr(search, "..")) && chdir("/") == 0);
}

/* Any other refusal is a matter for the container's user. */
static bool nobody_may_execute(const char *name)
{
	struct stat st;
	return strchr(name, '/') && stat(name, &st) == 0 &&
	       (!S_ISREG(st.st_mode) || !(st.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)));
}

static int try_program(const void *context, struct error *err)
{
	const struct plan *plan = context;
	const char *name = plan->process.args.items[0];
	const char *search = environment_get(&plan->process.environment, "PATH");
	scoped_arena arena = { 0 };
	/* The image does not show what will be in these two. */
	const char *path = path_from(&arena, plan->process.cwd, name);
	if (path_below(path, "/proc") || path_below(path, "/dev") || !gain_privilege() ||
	    chroot(plan->rootfs.path) < 0 || !enter_cwd(plan->process.cwd, name, search) ||
	    program_find(&arena, name, search, err))
		return 0;
	return err->number == ENOENT || nobody_may_execute(name) ? -1 : 0;
}

int probe_program(const struct plan *plan, struct error *err)
{
	return !may_gain_files(plan) && trial_in_child(try_program, plan, err) < 0 && *err->path ? -1 : 0;
}
