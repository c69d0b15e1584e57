#include "sandbox/view/masks.h"

#include <string.h>

#include "libocispec/list.h"
#include "sys/text/path.h"

/* Where a bind shows a path of the host or a part of it, or null. */
static const char *find_part_shown(const struct view_builder *builder, const struct view_bind *bind,
				   const char *host_path)
{
	if (path_below(bind->source, host_path))
		return bind->destination;
	return view_from_host(builder->arena, builder->view, bind, host_path);
}

/* Hides a path of the host wherever it shows. Returns whether it does show. */
static bool hide_host_path(struct view_builder *builder, const char *host_path)
{
	bool shows = false;
	for_each(bind, builder->view->binds) {
		const char *path = find_part_shown(builder, bind, host_path);
		if (!path)
			continue;
		view_add_mask(builder->arena, builder->view, path);
		shows = true;
	}
	return shows;
}

static int refuse_missing_denied(const struct view_builder *builder, const struct sandbox_value *value)
{
	suggest(builder->err, "only what exists can be hidden: check the name, or create it first");
	return fail_errno_value(builder->err, ERROR_PATH_UNUSABLE, value, "cannot find \"%s\"", value->text);
}

/* Where a path of the sandbox leads if the links in its share are followed on the host. */
static struct location locate_behind_share(const struct view_builder *builder, const char *path)
{
	const struct view_bind *bind = view_bind_holding(builder->view, path);
	if (!bind || !bind->given)
		return (struct location){ .path = path, .error = ENOENT };
	return locate_on_host(builder->request->locator, view_to_host(builder->arena, bind, path));
}

/*
 * A command that aims a replaceable link elsewhere would uncover its old target for the next one. If the
 * sandbox does not show the target, nothing can be uncovered, and only the link's own name is unprotected.
 */
static int check_denied_links(const struct view_builder *builder, const struct sandbox_value *value,
			      struct oci_strings links, bool shows)
{
	if (shows)
		return builder_refuse_replaceable(builder, value, links);
	const char *link = builder_find_replaceable(builder, links);
	if (link)
		log_warning(builder->request->log,
			    "the command cannot read \"%s\", but it can replace the link %s; "
			    "deny the link's target to accept that",
			    value->text, link);
	return 0;
}

/* The caller may mean a path of the host or one of the sandbox, so every reading of it is hidden. */
static int add_denied(struct view_builder *builder, const struct sandbox_value *value, bool skips_absent)
{
	const char *path = builder_spell_given(builder, value, value->text);
	if (!path)
		return refuse_missing_denied(builder, value);
	if (strcmp(path, "/") == 0)
		return fail_value(builder->err, ERROR_UNSAFE, value, "cannot hide the sandbox's root");

	struct location inside = locate_in_view(builder->arena, builder->view, path);
	const struct location readings[] = {
		inside,
		inside.links.count ? locate_behind_share(builder, path) : inside,
		builder_locate_given(builder, value, value->text),
	};
	struct oci_strings links = { 0 };
	bool exists = false;
	bool shows = false;
	int error = ENOENT;
	for (size_t i = 0; i < COUNT(readings); i++) {
		for_each(link, readings[i].links)
			list_add(builder->arena, &links, *link);
		if (!location_exists(&readings[i])) {
			if (errno != ENOENT)
				error = errno;
			continue;
		}
		exists = true;
		if (hide_host_path(builder, readings[i].host_path))
			shows = true;
	}
	errno = error;
	if (!exists)
		return skips_absent && builder_is_absent(value->text, error)
			       ? 0
			       : refuse_missing_denied(builder, value);
	view_add_mask(builder->arena, builder->view, path);
	return check_denied_links(builder, value, links, shows);
}

int view_add_masks(struct view_builder *builder)
{
	const struct view_request *request = builder->request;
	/* This file lists the kernel keys of the caller's user. */
	view_add_mask(builder->arena, builder->view, "/proc/keys");
	/* Whoever can write to the state folder chooses cleat's next hooks and seccomp filters. */
	builder->view->hides_state_folder = hide_host_path(builder, request->state_folder);
	if (request->report)
		hide_host_path(builder, request->report);
	for_each(value, request->choices->deny)
		if (add_denied(builder, value, false) < 0)
			return -1;
	for_each(value, request->choices->deny_try)
		if (add_denied(builder, value, true) < 0)
			return -1;
	return 0;
}
