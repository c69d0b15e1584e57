#include "sys/text/path.h"

#include <limits.h>
#include <string.h>

#include "sys/text/names.h"
#include "sys/text/number.h"

const char *path_tidy(struct oci_arena *arena, const char *path)
{
	char *tidy = oci_alloc(arena, strlen(path) + 2, 1);
	char *end = tidy;
	while (*(path += strspn(path, "/"))) {
		size_t length = strcspn(path, "/");
		if (length != 1 || *path != '.') {
			*end++ = '/';
			end = mempcpy(end, path, length);
		}
		path += length;
	}
	*tidy = '/';
	return tidy;
}

const char *path_from(struct oci_arena *arena, const char *base, const char *path)
{
	return path_tidy(arena, *path == '/' ? path : oci_format(arena, "%s/%s", base, path));
}

const char *path_below(const char *path, const char *dir)
{
	size_t length = strcmp(dir, "/") == 0 ? 0 : strlen(dir);
	if (strncmp(path, dir, length) != 0 || (path[length] && path[length] != '/'))
		return NULL;
	return path + length;
}

bool path_is_name(const char *name)
{
	return *name && !strchr(name, '/') && strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
}

int path_descriptor(const char *path)
{
	static const char *const folders[] = { "/dev/fd/", "/proc/self/fd/" };
	for (size_t i = 0; path && i < COUNT(folders); i++) {
		size_t length = strlen(folders[i]);
		uint64_t fd = 0;
		if (strncmp(path, folders[i], length) == 0 && number_parse(path + length, INT_MAX, &fd))
			return (int)fd;
	}
	return -1;
}
