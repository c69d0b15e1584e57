/* Finds the hierarchies at /sys/fs/cgroup, and the caller's place in each. */
#include <fcntl.h>
#include <glob.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "cgroup/fs/dir.h"
#include "cgroup/fs/layout.h"
#include "cgroup/fs/path.h"
#include "cgroup/fs/text.h"
#include "libocispec/list.h"
#include "sys/fd.h"
#include "sys/procfs.h"
#include "sys/text/path.h"

#define TOP "/sys/fs/cgroup"

/* The kernel fixes the inode numbers of the first cgroup namespace, and of the root of a hierarchy. */
#define FIRST_NAMESPACE_INODE 0xEFFFFFFBU
#define HIERARCHY_ROOT_INODE 1

struct probe {
	struct oci_arena *arena;
	int proc;
	bool only_v2;
	bool first_namespace;
	bool mounts_read; /* the mount table is read only if needed, as a busy host has thousands of mounts */
	struct cgroup_mounts mounts;
};

/*
 * Returns 0 if errno says that path is absent, and otherwise fails. To take any failure for "not mounted"
 * would let the container go without that hierarchy.
 */
static int absent_or_fail(const char *path, struct error *err)
{
	if (errno == ENOENT || errno == ENOTDIR || errno == EACCES)
		return 0;
	return fail_errno(err, ERROR_SYSTEM, "cannot look at %s", path);
}

/* Returns 1 if path is on a cgroup v2 filesystem, 0 if not, or -1. */
static int is_v2_mount(const char *path, struct error *err)
{
	struct statfs fs;
	return statfs(path, &fs) < 0 ? absent_or_fail(path, err) : fs.f_type == CGROUP2_SUPER_MAGIC;
}

static const char *usual_mount(const struct probe *probe, const char *controllers)
{
	if (!*controllers)
		return probe->only_v2 ? TOP : TOP "/unified";
	const char *name = strstr(controllers, "name=");
	return oci_format(probe->arena, TOP "/%s", name ? name + strlen("name=") : controllers);
}

static bool lists_us(struct oci_arena *arena, const char *folder)
{
	const char *self = oci_format(arena, "%d", getpid());
	const char *pids = cgroup_file_text(arena, folder, "cgroup.procs");
	return pids && cgroup_text_has(pids, self, strlen(self));
}

/*
 * Whether the path in /proc/self/cgroup is a path below the usual mount, so that the mount table need not be
 * read. In the first cgroup namespace it is if that mount shows the whole hierarchy.
 */
static bool is_mounted_as_usual(const struct probe *probe, const struct cgroup_hierarchy *hierarchy)
{
	struct stat st;
	if (!probe->first_namespace)
		return !path_below(hierarchy->own, "/..") &&
		       lists_us(probe->arena,
				oci_format(probe->arena, "%s%s", hierarchy->mount, hierarchy->own));
	if (!*hierarchy->controllers)
		return stat(hierarchy->mount, &st) == 0 && st.st_ino == HIERARCHY_ROOT_INODE;
	/* Only the root of a v1 hierarchy has this file. */
	return access(oci_format(probe->arena, "%s/release_agent", hierarchy->mount), F_OK) == 0;
}

/*
 * Finds the caller's cgroup below a mount that was made outside our cgroup namespace, or returns "". Such a
 * mount has a root such as /../.., which hides the names between it and the top of the namespace, so each
 * folder at that depth is tried until one lists our pid.
 */
static const char *search_own(struct oci_arena *arena, const struct cgroup_mount *mount, const char *path)
{
	const char *pattern = mount->point;
	const char *root = mount->root;
	while (path_below(root, "/..")) {
		root += strlen("/..");
		pattern = oci_format(arena, "%s/*", pattern);
	}

	glob_t tops;
	if (*root || glob(pattern, GLOB_ONLYDIR | GLOB_NOSORT, NULL, &tops) != 0)
		return "";
	const char *own = "";
	for (size_t i = 0; i < tops.gl_pathc && !*own; i++) {
		const char *folder = oci_format(arena, "%s%s", tops.gl_pathv[i], path);
		if (lists_us(arena, folder))
			own = folder + strlen(mount->point);
	}
	globfree(&tops);
	return own;
}

