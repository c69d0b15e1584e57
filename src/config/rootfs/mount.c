#include "config/rootfs/mount.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/vfs.h>
#include <sys/xattr.h>

#include "config/mount/contents.h"
#include "config/mount/copy_up.h"
#include "config/mount/flags.h"
#include "config/mount/tree.h"
#include "config/rootfs/mount_cgroup.h"
#include "config/rootfs/mount_target.h"
#include "sys/fd.h"
#include "sys/root.h"
#include "sys/text/path.h"

static bool is_type(const struct mount_plan *mount, const char *type)
{
	return strcmp(mount->type, type) == 0;
}

static int report_kept_flags(const struct rootfs *root, const struct mount_plan *mount, uint64_t kept,
			     struct error *err)
{
	if (!kept || !root->helper.kept_flags)
		return 0;
	return root->helper.kept_flags(root->helper.context, index_of(mount, root->plan->mounts), kept, err);
}

/*
 * A root that is not pivoted gets cloned, and a clone leaves unbindable mounts out. So in such a root they
 * stay private until rootfs_enter has made the clone.
 */
static int set_propagation(const struct rootfs *root, int tree, const struct mount_plan *mount,
			   struct error *err)
{
	for_each(given, mount->propagation) {
		struct mount_propagation step = *given;
		if (step.type == MS_UNBINDABLE && root->plan->entry != ROOT_PIVOT)
			step.type = MS_PRIVATE;
		if (tree_set_propagation(tree, step) < 0)
			return fail_errno(err, ERROR_SYSTEM, "cannot set the propagation of %s",
					  mount->destination);
	}
	return 0;
}

static int map_ids(const struct rootfs *root, int tree, const struct mount_plan *mount, struct error *err)
{
	if (mount->idmap == REACH_NONE)
		return 0;
	return root->helper.idmap(root->helper.context, (int)index_of(mount, root->plan->mounts), tree, err);
}

/* Mounts tree on target, gives it its propagation, and keeps it in root->held if a later step needs it. */
static int attach(struct rootfs *root, const struct mount_plan *mount, int tree,
		  const struct mount_target *target, struct error *err)
{
	if (rootfs_attach(root, tree, target->fd, &target->st, mount->destination, err) < 0)
		return -1;
	/* Propagation is set after attaching, as a shared parent makes each new child shared. */
	if (set_propagation(root, tree, mount, err) < 0)
		return -1;
	if (!mount_turns_read_only_late(mount) && !mount_is_proc_or_sysfs(mount) && !mount->remounted)
		return 0;
	int *held = &root->held[index_of(mount, root->plan->mounts)];
	*held = fcntl(tree, F_DUPFD_CLOEXEC, 0);
	return *held < 0 ? fail_errno(err, ERROR_SYSTEM, "cannot keep %s open", mount->destination) : 0;
}

