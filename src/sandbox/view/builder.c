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

/* A nested user namespace gives it CAP_DAC_OVERRIDE over the files of the one user that is mapped. */
bool builder_overrides_modes(const struct view_builder *builder)
{
	for_each(permit, builder->request->choices->permit)
		if (permit->number == PERMIT_NAMESPACES)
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

/* A "~" that nobody has expanded is a slip, and so is an empty path. Skipping one could drop a protection. */
bool builder_is_absent(const char *written, int error)
{
	return *written && *written != '~' && (error == ENOENT || error == ENOTDIR);
}

const struct sandbox_value *builder_choose(const struct view_builder *builder,
					   const struct sandbox_value *strict,
					   const struct sandbox_value *other, const char *path)
{
	if (strict->origin != other->origin) {
		const struct sandbox_value *later = NULL;
		for_each(origin, builder->request->choices->origins)
			if (*origin == strict->origin || *origin == other->origin)
				later = *origin == strict->origin ? strict : other;
		return later;
	}
	/* A policy file that worked with one release has to work with the next. */
	if (strict->origin->file) {
		log_warning(builder->request->log,
			    "%s and %s both name %s in %s, so %s wins; remove one of them", strict->key,
			    other->key, path, strict->origin->file, strict->key);
		return strict;
	}
	suggest(builder->err, "remove one of them");
	error_set(builder->err, ERROR_CONFLICT, 0, NULL, "%s is also given to %s", path,
		  sandbox_option_find(other->key)->flag);
	sandbox_blame(strict, builder->err);
	return NULL;
}

bool guard_excepts(const struct view_guard *guard, const char *host_path)
{
	for_each(exception, guard->exceptions)
		if (path_below(host_path, *exception))
			return true;
	return false;
}
