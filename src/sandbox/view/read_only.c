#include "sandbox/view/read_only.h"

#include <string.h>

#include "libocispec/list.h"
#include "sandbox/view/aliases.h"
#include "sys/text/path.h"

struct view_bind view_read_only_part(const struct view_bind *share, const struct view_guard *guard,
				     const char *host_path, const char *destination)
{
	return (struct view_bind){
		.source = host_path,
		.destination = destination,
		.is_link = guard->kind == GUARD_LINK,
		.as_caller = guard->kind != GUARD_LINK,
		.owner = share->owner,
		.given = guard->given,
	};
}

/* A share of this very path stays writable: the caller has asked for both, each at its own destination. */
static void protect(struct view_builder *builder, const struct view_guard *guard, const char *host_path)
{
	struct view parts = { 0 };
	for_each(bind, builder->view->binds) {
		if (!bind->writable || strcmp(bind->source, host_path) == 0)
			continue;
		const char *path = view_from_host(builder->arena, builder->view, bind, host_path);
		if (path && !view_is_masked(builder->view, path))
			list_add(builder->arena, &parts.binds,
				 view_read_only_part(bind, guard, host_path, path));
	}
	for_each(part, parts.binds)
		view_add_bind(builder->arena, builder->view, *part);
}

static int spread(struct view_builder *builder, struct view_guard *guard)
{
	struct view_aliases aliases;
	if (view_find_aliases(builder, guard, &aliases) < 0)
		return -1;
	for_each(alias, aliases)
		for_each(bind, builder->view->binds)
			if (bind->writable && path_below(bind->source, alias->path))
				list_add(builder->arena, &guard->exceptions,
					 view_alias_original(builder->arena, alias, bind->source));
	for_each(alias, aliases)
		if (strcmp(alias->original, guard->path) == 0 || !guard_excepts(guard, alias->original))
			protect(builder, guard, alias->path);
	return 0;
}

int view_spread_read_only(struct view_builder *builder)
{
	if (!view_has_writable(builder->view))
		return 0;
	for_each(guard, builder->guards)
		if (guard->kind != GUARD_HIDE && spread(builder, guard) < 0)
			return -1;
	return 0;
}
