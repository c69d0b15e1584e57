#include "sys/text/path.h"

#include <limits.h>
#include <string.h>

#include "sys/text/names.h"
#include "sys/text/number.h"

/* What rewrite does with a ".." component. */
enum dot_dot { DOT_DOT_KEEP, DOT_DOT_STOP_AT_TOP, DOT_DOT_FAIL_AT_TOP };

static const char *rewrite(struct oci_arena *arena, const char *path, enum dot_dot rule)
{
	char *result = oci_alloc(arena, strlen(path) + 2, 1);
	char *end = result;
	char *rest = oci_copy(arena, path, strlen(path));
	while (rest) {
		const char *name = strsep(&rest, "/");
		if (!*name || strcmp(name, ".") == 0)
			continue;
		if (rule == DOT_DOT_KEEP || strcmp(name, "..") != 0) {
			*end++ = '/';
			end = stpcpy(end, name);
		} else if (end > result) {
			end = memrchr(result, '/', (size_t)(end - result));
			*end = '\0';
		} else if (rule == DOT_DOT_FAIL_AT_TOP) {
			return NULL;
		}
	}
	return end > result ? result : "/";
}

const char *path_tidy(struct oci_arena *arena, const char *path)
{
	return rewrite(arena, path, DOT_DOT_KEEP);
}

const char *path_collapse(struct oci_arena *arena, const char *path)
{
	return rewrite(arena, path, DOT_DOT_STOP_AT_TOP);
}

const char *path_collapse_strictly(struct oci_arena *arena, const char *path)
{
	return rewrite(arena, path, DOT_DOT_FAIL_AT_TOP);
}

const char *path_from(struct oci_arena *arena, const char *base, const char *path)
{
	return path_tidy(arena, *path == '/' ? path : oci_format(arena, "%s/%s", base, path));
}

const char *path_folder(struct oci_arena *arena, const char *path)
{
	size_t length = (size_t)(strrchr(path, '/') - path);
	return length ? oci_copy(arena, path, length) : "/";
}

size_t path_folder_length(const char *path, size_t length)
{
	const char *slash = length > 1 ? memrchr(path, '/', length) : NULL;
	if (!slash)
		return 0;
	return slash == path ? 1 : (size_t)(slash - path);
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
