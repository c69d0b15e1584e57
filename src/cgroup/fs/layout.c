#include "cgroup/fs/layout.h"

#include <string.h>

#include "cgroup/fs/path.h"
#include "cgroup/fs/text.h"
#include "sys/text/strings.h"

struct cgroup_memberships cgroup_layout_memberships(struct oci_arena *arena, const char *text)
{
	struct oci_strings lines = strings_split(arena, text, "\n");
	struct cgroup_memberships found = { 0 };
	for_each(line, lines) {
		const char *first = strchr(*line, ':');
		const char *second = first ? strchr(first + 1, ':') : NULL;
		if (!second || second[1] != '/')
			continue;
		const char *controllers = oci_copy(arena, first + 1, (size_t)(second - first - 1));
		list_add(arena, &found,
			 { .controllers = controllers, .path = cgroup_path_from_tidy(second + 1) });
	}
	return found;
}

struct cgroup_mounts cgroup_layout_mounts(struct oci_arena *arena, struct mount_table table)
{
	struct cgroup_mounts found = { 0 };
	for_each(row, table) {
		struct cgroup_mount mount = {
			.id = row->id,
			.root = cgroup_path_from_tidy(row->root),
			.point = row->point,
			.options = strcmp(row->type, "cgroup") == 0 ? row->options : NULL,
		};
		list_add(arena, &found, mount);
	}
	return found;
}

bool cgroup_layout_shows(const struct cgroup_mount *mount, const struct cgroup_membership *membership)
{
	const char *controllers = membership->controllers;
	if (!mount->options)
		return !*controllers;
	return *controllers && cgroup_text_has(mount->options, controllers, strcspn(controllers, ","));
}