/* Returns 1 if mount is at TOP or directly below it and no other mount covers it, 0 if not, or -1. */
static int is_visible(const struct cgroup_mount *mount, struct error *err)
{
	const char *name = path_below(mount->point, TOP);
	if (!name || (*name && strchr(name + 1, '/')))
		return 0;
	struct statx st;
	if (statx(AT_FDCWD, mount->point, 0, STATX_MNT_ID, &st) < 0)
		return absent_or_fail(mount->point, err);
	return st.stx_mnt_id == mount->id;
}

/* This and find_hierarchy return 1 and fill hierarchy if it is mounted, 0 if it is not, or -1. */
static int find_in_mountinfo(struct probe *probe, const struct cgroup_membership *membership,
			     struct cgroup_hierarchy *hierarchy, struct error *err)
{
	if (!probe->mounts_read) {
		struct mount_table table;
		if (procfs_read_mounts(probe->arena, probe->proc, "self", "cgroup", &table) < 0)
			return fail_errno(err, ERROR_SYSTEM, "cannot read /proc/self/mountinfo");
		probe->mounts = cgroup_layout_mounts(probe->arena, table);
		probe->mounts_read = true;
	}
	for_each(mount, probe->mounts) {
		int visible = cgroup_layout_shows(mount, membership) ? is_visible(mount, err) : 0;
		if (visible < 0)
			return -1;
		if (!visible)
			continue;
		const char *own = path_below(membership->path, mount->root);
		if (!own)
			own = search_own(probe->arena, mount, membership->path);
		hierarchy->mount = mount->point;
		/* A caller outside of what the mount shows counts as being at its top. */
		hierarchy->own = path_below(own, "/..") ? "" : own;
		return 1;
	}
	return 0;
}

static int find_hierarchy(struct probe *probe, const struct cgroup_membership *membership,
			  struct cgroup_hierarchy *hierarchy, struct error *err)
{
	bool v2 = !*membership->controllers;
	if (!v2 && probe->only_v2)
		return 0;
	*hierarchy = (struct cgroup_hierarchy){
		.mount = usual_mount(probe, membership->controllers),
		.controllers = membership->controllers,
		.own = membership->path,
	};
	int plausible = v2 && !probe->only_v2 ? is_v2_mount(hierarchy->mount, err) : 1;
	if (plausible <= 0)
		return plausible;
	return is_mounted_as_usual(probe, hierarchy) ? 1
						     : find_in_mountinfo(probe, membership, hierarchy, err);
}

int cgroup_host_probe(struct oci_arena *arena, int proc, struct cgroup_host *host, struct error *err)
{
	*host = (struct cgroup_host){ .layout = CGROUP_LAYOUT_NONE };
	struct oci_text text;
	if (procfs_read(arena, proc, "self/cgroup", &text) < 0)
		return errno == ENOENT ? 0 : fail_errno(err, ERROR_SYSTEM, "cannot read /proc/self/cgroup");
	int only_v2 = is_v2_mount(TOP, err);
	if (only_v2 < 0)
		return -1;

	struct stat st;
	struct probe probe = {
		.arena = arena,
		.proc = proc,
		.only_v2 = only_v2,
		.first_namespace =
			fstatat(proc, "self/ns/cgroup", &st, 0) == 0 && st.st_ino == FIRST_NAMESPACE_INODE,
	};
	struct cgroup_memberships memberships = cgroup_layout_memberships(arena, text.bytes);
	bool v2 = false;
	for_each(membership, memberships) {
		struct cgroup_hierarchy hierarchy = { 0 };
		int found = find_hierarchy(&probe, membership, &hierarchy, err);
		if (found < 0)
			return -1;
		if (!found)
			continue;
		list_add(arena, &host->hierarchies, hierarchy);
		v2 |= !*membership->controllers;
	}

	if (host->hierarchies.count > CGROUP_MAX_HIERARCHIES)
		return fail(err, ERROR_HOST, TOP " has more than %d hierarchies", CGROUP_MAX_HIERARCHIES);
	if (v2)
		host->layout = probe.only_v2 ? CGROUP_LAYOUT_V2 : CGROUP_LAYOUT_HYBRID;
	else if (host->hierarchies.count)
		host->layout = CGROUP_LAYOUT_V1;
	return 0;
}
