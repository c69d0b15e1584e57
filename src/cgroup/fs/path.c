#include "cgroup/fs/path.h"

#include <limits.h>
#include <string.h>

#include "sys/text/strings.h"

/* Leaves room for the mount, the caller's own cgroup and a file's name. */
enum { LONGEST_PATH = PATH_MAX / 2 };

static const char *resolve(struct oci_arena *arena, const char *path, bool stop_at_top, struct error *err)
{
	if (strlen(path) > LONGEST_PATH) {
		error_set(err, ERROR_INVALID_VALUE, 0, NULL, "the path is longer than %d bytes",
			  LONGEST_PATH);
		return NULL;
	}

	char *clean = oci_alloc(arena, strlen(path) + 2, 1);
	char *end = clean;
	struct oci_strings names = strings_split(arena, path, "/");
	for_each(name, names) {
		const char *fault = NULL;
		bool up = strcmp(*name, "..") == 0;
		if (up && end == clean && !stop_at_top)
			fault = "a \"..\" component";
		else if (strchr(*name, '\n'))
			fault = "a line break";
		else if (strlen(*name) > NAME_MAX)
			fault = "a component of more than 255 bytes";
		if (fault) {
			error_set(err, ERROR_INVALID_VALUE, 0, NULL, "\"%s\" has %s", path, fault);
			return NULL;
		}
		if (up) {
			cgroup_path_up(clean);
			end = clean + strlen(clean);
		} else if (strcmp(*name, ".") != 0) {
			end = stpcpy(stpcpy(end, "/"), *name);
		}
	}
	return clean;
}

const char *cgroup_path_clean(struct oci_arena *arena, const char *path, struct error *err)
{
	return resolve(arena, path, false, err);
}

const char *cgroup_path_confine(struct oci_arena *arena, const char *path, struct error *err)
{
	return resolve(arena, path, true, err);
}

void cgroup_path_up(char *path)
{
	char *slash = strrchr(path, '/');
	if (slash)
		*slash = '\0';
}
