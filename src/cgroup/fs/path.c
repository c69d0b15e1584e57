#include "cgroup/fs/path.h"

#include <limits.h>
#include <string.h>

#include "sys/text/path.h"
#include "sys/text/strings.h"

/* Leaves room for the mount, the caller's own cgroup and a file's name. */
enum { LONGEST_PATH = PATH_MAX / 2 };

static int check_names(struct oci_arena *arena, const char *path, struct error *err)
{
	if (strlen(path) > LONGEST_PATH)
		return fail(err, ERROR_INVALID_VALUE, "the path is longer than %d bytes", LONGEST_PATH);
	struct oci_strings names = strings_split(arena, path, "/");
	for_each(name, names) {
		if (strchr(*name, '\n'))
			return fail(err, ERROR_INVALID_VALUE, "\"%s\" has a line break", path);
		if (strlen(*name) > NAME_MAX)
			return fail(err, ERROR_INVALID_VALUE, "\"%s\" has a component of more than 255 bytes",
				    path);
	}
	return 0;
}

const char *cgroup_path_from_tidy(const char *path)
{
	return strcmp(path, "/") == 0 ? "" : path;
}

const char *cgroup_path_clean(struct oci_arena *arena, const char *path, struct error *err)
{
	if (check_names(arena, path, err) < 0)
		return NULL;
	const char *clean = path_collapse_strictly(arena, path);
	if (!clean) {
		error_set(err, ERROR_INVALID_VALUE, 0, NULL, "\"%s\" has a \"..\" component", path);
		return NULL;
	}
	return cgroup_path_from_tidy(clean);
}

const char *cgroup_path_confine(struct oci_arena *arena, const char *path, struct error *err)
{
	if (check_names(arena, path, err) < 0)
		return NULL;
	return cgroup_path_from_tidy(path_collapse(arena, path));
}

void cgroup_path_up(char *path)
{
	char *slash = strrchr(path, '/');
	if (slash)
		*slash = '\0';
}
