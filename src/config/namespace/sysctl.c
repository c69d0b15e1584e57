#include "config/namespace/sysctl.h"

#include <fcntl.h>
#include <sched.h>
#include <string.h>

#include "config/mount/tree.h"
#include "libocispec/list.h"
#include "sys/fd.h"
#include "sys/procfs.h"
#include "sys/text/path.h"

#define DOMAIN_NAME "sys/kernel/domainname"

static const struct name owners[] = {
	{ "sys/net", CLONE_NEWNET },
	{ "sys/user", CLONE_NEWUSER },
	{ DOMAIN_NAME, CLONE_NEWUTS },
	{ "sys/fs/mqueue", CLONE_NEWIPC },
	{ "sys/kernel/msgmax", CLONE_NEWIPC },
	{ "sys/kernel/msgmnb", CLONE_NEWIPC },
	{ "sys/kernel/msgmni", CLONE_NEWIPC },
	{ "sys/kernel/sem", CLONE_NEWIPC },
	{ "sys/kernel/shmall", CLONE_NEWIPC },
	{ "sys/kernel/shmmax", CLONE_NEWIPC },
	{ "sys/kernel/shmmni", CLONE_NEWIPC },
	{ "sys/kernel/shm_rmid_forced", CLONE_NEWIPC },
	{ 0 },
};

/*
 * Returns the path below /proc, or null. As with sysctl(8), the first dot or slash in key is its separator.
 * The other character is then text, as in an interface named eth0.100.
 */
static const char *key_to_path(struct oci_arena *arena, const char *key)
{
	char *path = oci_format(arena, "sys/%s", key);
	if (key[strcspn(key, "./")] == '.')
		for (char *next = path + strlen("sys/"); (next = strpbrk(next, "./")); next++)
			*next = *next == '.' ? '/' : '.';

	for (char *rest = oci_copy(arena, path, strlen(path)); rest;)
		if (!path_is_name(strsep(&rest, "/")))
			return NULL;
	return path;
}

int sysctl_plan(struct oci_arena *arena, const struct oci_map *spec, const struct namespaces_plan *namespaces,
		struct sysctl_plan *plan, struct error *err)
{
	*plan = (struct sysctl_plan){ 0 };
	for_each(pair, *spec) {
		const char *path = key_to_path(arena, pair->key);
		if (!path)
			return fail_at(err, ERROR_INVALID_VALUE, "linux.sysctl",
				       "\"%s\" is not the name of a sysctl", pair->key);
		const struct name *owner = owners;
		while (owner->name && !path_below(path, owner->name))
			owner++;
		if (strcmp(path, "sys/kernel/hostname") == 0)
			return fail_at(err, ERROR_UNSUPPORTED, "linux.sysctl", "set hostname instead of %s",
				       pair->key);
		if (!owner->name) {
			suggest(err, "set it on the host");
			return fail_at(err, ERROR_UNSAFE, "linux.sysctl",
				       "%s belongs to no namespace, and would change the host", pair->key);
		}
		list_add(arena, plan, { pair->key, path, pair->value, (int)owner->value });
	}
	return sysctl_check(plan, namespaces, err);
}

int sysctl_check(const struct sysctl_plan *plan, const struct namespaces_plan *namespaces, struct error *err)
{
	for_each(setting, *plan) {
		if (namespaces_has(namespaces, setting->namespace))
			continue;
		const char *type = names_text(namespace_types, (uint64_t)setting->namespace);
		suggest(err, "give the container a %s namespace of its own", type);
		return fail_at(err, ERROR_UNSAFE, "linux.sysctl", "%s would change the host's %s namespace",
			       setting->key, type);
	}
	return 0;
}

static int sysctl_write(const struct sysctl_setting *setting, int proc)
{
	/* The file for the domain name belongs to the machine's root, even in a user namespace. */
	if (strcmp(setting->path, DOMAIN_NAME) == 0)
		return setdomainname(setting->value, strlen(setting->value));
	return procfs_set(proc, setting->path, *setting->value ? setting->value : "\n");
}

int sysctl_apply(const struct sysctl_plan *plan, int proc, struct error *err)
{
	scoped_fd fresh = -1;
	for_each(setting, *plan) {
		int result = sysctl_write(setting, fresh < 0 ? proc : fresh);
		/* Inside another container /proc/sys is often covered by a read-only mount. */
		if (result < 0 && fresh < 0 && (errno == EXDEV || errno == EROFS)) {
			fresh = tree_create(&(struct filesystem){ .type = "proc" }, err);
			if (fresh < 0) {
				error_prefix(err, "/proc/sys is read-only");
				return fail_within_field(err, "linux.sysctl");
			}
			result = sysctl_write(setting, fresh);
		}
		if (result < 0 && errno == ENOENT)
			return fail_at(err, ERROR_HOST, "linux.sysctl",
				       "this kernel has no %s in a container's namespace", setting->key);
		if (result < 0)
			return fail_errno_at(err, errno == EINVAL ? ERROR_INVALID_VALUE : ERROR_SYSTEM,
					     "linux.sysctl", "cannot set %s to \"%s\"", setting->key,
					     setting->value);
	}
	return 0;
}
