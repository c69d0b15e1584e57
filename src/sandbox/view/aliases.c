#include "sandbox/view/aliases.h"

#include <string.h>
#include <sys/stat.h>

#include "libocispec/list.h"
#include "sys/procfs.h"
#include "sys/text/path.h"

/* If path lies in the folder from, returns the path that has the same place in the folder to. */
static const char *transpose(struct oci_arena *arena, const char *path, const char *from, const char *to)
{
	const char *rest = path_below(path, from);
	return rest ? path_tidy(arena, oci_format(arena, "%s/%s", to, rest)) : NULL;
}

const char *view_alias_original(struct oci_arena *arena, const struct view_alias *alias,
				const char *host_path)
{
	return transpose(arena, host_path, alias->path, alias->original);
}

/*
 * A bind that shows the whole guard needs no alias that lies in the guard. That matters because the mounts in
 * a guarded folder may all be aliases of each other.
 */
static bool touches_a_bind(const struct view *view, const char *guard_path, const char *alias_path)
{
	bool is_in_guard = path_below(alias_path, guard_path) != NULL;
	for_each(bind, view->binds) {
		if (!bind->source || (is_in_guard && path_below(guard_path, bind->source)))
			continue;
		if (path_below(alias_path, bind->source) || path_below(bind->source, alias_path))
			return true;
	}
	return false;
}

/*
 * The mount table also lists mounts that others have covered, so the files themselves are compared. Where a
 * closed folder prevents that, the table is believed, unless the command could not open that folder either.
 * The state folder may not exist yet, and is then judged by the folders above it.
 */
static bool is_same_file(const struct view_builder *builder, struct view_alias alias)
{
	struct stat st;
	struct stat original;
	while (lstat(alias.path, &st) < 0) {
		if (errno != ENOENT)
			return errno == EACCES &&
			       (builder_is_writable(builder, alias.path) || builder_overrides_modes(builder));
		if (lstat(alias.original, &original) == 0)
			return false;
		alias.path = path_collapse(builder->arena, path_from(builder->arena, alias.path, ".."));
		alias.original =
			path_collapse(builder->arena, path_from(builder->arena, alias.original, ".."));
	}
	if (lstat(alias.original, &original) < 0)
		return errno == EACCES;
	return st.st_dev == original.st_dev && st.st_ino == original.st_ino;
}

static void add_alias(const struct view_builder *builder, struct view_alias alias,
		      struct view_aliases *aliases)
{
	const char *guard_path = aliases->items[0].path;
	if (strcmp(alias.path, alias.original) == 0 || !touches_a_bind(builder->view, guard_path, alias.path))
		return;
	for_each(known, *aliases)
		if (strcmp(known->path, alias.path) == 0 && strcmp(known->original, alias.original) == 0)
			return;
	if (is_same_file(builder, alias))
		list_add(builder->arena, aliases, alias);
}

/* Adds the places at which other mounts of mount's filesystem show path, or a part of it. */
static void search_filesystem(const struct view_builder *builder, const struct mount_row *mount,
			      const char *path, struct view_aliases *aliases)
{
	struct oci_arena *arena = builder->arena;
	const char *inner = transpose(arena, path, mount->point, mount->root);
	for_each(other, builder->mounts) {
		if (other == mount || strcmp(other->device, mount->device) != 0)
			continue;
		const char *whole = transpose(arena, inner, other->root, other->point);
		const char *part = transpose(arena, other->root, inner, path);
		if (whole)
			add_alias(builder, (struct view_alias){ whole, path }, aliases);
		else if (part)
			add_alias(builder, (struct view_alias){ other->point, part }, aliases);
	}
}

int view_find_aliases(struct view_builder *builder, const struct view_guard *guard,
		      struct view_aliases *aliases)
{
	if (!builder->mounts.count &&
	    procfs_read_mounts(builder->arena, builder->request->proc, "self", "", &builder->mounts) < 0)
		return fail_errno_value(builder->err, ERROR_SYSTEM, guard->given,
					"cannot read /proc/self/mountinfo");

	*aliases = (struct view_aliases){ 0 };
	list_add(builder->arena, aliases, { guard->path, guard->path });
	for_each(mount, builder->mounts) {
		if (path_below(guard->path, mount->point))
			search_filesystem(builder, mount, guard->path, aliases);
		else if (path_below(mount->point, guard->path))
			search_filesystem(builder, mount, mount->point, aliases);
	}
	return 0;
}

int view_add_link_aliases(struct view_builder *builder, const struct sandbox_value *given,
			  struct oci_strings *links)
{
	struct oci_strings all = { 0 };
	if (!view_has_writable(builder->view))
		return 0;
	for_each(link, *links) {
		struct view_aliases aliases;
		if (view_find_aliases(builder, &(struct view_guard){ *link, given, GUARD_LINK }, &aliases) <
		    0)
			return -1;
		for_each(alias, aliases)
			list_add(builder->arena, &all, alias->path);
	}
	*links = all;
	return 0;
}
