#include "sandbox/view/builder.h"

#include <string.h>

#include "sys/text/path.h"

struct location builder_locate_given(const struct view_builder *builder, const struct sandbox_value *value,
				     const char *path)
{
	if (value->origin->folder && *path)
		path = path_from(builder->arena, value->origin->folder, path);
	return locate_on_host(builder->request->locator, path);
}

const char *builder_spell_given(const struct view_builder *builder, const struct sandbox_value *value,
				const char *path)
{
	const char *start = *path == '/' ? "/" : value->origin->folder;
	if (!start)
		start = locator_here(builder->request->locator);
	if (!*path || !start) {
		errno = ENOENT;
		return NULL;
	}
	return path_collapse(builder->arena, path_from(builder->arena, start, path));
}

bool builder_is_writable(const struct view_builder *builder, const char *host_path)
{
	for_each(bind, builder->view->binds)
		if (bind->writable && view_from_host(builder->arena, builder->view, bind, host_path))
			return true;
	return false;
}

const char *builder_find_replaceable(const struct view_builder *builder, struct oci_strings links)
{
	for_each(link, links)
		for_each(bind, builder->view->binds)
			if (bind->writable && path_below(*link, bind->source))
				return *link;
	return NULL;
}

int builder_refuse_replaceable(const struct view_builder *builder, const struct sandbox_value *value,
			       struct oci_strings links)
{
	const char *link = builder_find_replaceable(builder, links);
	if (!link)
		return 0;
	suggest(builder->err, "remove the link; or check where it leads, and name that path instead");
	return fail_value(builder->err, ERROR_UNSAFE, value,
			  "\"%s\" goes through the link %s, which is in a writable share", value->text, link);
}
