#include "sandbox/view.h"

#include <string.h>

#include "libocispec/list.h"
#include "sys/text/path.h"

void view_add_bind(struct oci_arena *arena, struct view *view, struct view_bind bind)
{
	for_each(other, view->binds)
		if (strcmp(other->destination, bind.destination) == 0) {
			*other = bind;
			return;
		}

	/* Sorting by the length of the destination puts each bind after those that it lies in. */
	size_t at = view->binds.count;
	list_add(arena, &view->binds, bind);
	struct view_bind *binds = view->binds.items;
	for (; at && strlen(binds[at - 1].destination) > strlen(bind.destination); at--)
		binds[at] = binds[at - 1];
	binds[at] = bind;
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
	for_each(mask, view->masks)
		if (path_below(path, *mask))
			return true;
	return false;
}

void view_add_mask(struct oci_arena *arena, struct view *view, const char *path)
{
	for_each(other, view->masks)
		if (strcmp(path, *other) == 0)
			return;
	list_add(arena, &view->masks, path);
}

const struct view_bind *view_bind_holding(const struct view *view, const char *path)
{
	const struct view_bind *innermost = NULL;
	for_each(bind, view->binds)
		if (path_below(path, bind->destination))
			innermost = bind;
	return innermost;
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
