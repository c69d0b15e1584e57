#include "cgroup/systemd/scope.h"

#include <string.h>

#include "cgroup/fs/text.h"

#define UNIT_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-\\"
enum { LONGEST_UNIT = 255 };

static bool ends_with(const char *text, const char *end)
{
	return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

const char *systemd_folder_name(struct oci_arena *arena, const char *unit)
{
	static const char reserved[] = "cgroup cpu cpuacct cpuset io blkio memory devices pids";
	bool clashes = *unit == '_' || *unit == '.' || cgroup_text_has(reserved, unit, strcspn(unit, "."));
	return clashes ? oci_format(arena, "_%s", unit) : unit;
}

const char *systemd_slice_path(struct oci_arena *arena, const char *slice)
{
	if (strcmp(slice, "-.slice") == 0)
		return "";
	if (!ends_with(slice, ".slice") || strlen(slice) > LONGEST_UNIT || slice[strspn(slice, UNIT_LETTERS)])
		return NULL;
	size_t length = strlen(slice) - strlen(".slice");
	const char *path = "";
	for (size_t end = 0; end <= length; end++) {
		if (end < length && slice[end] != '-')
			continue;
		if (end == 0 || slice[end - 1] == '-')
			return NULL;
		const char *unit = oci_format(arena, "%.*s.slice", (int)end, slice);
		path = oci_format(arena, "%s/%s", path, systemd_folder_name(arena, unit));
	}
	return path;
}

/* Escapes name as systemd-escape does. A container's id may have a plus sign, and a unit's name may not. */
static const char *escape(struct oci_arena *arena, const char *name)
{
	char *escaped = oci_alloc(arena, strlen(name) + 1, strlen("\\xff"));
	for (char *end = escaped; *name; name++) {
		if (strchr(UNIT_LETTERS, *name))
			*end++ = *name;
		else
			end = stpcpy(end, oci_format(arena, "\\x%02x", (unsigned char)*name));
	}
	return escaped;
}

int systemd_scope_name(struct oci_arena *arena, const char *cgroups_path, struct systemd_scope *scope,
		       struct error *err)
{
	char *rest = oci_copy(arena, cgroups_path, strlen(cgroups_path));
	const char *slice = strsep(&rest, ":");
	const char *prefix = strsep(&rest, ":");
	const char *name = strsep(&rest, ":");
	if (!name || (!*name && !*prefix) || rest) {
		suggest(err, "write it like system.slice:cleat:NAME, or leave out --systemd-cgroup");
		return fail_at(err, ERROR_INVALID_VALUE, "linux.cgroupsPath",
			       "systemd needs the form slice:prefix:name, not \"%s\"", cgroups_path);
	}
	if (*slice && !systemd_slice_path(arena, slice))
		return fail_at(err, ERROR_INVALID_VALUE, "linux.cgroupsPath",
			       "\"%s\" is not a slice name such as machine.slice", slice);

	scope->slice = *slice ? slice : NULL;
	scope->unit = escape(arena, oci_format(arena, "%s%s%s.scope", prefix, *prefix ? "-" : "", name));
	if (strlen(scope->unit) > LONGEST_UNIT)
		return fail_at(err, ERROR_INVALID_VALUE, "linux.cgroupsPath",
			       "the unit's name would be longer than %d bytes", LONGEST_UNIT);
	return 0;
}
