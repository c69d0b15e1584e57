/* Finds the bind sources that lie in the root, under whatever name the host gives it. */
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "policy/rootfs.h"
#include "sys/path.h"

enum { MAX_LINKS = 40 };

/*
 * Follows path through the host's links, up to root. Returns the rest from there on, or null if it never gets
 * there. A path that leads nowhere is left for the mount to report.
 */
static const char *rest_in_root(struct oci_arena *arena, const char *path, const struct stat *root,
				bool follow_last)
{
	int links = 0;
	for (size_t at = 0; path[at] && links <= MAX_LINKS;) {
		size_t end = at + 1 + strcspn(path + at + 1, "/");
		const char *prefix = oci_copy(arena, path, end);
		struct stat st;
		if (lstat(prefix, &st) < 0)
			return NULL;
		if (st.st_dev == root->st_dev && st.st_ino == root->st_ino)
			return path + end;
		if (!S_ISLNK(st.st_mode) || (!path[end] && !follow_last)) {
			at = end;
			continue;
		}
		char target[PATH_MAX] = "";
		/* The text of a link in /proc is not where it leads. */
		if (path_below(prefix, "/proc") || readlink(prefix, target, sizeof(target) - 1) < 0)
			return NULL;
		path = path_from(arena, oci_copy(arena, path, at),
				 oci_format(arena, "%s%s", target, path + end));
		at = 0;
		links++;
	}
	return NULL;
}

void rootfs_find_sources(struct oci_arena *arena, struct rootfs_plan *plan)
{
	struct stat root = { 0 };
	for_each(mount, plan->mounts) {
		if (mount->kind != MOUNT_BIND || path_below(mount->source, plan->path))
			continue;
		if (!root.st_mode && stat(plan->path, &root) < 0)
			return;
		const char *rest = rest_in_root(arena, mount->source, &root, !mount->copy_symlink);
		if (rest)
			mount->source = oci_format(arena, "%s%s", plan->path, rest);
	}
}
