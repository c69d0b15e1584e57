#include "sandbox/view/covers.h"

#include <string.h>

#include "libocispec/list.h"
#include "sys/text/path.h"
#include "sys/text/path_set.h"

/* Whether the caller asked for this bind, and no mask lies on the bind itself. */
static bool shows_through(const struct view *view, const struct view_bind *bind)
{
	return bind->given && !path_set_has(view->masks, bind->destination);
}

/* Whether a path lies in the hidden folder, and in none of the shares that show inside that. */
static bool is_hidden_by(const struct view *view, const char *path, const char *folder)
{
	if (!path_below(path, folder))
		return false;
	for_each(bind, view->binds)
		if (path_below(path, bind->destination) && path_below(bind->destination, folder) &&
		    shows_through(view, bind))
			return false;
	return true;
}

static bool is_needless(const struct view *view, const char *mask)
{
	/* A share that shows inside this one shows inside those around it too. */
	const char *around = path_set_holding(view->masks, mask, path_folder_length(mask, strlen(mask)));
	return around && is_hidden_by(view, mask, around);
}

static const struct view_bind *find_share_inside(const struct view *view, const char *folder)
{
	for_each(bind, view->binds)
		if (path_below(bind->destination, folder) && shows_through(view, bind))
			return bind;
	return NULL;
}

/* A bind that is mounted after a cover would show, so those that the folder hides are left out. */
static void add_cover(struct view_builder *builder, const struct view *before, const char *folder,
		      const struct view_bind *share)
{
	struct view *view = builder->view;
	struct view kept = { 0 };
	for_each(bind, view->binds)
		if (!is_hidden_by(before, bind->destination, folder))
			list_add(builder->arena, &kept.binds, *bind);
	view_add_bind(builder->arena, &kept,
		      (struct view_bind){ .destination = folder, .given = share->given });
	view->binds = kept.binds;
}

void view_add_covers(struct view_builder *builder)
{
	const struct view before = *builder->view;
	builder->view->masks = (struct oci_strings){ 0 };
	for_each(mask, before.masks) {
		if (is_needless(&before, *mask))
			continue;
		const struct view_bind *share = find_share_inside(&before, *mask);
		if (share)
			add_cover(builder, &before, *mask, share);
		else
			view_add_mask(builder->arena, builder->view, *mask);
	}
}
