#include "policy/tree.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mount.h>

#include "sys/fd.h"

static int tree_change(int tree, struct mount_attr attr, bool recursive)
{
	if (!attr.attr_set && !attr.attr_clr && !attr.propagation)
		return 0;
	return mount_setattr(tree, "", AT_EMPTY_PATH | (recursive ? AT_RECURSIVE : 0), &attr, sizeof(attr));
}

int tree_clone(int source, bool recursive)
{
	return open_tree(source, "",
			 OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH |
				 (recursive ? AT_RECURSIVE : 0));
}

int tree_set_flags(int tree, struct mount_flags flags, bool recursive)
{
	return tree_change(tree, (struct mount_attr){ .attr_set = flags.set, .attr_clr = flags.clear },
			   recursive);
}

int tree_set_propagation(int tree, struct mount_propagation propagation)
{
	return tree_change(tree, (struct mount_attr){ .propagation = propagation.type },
			   propagation.recursive);
}

int tree_stop_sending(int tree)
{
	return tree_set_propagation(tree, (struct mount_propagation){ MS_SLAVE, true });
}

int tree_attach(int tree, int target)
{
	return move_mount(tree, "", target, "", MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH);
}

int tree_clone_private(int source, bool recursive, struct mount_flags flags)
{
	struct mount_attr attr = { .attr_set = flags.set,
				   .attr_clr = flags.clear,
				   .propagation = MS_PRIVATE };
	scoped_fd tree = tree_clone(source, recursive);
	return tree < 0 || tree_change(tree, attr, recursive) < 0 ? -1 : fd_take(&tree);
}

int tree_stat(int fd, struct statx *st)
{
	return statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC,
		     STATX_TYPE | STATX_MODE | STATX_UID | STATX_GID | STATX_INO | STATX_SIZE | STATX_MNT_ID,
		     st);
}

bool tree_same_place(const struct statx *a, const struct statx *b)
{
	/* The device tells btrfs subvolumes apart, whose roots all have one inode number. */
	return a->stx_mnt_id == b->stx_mnt_id && a->stx_ino == b->stx_ino &&
	       a->stx_dev_major == b->stx_dev_major && a->stx_dev_minor == b->stx_dev_minor;
}

/* A filesystem says why it refused in a line such as "e tmpfs: Bad value for 'size'". */
static int context_fail(int context, const char *action, const char *subject, struct error *err)
{
	int number = errno;
	char line[256] = "";
	while (read(context, memset(line, 0, sizeof(line)), sizeof(line) - 1) > 0 && *line != 'e')
		;
	line[strcspn(line, "\n")] = '\0';
	errno = number;
	enum error_kind kind = errno == EINVAL ? ERROR_CONFIG : ERROR_SYSTEM;
	if (*line == 'e')
		return fail_errno_as(err, kind, "%s %s (%s)", action, subject, line + 2);
	return fail_errno_as(err, kind, "%s %s", action, subject);
}

static int context_set(int context, const struct oci_pair *pair, struct error *err)
{
	if (fsconfig(context, pair->value ? FSCONFIG_SET_STRING : FSCONFIG_SET_FLAG, pair->key, pair->value,
		     0) < 0)
		return context_fail(context, "cannot set option", pair->key, err);
	return 0;
}

static int context_set_all(int context, const struct oci_map *parameters, struct error *err)
{
	for_each(parameter, *parameters)
		if (context_set(context, parameter, err) < 0)
			return -1;
	return 0;
}

static int context_open(const struct filesystem *fs, struct error *err)
{
	scoped_fd context = fsopen(fs->type, FSOPEN_CLOEXEC);
	if (context < 0 && errno == ENODEV) {
		suggest(err, "see /proc/filesystems for the types, or load the module");
		return fail(err, ERROR_HOST, "the kernel has no filesystem type \"%s\"", fs->type);
	}
	if (context < 0)
		return fail_errno(err, "cannot create a %s filesystem", fs->type);

	if (context_set(context, &(struct oci_pair){ "source", fs->source ? fs->source : fs->type }, err) < 0)
		return -1;
	for (size_t i = 0; i < COUNT(fs->extra); i++)
		if (fs->extra[i].key && context_set(context, &fs->extra[i], err) < 0)
			return -1;
	return context_set_all(context, &fs->parameters, err) < 0 ? -1 : fd_take(&context);
}

int tree_check(const struct filesystem *fs, struct error *err)
{
	scoped_fd context = context_open(fs, err);
	return context < 0 ? -1 : 0;
}

int tree_create(const struct filesystem *fs, struct error *err)
{
	scoped_fd context = context_open(fs, err);
	if (context < 0)
		return -1;
	int tree = -1;
	if (fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0 ||
	    (tree = fsmount(context, FSMOUNT_CLOEXEC, (unsigned)fs->flags)) < 0)
		return context_fail(context, "cannot mount", fs->type, err);
	return tree;
}

int tree_reconfigure(int tree, const struct oci_map *parameters, struct error *err)
{
	scoped_fd context = fspick(tree, "", FSPICK_CLOEXEC | FSPICK_EMPTY_PATH);
	if (context < 0)
		return fail_errno(err, "cannot reconfigure the filesystem");
	if (context_set_all(context, parameters, err) < 0)
		return -1;
	if (fsconfig(context, FSCONFIG_CMD_RECONFIGURE, NULL, NULL, 0) < 0)
		return context_fail(context, "cannot reconfigure", "the filesystem", err);
	return 0;
}
