#include "sandbox/locate.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "libocispec/list.h"
#include "sys/fd.h"
#include "sys/root.h"
#include "sys/text/path.h"

enum { MAX_LINKS = 40 }; /* as in the kernel */

/* Each step copies the path so far, and a command can make links that take a hundred thousand steps. */
enum { MOST_COPIED_BYTES = 256 << 10 };

const char *locator_here(struct locator *locator)
{
	char here[PATH_MAX];
	if (!locator->knows_here && getcwd(here, sizeof(here)))
		locator->here = oci_copy(locator->arena, here, strlen(here));
	locator->knows_here = true;
	return locator->here;
}

bool location_exists(const struct location *location)
{
	if (!location->error && location->host_path)
		return true;
	errno = location->error ? location->error : ENOENT;
	return false;
}

/* Looks up the last name of at->path, whose folder has no link in it. Returns a link's target, or null. */
static const char *look_up(struct oci_arena *arena, const struct view *view, struct location *at)
{
	const struct view_bind *bind = view_bind_holding(view, at->path);
	at->host_path = bind ? view_to_host(arena, bind, at->path) : NULL;
	if (!at->host_path)
		return NULL;
	if (strcmp(bind->destination, at->path) == 0) {
		at->error = 0; /* the backend makes whatever is missing on the way to a mount point */
		if (!bind->keeps_link && !bind->is_link)
			return NULL;
	}

	char target[PATH_MAX];
	ssize_t length = readlink(at->host_path, target, sizeof(target));
	if (length >= 0)
		return oci_copy(arena, target, (size_t)length);
	if (errno != EINVAL && !at->error) /* EINVAL says that it exists, and is no link */
		at->error = errno;
	return NULL;
}

/* Follows path name by name, from the folder start, which has no link in it. */
static struct location walk(struct oci_arena *arena, const struct view *view, const char *start,
			    const char *path)
{
	struct location at = { .path = start };
	size_t copied = 0;
	for (char *rest = oci_copy(arena, path, strlen(path)); rest;) {
		const char *folder = at.path;
		const char *name = strsep(&rest, "/");
		if (!*name || strcmp(name, ".") == 0)
			continue;
		at.path = path_collapse(arena, oci_format(arena, "%s/%s", folder, name));
		copied += strlen(at.path);
		if (strlen(at.path) >= PATH_MAX || copied > MOST_COPIED_BYTES) {
			at.error = ENAMETOOLONG;
			break;
		}
		const char *target = look_up(arena, view, &at);
		if (!target)
			continue;
		list_add(arena, &at.links, at.host_path);
		if (at.links.count > MAX_LINKS) {
			at.error = ELOOP;
			break;
		}
		at.path = *target == '/' ? "/" : folder;
		rest = oci_format(arena, "%s/%s", target, rest ? rest : "");
	}
	const struct view_bind *bind = view_bind_holding(view, at.path);
	at.host_path = bind ? view_to_host(arena, bind, at.path) : NULL;
	return at;
}

struct location locate_in_view(struct oci_arena *arena, const struct view *view, const char *path)
{
	return walk(arena, view, "/", path);
}

/* The host is a view that shows everything in its own place. */
static struct location walk_host(struct oci_arena *arena, const char *start, const char *path)
{
	struct view_bind everything = { .source = "/", .destination = "/" };
	return walk(arena, &(struct view){ .binds = { &everything, 1 } }, start, path);
}

struct location locate_on_host(struct locator *locator, const char *path)
{
	struct oci_arena *arena = locator->arena;
	const char *start = *path == '/' ? "/" : locator_here(locator);
	if (!*path || !start)
		return (struct location){ .path = "/", .error = ENOENT };
	/* Looking up a single name takes one system call, where opening and closing it would take two. */
	if (!strchr(path + 1, '/'))
		return walk_host(arena, start, path);

	scoped_fd fd = root_open_on_host(path, O_PATH);
	if (fd >= 0) {
		/* The kernel has met no link, so the text of the path says where it leads. */
		path = path_collapse(arena, path_from(arena, start, path));
		return (struct location){ .path = path, .host_path = path };
	}
	int error = errno;
	struct location found = walk_host(arena, start, path);
	if (error != ELOOP)
		found.error = error;
	return found;
}
