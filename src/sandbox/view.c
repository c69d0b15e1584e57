#include "sandbox/view.h"

#include <string.h>

#include "libocispec/list.h"
#include "sys/text/path.h"
#include "sys/text/path_set.h"

/*
 * Sorting by the length of the destination puts each bind after those that it lies in. Returns whether there
 * is one at the first length bytes of path. *at gets its place either way.
 */
static bool find_bind(const struct view *view, const char *path, size_t length, size_t *at)
{
	*at = 0;
	for (size_t end = view->binds.count; *at < end;) {
		size_t middle = *at + (end - *at) / 2;
		const char *other = view->binds.items[middle].destination;
		size_t other_length = strlen(other);
		int order = other_length == length ? memcmp(other, path, length)
						   : (other_length > length) - (other_length < length);
		if (order == 0) {
			*at = middle;
			return true;
		}
		if (order < 0)
			*at = middle + 1;
		else
			end = middle;
	}
	return false;
}

void view_add_bind(struct oci_arena *arena, struct view *view, struct view_bind bind)
{
	size_t at = 0;
	if (!find_bind(view, bind.destination, strlen(bind.destination), &at)) {
		list_add(arena, &view->binds, bind);
		memmove(view->binds.items + at + 1, view->binds.items + at,
			(view->binds.count - 1 - at) * sizeof(bind));
	}
	view->binds.items[at] = bind;
}

bool view_has_writable(const struct view *view)
{
	for_each(bind, view->binds)
		if (bind->writable)
			return true;
	return false;
}

bool view_is_masked(const struct view *view, const char *path)
{
	return path_set_holding(view->masks, path, strlen(path));
}

void view_add_mask(struct oci_arena *arena, struct view *view, const char *path)
{
	path_set_add(arena, &view->masks, path);
}

const struct view_bind *view_bind_holding(const struct view *view, const char *path)
{
	size_t at = 0;
	for (size_t length = strlen(path); length; length = path_folder_length(path, length))
		if (find_bind(view, path, length, &at))
			return &view->binds.items[at];
	return NULL;
}

const char *view_to_host(struct oci_arena *arena, const struct view_bind *bind, const char *path)
{
	if (!bind->source)
		return NULL;
	return path_tidy(arena,
			 oci_format(arena, "%s/%s", bind->source, path_below(path, bind->destination)));
}

const char *view_from_host(struct oci_arena *arena, const struct view *view, const struct view_bind *bind,
			   const char *host_path)
{
	const char *rest = bind->source ? path_below(host_path, bind->source) : NULL;
	if (!rest)
		return NULL;
	const char *path = path_tidy(arena, oci_format(arena, "%s/%s", bind->destination, rest));
	return view_bind_holding(view, path) == bind ? path : NULL;
}

const char *view_find_shown(struct oci_arena *arena, const struct view *view, const char *host_path)
{
	const char *shown = NULL;
	size_t longest = 0;
	for_each(bind, view->binds) {
		const char *path = view_from_host(arena, view, bind, host_path);
		if (path && strlen(bind->source) > longest) {
			shown = path;
			longest = strlen(bind->source);
		}
	}
	return shown;
}

static bool shows(struct oci_arena *arena, const struct view *view, const char *host_path, bool writable)
{
	for_each(bind, view->binds) {
		const char *path =
			bind->writable || !writable ? view_from_host(arena, view, bind, host_path) : NULL;
		if (path && !view_is_masked(view, path))
			return true;
	}
	return false;
}

bool view_can_read(struct oci_arena *arena, const struct view *view, const char *host_path)
{
	return shows(arena, view, host_path, false);
}

bool view_can_change(struct oci_arena *arena, const struct view *view, const char *host_path)
{
	return shows(arena, view, host_path, true);
}
