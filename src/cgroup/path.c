#include "cgroup/path.h"

#include <limits.h>
#include <string.h>

#include "cgroup/text.h"

/* Leaves room for the mount, the caller's own cgroup and a file's name. */
enum { LONGEST_PATH = PATH_MAX / 2 };

const char *cgroup_path_clean(struct oci_arena *arena, const char *path, struct error *err)
{
	if (strlen(path) > LONGEST_PATH) {
		error_set(err, ERROR_CONFIG, 0, "the path is longer than %d bytes", LONGEST_PATH);
		return NULL;
	}

	char *clean = oci_alloc(arena, strlen(path) + 2, 1);
	char *end = clean;
	struct oci_strings names = cgroup_text_split(arena, path, "/");
	for_each(name, names) {
		const char *fault = NULL;
		if (strcmp(*name, "..") == 0)
			fault = "a \"..\" component";
		else if (strchr(*name, '\n'))
			fault = "a line break";
		else if (strlen(*name) > NAME_MAX)
			fault = "a component of more than 255 bytes";
		if (fault) {
			error_set(err, ERROR_CONFIG, 0, "\"%s\" has %s", path, fault);
			return NULL;
		}
		if (strcmp(*name, ".") != 0)
			end = stpcpy(stpcpy(end, "/"), *name);
	}
	return clean;
}

void cgroup_path_up(char *path)
{
	char *slash = strrchr(path, '/');
	if (slash)
		*slash = '\0';
}
