/* Finds the bind sources that lie in the root, even where the host's links lead there. */
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "policy/rootfs.h"
#include "policy/tree.h"
#include "sys/path.h"

enum { MAX_LINKS = 40, WANTED = STATX_TYPE | STATX_INO | STATX_MNT_ID };

/*
 * Follows path through the host's links, up to root. Returns the rest from there on, or null if it never gets
 * there. A path that leads nowhere is left for the mount to report.
 */
static const char *rest_in_root(struct oci_arena *arena, const char *path, const struct statx *root,
				bool follow_last)
{
	int links = 0;
	for (size_t at = 0; path[at] && links <= MAX_LINKS;) {
		size_t end = at + 1 + strcspn(path + at + 1, "/");
		const char *prefix = oci_copy(arena, path, end);
		struct statx st;
		if (statx(AT_FDCWD, prefix, AT_SYMLINK_NOFOLLOW, WANTED, &st) < 0)
			return NULL;
		if (tree_same_place(&st, root) && !path_below(path + end, "/.."))
			return path + end;
		if (!S_ISLNK(st.stx_mode) || (!path[end] && !follow_last)) {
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
	struct statx root = { 0 };
	for_each(mount, plan->mounts) {
		if (mount->kind != MOUNT_BIND || path_below(mount->source, plan->path))
			continue;
		if (!root.stx_mode && statx(AT_FDCWD, plan->path, 0, WANTED, &root) < 0)
			return;
		const char *rest = rest_in_root(arena, mount->source, &root, !mount->source_nofollow);
		if (rest)
			mount->source = oci_format(arena, "%s%s", plan->path, rest);
	}
}
