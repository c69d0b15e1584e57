#include "cgroup/layout.h"

#include <string.h>

#include "cgroup/text.h"
#include "sys/number.h"

static const char *without_lone_slash(const char *path)
{
	return strcmp(path, "/") == 0 ? "" : path;
}

struct cgroup_memberships cgroup_layout_memberships(struct oci_arena *arena, const char *text)
{
	struct oci_strings lines = cgroup_text_split(arena, text, "\n");
	struct cgroup_memberships found = { oci_new(arena, struct cgroup_membership, lines.count), 0 };
	for_each(line, lines) {
		const char *first = strchr(*line, ':');
		const char *second = first ? strchr(first + 1, ':') : NULL;
		if (second && second[1] == '/')
			found.items[found.count++] = (struct cgroup_membership){
				.controllers = oci_copy(arena, first + 1, (size_t)(second - first - 1)),
				.path = without_lone_slash(second + 1),
			};
	}
	return found;
}

/* mountinfo writes white space and backslashes as \ooo. */
static const char *unescape(struct oci_arena *arena, const char *text)
{
	char *plain = oci_alloc(arena, strlen(text) + 1, 1);
	for (char *out = plain; *text; out++) {
		bool escaped = *text == '\\' && strspn(text + 1, "01234567") >= 3;
		*out = (char)(escaped ? (text[1] - '0') * 64 + (text[2] - '0') * 8 + (text[3] - '0') : *text);
		text += escaped ? 4 : 1;
	}
	return plain;
}

struct cgroup_mounts cgroup_layout_mounts(struct oci_arena *arena, const char *text)
{
	enum { ID = 0, ROOT = 3, POINT = 4 };
	struct oci_strings lines = cgroup_text_split(arena, text, "\n");
	struct cgroup_mounts found = { oci_new(arena, struct cgroup_mount, lines.count), 0 };
	for_each(line, lines) {
		bool v1 = strstr(*line, " - cgroup ");
		if (!v1 && !strstr(*line, " - cgroup2 "))
			continue;
		struct oci_strings fields = cgroup_text_split(arena, *line, " ");
		uint64_t id = 0;
		if (fields.count > POINT && number_parse(fields.items[ID], UINT64_MAX, &id))
			found.items[found.count++] = (struct cgroup_mount){
				.id = id,
				.root = without_lone_slash(unescape(arena, fields.items[ROOT])),
				.point = unescape(arena, fields.items[POINT]),
				.options = v1 ? fields.items[fields.count - 1] : NULL,
			};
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