static int copy_symlink(const struct rootfs *root, const struct mount_plan *mount, int source,
			struct error *err)
{
	char text[PATH_MAX] = "";
	char existing[PATH_MAX] = "";
	const char *name = NULL;
	scoped_fd dir = root_make_parent(root->fd, mount->destination, &name);
	if (dir < 0 || readlinkat(source, "", text, sizeof(text) - 1) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot copy the link %s", mount->source);
	if (symlinkat(text, dir, name) == 0)
		return 0;
	int number = errno;
	if (readlinkat(dir, name, existing, sizeof(existing) - 1) > 0 && strcmp(text, existing) == 0)
		return 0;
	errno = number;
	return fail_errno(err, ERROR_SYSTEM, "cannot make the link %s", mount->destination);
}

static int clone_with_flags(const struct mount_plan *mount, int source, uint64_t *kept, struct error *err)
{
	scoped_fd tree = tree_clone(source, mount->recursive);
	if (tree < 0) {
		if (errno == EINVAL && !mount->recursive)
			suggest(err, "in a user namespace, a source with mounts below it needs rbind");
		return fail_errno(err, ERROR_SYSTEM, "cannot bind %s", mount->source);
	}
	return mount_flags_apply(tree, mount, kept, err) < 0 ? -1 : fd_take(&tree);
}

/*
 * In a user namespace, the kernel locks our copy of the source to its flags and to the mounts below it. If
 * the options go against those locks and the runtime is the host's root, it clones the original for us. An
 * idmapped mount whose options name flags always gets the runtime's clone, because runc always replaces the
 * source's flags for such a mount.
 */
static int clone_source(const struct rootfs *root, const struct mount_plan *mount, int source,
			struct error *err)
{
	const struct rootfs_plan *plan = root->plan;
	bool may_ask = plan->runtime_is_host_root && namespaces_has(root->namespaces, CLONE_NEWUSER) &&
		       !path_below(mount->source, plan->path);
	uint64_t kept = 0;
	bool must_ask = may_ask && mount->idmap != REACH_NONE && mount->names_flags;
	if (!must_ask) {
		scoped_fd ours = clone_with_flags(mount, source, &kept, err);
		bool met_locks = ours >= 0 ? kept != 0 : err->number == EINVAL;
		if (!may_ask || !met_locks)
			return ours < 0 || report_kept_flags(root, mount, kept, err) < 0 ? -1
											 : fd_take(&ours);
		*err = (struct error){ 0 };
	}
	scoped_fd tree =
		root->helper.open(root->helper.context,
				  (struct rootfs_request){ NEED_CLONE, index_of(mount, plan->mounts) }, err);
	if (tree < 0)
		return -1;
	if (mount_flags_apply(tree, mount, &kept, err) < 0)
		return -1;
	return report_kept_flags(root, mount, kept, err) < 0 ? -1 : fd_take(&tree);
}

static int mount_bind(struct rootfs *root, const struct mount_plan *mount, struct error *err)
{
	struct rootfs_request request = { NEED_SOURCE, index_of(mount, root->plan->mounts) };
	struct statx st;
	scoped_fd source = rootfs_open_source(root, request, mount->source,
					      mount->source_nofollow ? O_NOFOLLOW : 0, err);
	if (source < 0)
		return -1;
	if (tree_stat(source, &st) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot examine %s", mount->source);
	if (S_ISLNK(st.stx_mode) && mount->copy_symlink)
		return copy_symlink(root, mount, source, err);

	scoped_fd tree = clone_source(root, mount, source, err);
	if (tree < 0 || map_ids(root, tree, mount, err) < 0)
		return -1;

	scoped_target target = { .fd = -1 };
	if (mount_target_open(root, mount, S_ISDIR(st.stx_mode), tree, &target, err) < 0)
		return -1;
	return attach(root, mount, tree, &target, err);
}

/*
 * Only the owner of a network namespace may mount a sysfs for it. A container without one of its own gets the
 * host's /sys instead. err holds the error of the refused mount, which stays if this fails too.
 */
static int bind_host_sysfs(const struct mount_plan *mount, struct error *err)
{
	struct statfs fs;
	scoped_fd sys = open("/sys", O_PATH | O_CLOEXEC);
	if (sys < 0 || fstatfs(sys, &fs) < 0 || fs.f_type != SYSFS_MAGIC)
		return -1;
	int tree = tree_clone_private(sys, true, mount_restrictions(mount));
	if (tree >= 0)
		*err = (struct error){ 0 };
	return tree;
}

/*
 * Adds the code and the remedy for a proc, sysfs or mqueue that the kernel has refused with EPERM. Returns
 * -1.
 */
static int explain_refusal(const struct mount_plan *mount, struct error *err)
{
	err->code = is_type(mount, "proc") ? ERROR_PROC_REFUSED : ERROR_HOST;
	if (is_type(mount, "mqueue"))
		suggest(err, "in a user namespace this needs a new ipc namespace");
	else
		suggest(err,
			"in a user namespace this needs a new %s namespace, and a host on which nothing is mounted over its files",
			is_type(mount, "proc") ? "pid" : "network");
	return -1;
}

static int create_filesystem(const struct rootfs *root, const struct mount_plan *mount,
			     const struct mount_target *target, uint64_t flags, struct error *err)
{
	struct filesystem fs = { mount->type, mount->source, mount->parameters, .flags = flags };
	bool tmpfs = is_type(mount, "tmpfs");
	bool of_kernel = is_type(mount, "proc") || is_type(mount, "sysfs") || is_type(mount, "mqueue");

	/* A tmpfs takes the mode of the folder that it covers, unless its own options give one. */
	char mode[8];
	snprintf(mode, sizeof(mode), "%o", target->st.stx_mode & ALLPERMS);
	if (tmpfs && target->existed)
		fs.extra[0] = (struct oci_pair){ "mode", mode };
	/* proc, sysfs and mqueue may share their superblock with the host, so it gets no ro and no label. */
	if (flags & MOUNT_ATTR_RDONLY && !of_kernel)
		fs.extra[1] = (struct oci_pair){ "ro", NULL };
	if (root->label && !of_kernel && !mount_has_parameter(mount, "context") &&
	    !mount_has_parameter(mount, root->plan->label_option))
		fs.extra[2] = (struct oci_pair){ root->plan->label_option, root->label };

	/*
	 * A device or an overlay's layer may be named relative to the bundle. EACCES is ignored: if the mount
	 * does need the bundle, it fails by itself.
	 */
	if (!tmpfs && !of_kernel && !is_type(mount, "devpts") && chdir(root->plan->bundle) < 0 &&
	    errno != EACCES)
		return fail_errno(err, ERROR_SYSTEM, "cannot enter the bundle");

	int tree = tree_needs_place(&fs) ? tree_create_at(&fs, target->fd, err) : tree_create(&fs, err);
	if (tree >= 0 || err->number != EPERM || !of_kernel)
		return tree;
	if (is_type(mount, "sysfs") && !(root->namespaces->created & CLONE_NEWNET))
		return bind_host_sysfs(mount, err);
	return explain_refusal(mount, err);
}

/*
 * mqueue takes no context option, so it is labelled afterwards. The filesystem belongs to the ipc namespace,
 * so only that of a new namespace is labelled. A user namespace may not label one whose owner it does not
 * map, and that is no failure.
 */
static int label_queues(const struct rootfs *root, const struct mount_plan *mount, int tree,
			struct error *err)
{
	if (!root->label || !is_type(mount, "mqueue") || !(root->namespaces->created & CLONE_NEWIPC))
		return 0;
	scoped_fd top = openat(tree, ".", O_RDONLY | O_CLOEXEC);
	if (top >= 0) {
		if (fsetxattr(top, "security.selinux", root->label, strlen(root->label), 0) == 0)
			return 0;
		if (errno == EROFS || (errno == EPERM && namespaces_has(root->namespaces, CLONE_NEWUSER)))
			return 0;
	}
	return fail_errno(err, ERROR_SYSTEM, "cannot give %s the mount label", mount->destination);
}

static int mount_new(struct rootfs *root, const struct mount_plan *mount, struct error *err)
{
	scoped_target target = { .fd = -1 };
	if (mount_target_open(root, mount, true, -1, &target, err) < 0)
		return -1;

	uint64_t flags = mount->tree.set | (mount->top.set & ~(mount->tree.clear & MOUNT_ATTR__ATIME));
	if (mount_turns_read_only_late(mount))
		flags &= ~(uint64_t)MOUNT_ATTR_RDONLY;
	scoped_fd tree = create_filesystem(root, mount, &target, flags, err);
	if (tree < 0 || label_queues(root, mount, tree, err) < 0)
		return -1;

	if (mount->copy_up && copy_up(target.fd, tree, err) < 0)
		return fail_within(err, "cannot copy up %s", mount->destination);
	if (contents_create(tree, mount, root->desk, err) < 0)
		return -1;
	if (map_ids(root, tree, mount, err) < 0)
		return -1;
	return attach(root, mount, tree, &target, err);
}

static int mount_cgroups(struct rootfs *root, const struct mount_plan *mount, struct error *err)
{
	scoped_target target = { .fd = -1 };
	if (mount_target_open(root, mount, true, -1, &target, err) < 0)
		return -1;
	/*
	 * The mount that we cover may be a peer of the host's /sys/fs/cgroup, brought along by a bound /sys.
	 * Our mount would then propagate to the host, and hide the cgroups that we are about to bind.
	 */
	if (target.st.stx_attributes & STATX_ATTR_MOUNT_ROOT && rootfs_may_reach_host(root->plan) &&
	    tree_set_propagation(target.fd, (struct mount_propagation){ MS_SLAVE, false }) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot part %s from the host", mount->destination);
	scoped_fd tree = mount_cgroup_create(root, mount, err);
	if (tree < 0)
		return -1;
	if (attach(root, mount, tree, &target, err) < 0)
		return -1;
	if (mount_cgroup_populate(root, mount, tree, err) < 0)
		return -1;
	/* A recursive propagation has to reach the mounts that are in the tree now. */
	return set_propagation(root, tree, mount, err);
}

static int mount_remount(const struct rootfs *root, const struct mount_plan *mount, struct error *err)
{
	/* No links are followed here: they would let the image choose which volume is changed. */
	struct statx st;
	int made = mount->subject.set ? root->held[mount->subject.value] : -1;
	scoped_fd tree = made >= 0 ? fcntl(made, F_DUPFD_CLOEXEC, 0)
				   : root_open_literal(root->fd, mount->destination, O_PATH);
	if (tree < 0 || tree_stat(tree, &st) < 0)
		return fail_errno(err, ERROR_PATH_UNUSABLE, "cannot open %s to remount it",
				  mount->destination);
	if (!(st.stx_attributes & STATX_ATTR_MOUNT_ROOT))
		return fail(err, ERROR_PATH_UNUSABLE, "cannot remount %s: nothing is mounted there",
			    mount->destination);

	uint64_t kept = 0;
	if (mount->parameters.count && tree_reconfigure(tree, &mount->parameters, err) < 0)
		return -1;
	if (mount_flags_apply(tree, mount, &kept, err) < 0)
		return -1;
	if (report_kept_flags(root, mount, kept, err) < 0)
		return -1;
	return set_propagation(root, tree, mount, err);
}

static int apply_by_kind(struct rootfs *root, const struct mount_plan *mount, struct error *err)
{
	switch (mount->kind) {
	case MOUNT_BIND:
		return mount_bind(root, mount, err);
	case MOUNT_CGROUP:
		return mount_cgroups(root, mount, err);
	case MOUNT_REMOUNT:
		return mount_remount(root, mount, err);
	case MOUNT_NEW:
		break;
	}
	return mount_new(root, mount, err);
}

int mount_apply(struct rootfs *root, const struct mount_plan *mount, struct error *err)
{
	root->held[index_of(mount, root->plan->mounts)] = -1;
	return apply_by_kind(root, mount, err) < 0 ? fail_within_field(err, mount->field) : 0;
}
