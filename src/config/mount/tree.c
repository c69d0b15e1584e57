#include "config/mount/tree.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mount.h>

#include "sys/fd.h"
#include "sys/root.h"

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

static bool is_our_root(int tree)
{
	struct statx st;
	struct statx root;
	scoped_fd top = open("/", O_PATH | O_CLOEXEC);
	return top >= 0 && tree_stat(top, &root) == 0 && tree_stat(tree, &st) == 0 &&
	       tree_same_place(&st, &root);
}

int tree_set_propagation(int tree, struct mount_propagation propagation)
{
	if (tree_change(tree, (struct mount_attr){ .propagation = propagation.type },
			propagation.recursive) == 0)
		return 0;
	/* Before Linux 6.8, mount_setattr refuses a mount that has no parent, as an initramfs on / does. */
	if (errno != EINVAL || !is_our_root(tree))
		return -1;
	return mount(NULL, "/", NULL, propagation.type | (propagation.recursive ? MS_REC : 0), NULL);
}

int tree_stop_sending(int tree)
{
	return tree_set_propagation(tree, (struct mount_propagation){ MS_SLAVE, true });
}

int tree_attach(int tree, int target)
{
	return move_mount(tree, "", target, "", MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH);
}

int tree_detach(int tree)
{
	/* There is no call that unmounts a descriptor. */
	return fchdir(tree) < 0 ? -1 : umount2(".", MNT_DETACH);
}

int tree_find_top(int dir)
{
	scoped_fd fd = fcntl(dir, F_DUPFD_CLOEXEC, 0);
	struct statx st;
	while (fd >= 0 && tree_stat(fd, &st) == 0) {
		if (st.stx_attributes & STATX_ATTR_MOUNT_ROOT)
			return fd_take(&fd);
		struct statx above;
		int parent = openat(fd, "..", O_PATH | O_CLOEXEC);
		fd_drop(&fd);
		fd = parent;
		if (fd >= 0 && tree_stat(fd, &above) == 0 && tree_same_place(&st, &above)) {
			errno = EINVAL; /* a chroot hides the top of the mount */
			break;
		}
	}
	return -1;
}

static int clone_as(int source, bool recursive, struct mount_flags flags, uint64_t propagation)
{
	struct mount_attr attr = { .attr_set = flags.set,
				   .attr_clr = flags.clear,
				   .propagation = propagation };
	scoped_fd tree = tree_clone(source, recursive);
	return tree < 0 || tree_change(tree, attr, recursive) < 0 ? -1 : fd_take(&tree);
}

int tree_clone_private(int source, bool recursive, struct mount_flags flags)
{
	return clone_as(source, recursive, flags, MS_PRIVATE);
}

