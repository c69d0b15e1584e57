#include "config/rootfs/sources.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "config/mount/tree.h"
#include "sys/text/path.h"

enum { MAX_LINKS = 40, WANTED = STATX_TYPE | STATX_INO | STATX_MNT_ID };

/*
 * Follows path through the host's links until it arrives at root, and returns the rest of it. Returns null if
 * it never arrives. If the path does not exist, the mount will report that.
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
		/*
		 * A magic link in /proc does not lead where its text says, so it cannot be followed by name.
		 */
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

static bool on_same_mount(const char *a, const char *b)
{
	struct statx first;
	struct statx second;
	return statx(AT_FDCWD, a, 0, STATX_MNT_ID, &first) == 0 &&
	       statx(AT_FDCWD, b, 0, STATX_MNT_ID, &second) == 0 && first.stx_mnt_id == second.stx_mnt_id;
}

bool rootfs_cuts_off(const struct rootfs_plan *plan, const char *source)
{
	bool private_top = plan->propagation.type & (MS_PRIVATE | MS_UNBINDABLE);
	return on_same_mount(source, plan->path) || (private_top && on_same_mount(source, "/"));
}

void rootfs_warn_cut_off(const struct rootfs_plan *plan, const struct log *log)
{
	for_each(mount, plan->mounts)
		if (mount->propagation.count && rootfs_mount_reaches_host(plan, mount) &&
		    !path_below(mount->source, plan->path) && on_same_mount(mount->source, plan->path))
			log_warning_at(
				log, mount->field,
				"mounts in %s will not propagate, as its source is on the mount that holds the root; bind %s onto itself first",
				mount->destination, plan->path);
}
