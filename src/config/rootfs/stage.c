#include "config/rootfs/stage.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>

#include "config/mount/tree.h"
#include "config/rootfs/sources.h"
#include "config/rootfs/stage_kernel.h"
#include "libocispec/list.h"
#include "sys/fd.h"
#include "sys/root.h"
#include "sys/text/path.h"

/* Each folder takes a descriptor and a namespace, so with many a copy of the host's is cheaper. */
enum { MAX_FOLDERS = 32 };

static bool is_staged(const struct rootfs_stage *stage, const char *path)
{
	for_each(folder, stage->folders)
		if (path_below(path, folder->path))
			return true;
	return false;
}

static bool add_folder(struct oci_arena *arena, struct rootfs_stage *stage, const char *path)
{
	if (is_staged(stage, path))
		return true;
	size_t kept = 0;
	for_each(folder, stage->folders)
		if (!path_below(folder->path, path))
			stage->folders.items[kept++] = *folder;
	stage->folders.count = kept;
	list_add(arena, &stage->folders, { path });
	return strcmp(path, "/") != 0 && stage->folders.count <= MAX_FOLDERS;
}

/*
 * Returns false unless path will mean on a small stage what it means on the host. A link or a ".." on the way
 * may lead anywhere. A file comes with its folder, as only a folder can be the top of a namespace.
 */
static bool add_path(struct oci_arena *arena, struct rootfs_stage *stage, const char *path, bool copies_link)
{
	struct statx st;
	scoped_fd fd = strstr(path, "/..") ? -1 : root_open_on_host(path, O_PATH | O_NOFOLLOW);
	if (fd < 0 || tree_stat(fd, &st) < 0)
		return false;
	if (!stage->is_private && !stage_kernel_is_bindable(fd))
		return false;
	if (!S_ISLNK(st.stx_mode))
		return add_folder(arena, stage, S_ISDIR(st.stx_mode) ? path : path_folder(arena, path));

	char text[PATH_MAX];
	ssize_t length = copies_link ? readlinkat(fd, "", text, sizeof(text)) : -1;
	if (length < 0)
		return false;
	list_add(arena, &stage->links, { path, oci_copy(arena, text, (size_t)length) });
	return true;
}

static bool add_mount(struct oci_arena *arena, struct rootfs_stage *stage, const struct rootfs_plan *plan,
		      const struct mount_plan *mount)
{
	/* The source or the options of any other type may name files of the host. */
	static const struct name self_contained[] = { { "tmpfs" },  { "proc" },   { "sysfs" },
						      { "devpts" }, { "mqueue" }, { 0 } };
	if (mount->kind == MOUNT_NEW)
		return names_find(self_contained, mount->type) != NULL;
	return mount->kind != MOUNT_BIND || path_below(mount->source, plan->path) ||
	       add_path(arena, stage, mount->source, mount->copy_symlink);
}

/* The host need not have the node. If it has, the way to it must stay in /dev. */
static bool is_in_dev(const char *path)
{
	if (!path_below(path, "/dev") || strstr(path, "/.."))
		return false;
	scoped_fd node = root_open_on_host(path, O_PATH);
	return node >= 0 || errno == ENOENT;
}

/*
 * The host's unbindable mounts must fare as on a whole stage. A private one makes them bindable, so the copy
 * has to have them. On any other, no volume gets them, and a locked one would keep us from cloning its
 * folder.
 */
static bool kernel_suits(const struct rootfs_stage *stage)
{
	return stage_kernel_probe() ==
	       (stage->is_private ? STAGE_COPY_LOCKS_UNBINDABLE : STAGE_COPY_SKIPS_UNBINDABLE);
}

bool rootfs_stage_plan(struct oci_arena *arena, const struct rootfs_plan *plan, struct rootfs_stage *stage)
{
	/*
	 * Devices, masks and cgroups come from these. In a user namespace, the kernel also allows a new proc
	 * or sysfs only where it can see a whole one.
	 */
	static const char *const always[] = { "/dev", "/proc", "/sys", "/sys/fs/cgroup" };

	*stage = (struct rootfs_stage){ .is_private = plan->propagation.type & (MS_PRIVATE | MS_UNBINDABLE) };
	if (plan->entry != ROOT_PIVOT || rootfs_may_reach_host(plan) || !kernel_suits(stage))
		return false;
	for (size_t i = 0; i < COUNT(always); i++)
		if (!add_path(arena, stage, always[i], false))
			return false;
	for_each(device, plan->devices.listed)
		if (!is_in_dev(device->path))
			return false;
	for_each(mount, plan->mounts)
		if (!add_mount(arena, stage, plan, mount))
			return false;
	if (!add_path(arena, stage, plan->path, false))
		return false;
	for_each(folder, stage->folders)
		folder->is_cut_off = rootfs_cuts_off(plan, folder->path);
	return true;
}

