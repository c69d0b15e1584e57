#include "sandbox/view/cwd.h"

#include <string.h>

#include "sys/text/path.h"

const char *view_default_cwd(const struct view_builder *builder)
{
	const char *here = builder->view->binds.count ? locator_here(builder->request->locator) : NULL;
	const char *shown = here ? view_find_shown(builder->arena, builder->view, here) : NULL;
	return shown ? shown : "/tmp";
}

/* This is checked because the backend would make a missing folder, and so turn a slip into an empty one. */
static bool has_folder(const struct view_builder *builder, const char *path)
{
	struct location folder = locate_in_view(builder->arena, builder->view, path);
	for_each(bind, builder->view->binds)
		if (path_below(bind->destination, folder.path) && strcmp(bind->destination, folder.path) != 0)
			return true;
	if (folder.host_path)
		return location_exists(&folder);
	return path_below(folder.path, "/tmp") || path_below(folder.path, "/var/tmp") ||
	       path_below(folder.path, "/dev") || path_below(folder.path, "/proc");
}

int view_choose_cwd(const struct view_builder *builder, const struct sandbox_value *value, const char **cwd)
{
	bool is_absolute = *value->text == '/';
	*cwd = builder_spell_given(builder, value, value->text);
	if (is_absolute && has_folder(builder, *cwd))
		return 0;

	struct location outside = builder_locate_given(builder, value, value->text);
	const char *shown = location_exists(&outside)
				    ? view_find_shown(builder->arena, builder->view, outside.path)
				    : NULL;
	if (!is_absolute && *cwd) {
		if (shown && !view_bind_holding(builder->view, *cwd))
			*cwd = shown;
		if (has_folder(builder, *cwd))
			return 0;
	}

	if (shown)
		suggest(builder->err, "it is shared as \"%s\"", shown);
	else if (location_exists(&outside))
		suggest(builder->err, "share it with --ro or --rw");
	else
		suggest(builder->err, "check the name, or create it first");
	return fail_value(builder->err, ERROR_PATH_UNUSABLE, value, "the sandbox has no folder \"%s\"",
			  value->text);
}