int tree_clone_slave(int source, bool recursive, struct mount_flags flags)
{
	return clone_as(source, recursive, flags, MS_SLAVE);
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
	while (*line != 'e') {
		memset(line, 0, sizeof(line));
		if (read(context, line, sizeof(line) - 1) <= 0)
			break;
	}
	line[strcspn(line, "\n")] = '\0';
	errno = number;
	enum error_code code = errno == EINVAL ? ERROR_INVALID_VALUE : ERROR_SYSTEM;
	if (*line == 'e')
		return fail_errno(err, code, "%s %s (%s)", action, subject, line + 2);
	return fail_errno(err, code, "%s %s", action, subject);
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

/* fsconfig takes no long text. Before Linux 6.5 it also refuses a layer with an escaped comma in its path. */
static bool is_beyond_fsconfig(const char *text)
{
	return text && (strlen(text) > MOUNT_LONGEST_PARAMETER || strstr(text, "\\,"));
}

bool tree_needs_place(const struct filesystem *fs)
{
	for_each(parameter, fs->parameters)
		if (is_beyond_fsconfig(parameter->key) || is_beyond_fsconfig(parameter->value))
			return true;
	return is_beyond_fsconfig(fs->source);
}

static int context_open(const struct filesystem *fs, struct error *err)
{
	scoped_fd context = fsopen(fs->type, FSOPEN_CLOEXEC);
	if (context < 0 && errno == ENODEV) {
		suggest(err, "see /proc/filesystems for the types, or load the module");
		return fail(err, ERROR_HOST, "the kernel has no filesystem type \"%s\"", fs->type);
	}
	if (context < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot create a %s filesystem", fs->type);

	if (tree_needs_place(fs))
		return fd_take(&context);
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
	if (fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
		return context_fail(context, "cannot mount", fs->type, err);
	int tree = fsmount(context, FSMOUNT_CLOEXEC, (unsigned)fs->flags);
	return tree < 0 ? context_fail(context, "cannot mount", fs->type, err) : tree;
}

static const char *join_parameter(struct oci_arena *arena, const char *text, const struct oci_pair *pair)
{
	const char *comma = *text ? "," : "";
	if (!pair->value)
		return oci_format(arena, "%s%s%s", text, comma, pair->key);
	/* A context may hold commas, so it is quoted. Other options would take the quotes as text. */
	const char *quote = strstr(pair->key, "context") ? "\"" : "";
	return oci_format(arena, "%s%s%s=%s%s%s", text, comma, pair->key, quote, pair->value, quote);
}

/*
 * Opens the mount that now covers place, without looking a name up again. With place as the root of the
 * look-up, ".." stays there and then steps onto whatever is mounted on it.
 */
static int open_cover(int place)
{
	struct statx below;
	struct statx above;
	scoped_fd cover = root_open(place, "..", O_PATH);
	if (cover < 0 || tree_stat(place, &below) < 0 || tree_stat(cover, &above) < 0)
		return -1;
	errno = ENOENT;
	return tree_same_place(&below, &above) ? -1 : fd_take(&cover);
}

int tree_create_at(const struct filesystem *fs, int place, struct error *err)
{
	scoped_arena arena = { 0 };
	const char *text = "";
	for (size_t i = 0; i < COUNT(fs->extra); i++)
		if (fs->extra[i].key)
			text = join_parameter(&arena, text, &fs->extra[i]);
	size_t page = (size_t)getpagesize();
	for (size_t i = 0; i < fs->parameters.count && strlen(text) < page; i++)
		text = join_parameter(&arena, text, &fs->parameters.items[i]);
	if (strlen(text) >= page) /* the kernel would cut them short without a word */
		return fail(err, ERROR_INVALID_VALUE, "the options are longer than %zu bytes", page - 1);
	if (tree_check(fs, err) < 0)
		return -1;
	if (mount(fs->source ? fs->source : fs->type, oci_format(&arena, "/proc/self/fd/%d", place), fs->type,
		  0, text) < 0)
		return fail_errno(err, errno == EINVAL ? ERROR_INVALID_VALUE : ERROR_SYSTEM,
				  "cannot mount %s", fs->type);

	scoped_fd mounted = open_cover(place);
	struct mount_flags flags = { fs->flags, MOUNT_ATTR__ATIME };
	scoped_fd tree = mounted < 0 ? -1 : tree_clone_private(mounted, false, flags);
	if (tree < 0 || tree_detach(mounted) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot take over the new %s", fs->type);
	return fd_take(&tree);
}

int tree_reconfigure(int tree, const struct oci_map *parameters, struct error *err)
{
	scoped_fd context = fspick(tree, "", FSPICK_CLOEXEC | FSPICK_EMPTY_PATH);
	if (context < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot reconfigure the filesystem");
	if (context_set_all(context, parameters, err) < 0)
		return -1;
	if (fsconfig(context, FSCONFIG_CMD_RECONFIGURE, NULL, NULL, 0) < 0)
		return context_fail(context, "cannot reconfigure", "the filesystem", err);
	return 0;
}
