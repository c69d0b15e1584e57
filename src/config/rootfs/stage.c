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

/* Each takes a descriptor, and a folder a namespace too, so with many a copy of the host's is cheaper. */
enum { MAX_SOURCES = 32 };

static bool is_staged(const struct rootfs_stage *stage, const char *path)
{
	for_each(source, stage->sources)
		if (path_below(path, source->path))
			return true;
	return false;
}

static bool add_source(struct oci_arena *arena, struct rootfs_stage *stage, const char *path, bool is_file)
{
	if (is_staged(stage, path))
		return true;
	size_t kept = 0;
	for_each(source, stage->sources)
		if (!path_below(source->path, path))
			stage->sources.items[kept++] = *source;
	stage->sources.count = kept;
	list_add(arena, &stage->sources, { path, is_file });
	return strcmp(path, "/") != 0 && stage->sources.count <= MAX_SOURCES;
}

/*
 * A file comes alone if it can, as a socket's folder may hold the mounts of all of a node's containers. But a
 * user namespace, which a private stage is in, can copy only folders. And a file that is a mount may be a
 * pinned mount namespace, which only the copy of its folder leaves out.
 */
static bool add_file(struct oci_arena *arena, struct rootfs_stage *stage, const char *path,
		     const struct statx *st)
{
	bool comes_alone = !stage->is_private && !(st->stx_attributes & STATX_ATTR_MOUNT_ROOT);
	return add_source(arena, stage, comes_alone ? path : path_folder(arena, path), comes_alone);
}

/*
 * Returns false unless path will mean on a small stage what it means on the host. A link or a ".." on the way
 * may lead anywhere.
 */
static bool add_path(struct oci_arena *arena, struct rootfs_stage *stage, const char *path, bool copies_link)
{
	struct statx st;
	scoped_fd fd = strstr(path, "/..") ? -1 : root_open_on_host(path, O_PATH | O_NOFOLLOW);
	if (fd < 0 || tree_stat(fd, &st) < 0)
		return false;
	if (!stage->is_private && !stage_kernel_is_bindable(fd))
		return false;
	if (S_ISDIR(st.stx_mode))
		return add_source(arena, stage, path, false);
	if (!S_ISLNK(st.stx_mode))
		return add_file(arena, stage, path, &st);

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
	for_each(source, stage->sources)
		source->is_cut_off = rootfs_cuts_off(plan, source->path);
	return true;
}

/* The sources on their way to the stage, as detached trees. A folder's is first a namespace. */
struct parts {
	size_t count;
	int fds[MAX_SOURCES];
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
static int take_part(const struct staged_source *source)
{
	scoped_fd fd = root_open_on_host(source->path, source->is_file ? O_PATH : O_PATH | O_DIRECTORY);
	if (fd < 0)
		return -1;
	return source->is_file ? tree_clone_slave(fd, false, (struct mount_flags){ 0 })
			       : stage_kernel_copy(fd);
}

static int take_parts(const struct rootfs_stage *stage, struct parts *parts)
{
	for_each(source, stage->sources) {
		int part = take_part(source);
		if (part < 0)
			return -1;
		parts->fds[parts->count++] = part;
	}
	return 0;
}

/* Only a process in a namespace can clone its mounts. No clone sends mount events to the host. */
static int lift_folder(int *part, bool is_private)
{
	scoped_fd namespace = fd_take(part);
	scoped_fd top = setns(namespace, CLONE_NEWNS) < 0 ? -1 : open("/", O_PATH | O_CLOEXEC);
	if (top < 0 ||
	    (is_private && tree_set_propagation(top, (struct mount_propagation){ MS_PRIVATE, true }) < 0))
		return -1;
	*part = tree_clone_slave(top, true, (struct mount_flags){ 0 });
	return *part < 0 ? -1 : 0;
}

static int finish_part(int *part, const struct staged_source *source, bool is_private)
{
	if (!source->is_file && lift_folder(part, is_private) < 0)
		return -1;
	if (!source->is_cut_off)
		return 0;
	return tree_set_propagation(*part, (struct mount_propagation){ MS_PRIVATE, false });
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

/* This comes before anything of the host's is attached, so that it can write only to the tmpfs. */
static int make_places(int top, const struct rootfs_stage *stage, struct error *err)
{
	for_each(source, stage->sources) {
		scoped_fd place = root_make_absent(top, source->path, source->is_file ? S_IFREG : S_IFDIR);
		if (place < 0)
			return fail_errno(err, ERROR_SYSTEM, "cannot make a place for %s", source->path);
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
	for_each(source, stage->sources) {
		scoped_fd place = root_open_literal(top, source->path, O_PATH);
		if (place < 0 || tree_attach(parts->fds[index_of(source, stage->sources)], place) < 0)
			return fail_errno(err, ERROR_SYSTEM, "cannot bring %s into the mount namespace",
					  source->path);
	}
	return 0;
}

int rootfs_stage_enter(const struct rootfs_stage *stage, struct error *err)
{
	__attribute__((cleanup(parts_drop))) struct parts parts = { 0 };
	/*
	 * The first part is /dev. Entering it leaves the host's namespace for good, and takes CAP_SYS_CHROOT,
	 * unlike unshare.
	 */
	if (take_parts(stage, &parts) < 0 || setns(parts.fds[0], CLONE_NEWNS) < 0) {
		parts_drop(&parts);
		return unshare(CLONE_NEWNS) < 0 ? namespaces_fail_create(CLONE_NEWNS, err) : 0;
	}
	for_each(source, stage->sources)
		if (finish_part(&parts.fds[index_of(source, stage->sources)], source, stage->is_private) < 0)
			return fail_errno(err, ERROR_SYSTEM, "cannot take %s from the host", source->path);
	scoped_fd top = enter_empty_namespace(err);
	if (top < 0 || make_places(top, stage, err) < 0)
		return -1;
	return attach_parts(top, stage, &parts, err);
}
