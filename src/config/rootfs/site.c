#include "config/rootfs/site.h"

#include <fcntl.h>
#include <sched.h>
#include <string.h>

#include "config/mount/tree.h"
#include "sys/fd.h"
#include "sys/root.h"
#include "sys/text/path.h"

/*
 * The image's links decide where a source inside the root leads. They must not lead into another mount, or to
 * the top of the root, which has all mounts below it. Either could give a second view of /proc, without its
 * masks. Both fail with EXDEV.
 */
static int open_inside(const struct rootfs *root, const char *path, int flags)
{
	int literal = root_open_literal(root->fd, path, O_PATH | flags);
	if (literal >= 0 || errno != ELOOP)
		return literal;
	struct statx st;
	scoped_fd fd = root_open_unmounted(root->fd, path, O_PATH | flags);
	if (fd < 0 || tree_stat(fd, &st) < 0)
		return -1;
	errno = EXDEV;
	return tree_same_place(&st, &root->place) ? -1 : fd_take(&fd);
}

int rootfs_open_source(const struct rootfs *root, struct rootfs_request request, const char *path, int flags,
		       struct error *err)
{
	const char *inside = root->fd < 0 || strcmp(root->plan->path, "/") == 0
				     ? NULL
				     : path_below(path, root->plan->path);
	int fd = inside ? open_inside(root, inside, flags) : open(path, O_PATH | O_CLOEXEC | flags);
	if (fd < 0 && errno == EXDEV)
		return fail(err, ERROR_UNSAFE, "a link in the image leads %s into another mount", path);
	if (fd >= 0)
		return fd;
	if (errno == EACCES && !inside && namespaces_has(root->namespaces, CLONE_NEWUSER))
		return root->helper.open(root->helper.context, request, err);
	return fail_errno(err, ERROR_PATH_UNUSABLE, "cannot open %s", path);
}

static int adopt_as_root(struct rootfs *root, int tree)
{
	if (dup3(tree, root->fd, O_CLOEXEC) < 0)
		return -1;
	if (tree_stat(root->fd, &root->place) < 0)
		return -1;
	return tree_stop_sending(root->fd);
}

int rootfs_attach(struct rootfs *root, int tree, int target, const struct statx *place, const char *path,
		  struct error *err)
{
	/*
	 * After a mount on the root itself, root->fd would still name the covered root, and all later mounts
	 * would be hidden. So the new mount has to take its place.
	 */
	bool covers_root = tree_same_place(place, &root->place);
	if (covers_root && strcmp(path, "/") != 0)
		return fail(err, ERROR_UNSAFE, "%s leads to the container's root", path);
	if (tree_attach(tree, target) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot mount on %s", path);
	if (covers_root && adopt_as_root(root, tree) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot take over the new root");
	return 0;
}