/* The folders on their way to the stage. Each descriptor is first a namespace, and then a detached tree. */
struct parts {
	size_t count;
	int fds[MAX_FOLDERS];
};

static void parts_drop(struct parts *parts)
{
	while (parts->count)
		fd_drop(&parts->fds[--parts->count]);
}

/*
 * A new user namespace may clone nothing in the host's mount namespace, but it may copy a folder into a
 * namespace of its own. The kernel locks those mounts and their flags as in a whole copy. It also leaves out
 * the mount namespaces that the host has pinned, which would keep a clone from being attached.
 */
static int take_parts(const struct rootfs_stage *stage, struct parts *parts)
{
	for_each(folder, stage->folders) {
		scoped_fd source = root_open_on_host(folder->path, O_PATH | O_DIRECTORY);
		int namespace = source < 0 ? -1 : stage_kernel_copy(source);
		if (namespace < 0)
			return -1;
		parts->fds[parts->count++] = namespace;
	}
	return 0;
}

/* Only a process in a namespace can clone its mounts. No clone sends mount events to the host. */
static int lift_part(int *part, bool is_private, bool is_cut_off)
{
	scoped_fd namespace = fd_take(part);
	scoped_fd top = setns(namespace, CLONE_NEWNS) < 0 ? -1 : open("/", O_PATH | O_CLOEXEC);
	if (top < 0 ||
	    (is_private && tree_set_propagation(top, (struct mount_propagation){ MS_PRIVATE, true }) < 0))
		return -1;
	*part = tree_clone_slave(top, true, (struct mount_flags){ 0 });
	if (*part < 0)
		return -1;
	return is_cut_off ? tree_set_propagation(*part, (struct mount_propagation){ MS_PRIVATE, false }) : 0;
}

/* Returns the top of a new namespace that has only a tmpfs, after entering it. */
static int enter_empty_namespace(struct error *err)
{
	scoped_fd tmpfs = tree_create(&(struct filesystem){ "tmpfs", .extra = { { "mode", "755" } } }, err);
	if (tmpfs < 0)
		return -1;
	scoped_fd namespace = stage_kernel_copy(tmpfs);
	int top = namespace < 0 || setns(namespace, CLONE_NEWNS) < 0 ? -1 : open("/", O_PATH | O_CLOEXEC);
	return top < 0 ? fail_errno(err, ERROR_SYSTEM, "cannot make a mount namespace to build the root in")
		       : top;
}

/* This comes before any folder of the host's is attached, so that it can write only to the tmpfs. */
static int make_places(int top, const struct rootfs_stage *stage, struct error *err)
{
	for_each(folder, stage->folders) {
		scoped_fd place = root_make_absent(top, folder->path, S_IFDIR);
		if (place < 0)
			return fail_errno(err, ERROR_SYSTEM, "cannot make a place for %s", folder->path);
	}
	for_each(link, stage->links) {
		if (is_staged(stage, link->key))
			continue;
		const char *name = NULL;
		scoped_fd dir = root_make_parent(top, link->key, &name);
		if (dir < 0 || (symlinkat(link->value, dir, name) < 0 && errno != EEXIST))
			return fail_errno(err, ERROR_SYSTEM, "cannot copy the link %s", link->key);
	}
	return 0;
}

static int attach_parts(int top, const struct rootfs_stage *stage, const struct parts *parts,
			struct error *err)
{
	for_each(folder, stage->folders) {
		scoped_fd place = root_open_literal(top, folder->path, O_PATH);
		if (place < 0 || tree_attach(parts->fds[index_of(folder, stage->folders)], place) < 0)
			return fail_errno(err, ERROR_SYSTEM, "cannot bring %s into the mount namespace",
					  folder->path);
	}
	return 0;
}

int rootfs_stage_enter(const struct rootfs_stage *stage, struct error *err)
{
	__attribute__((cleanup(parts_drop))) struct parts parts = { 0 };
	/* The first setns leaves the host's namespace for good. It takes CAP_SYS_CHROOT, unlike unshare. */
	if (take_parts(stage, &parts) < 0 || setns(parts.fds[0], CLONE_NEWNS) < 0) {
		parts_drop(&parts);
		return unshare(CLONE_NEWNS) < 0 ? namespaces_fail_create(CLONE_NEWNS, err) : 0;
	}
	for_each(folder, stage->folders)
		if (lift_part(&parts.fds[index_of(folder, stage->folders)], stage->is_private,
			      folder->is_cut_off) < 0)
			return fail_errno(err, ERROR_SYSTEM, "cannot take %s from the host", folder->path);
	scoped_fd top = enter_empty_namespace(err);
	if (top < 0 || make_places(top, stage, err) < 0)
		return -1;
	return attach_parts(top, stage, &parts, err);
}
