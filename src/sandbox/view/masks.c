#include "sandbox/view/masks.h"

#include <string.h>

#include "container/tmp_root.h"
#include "libocispec/list.h"
#include "sandbox/view/aliases.h"
#include "sys/text/path.h"
#include "sys/text/strings.h"

/* Where a bind shows a path of the host or a part of it, or null. */
static const char *find_part_shown(const struct view_builder *builder, const struct view_bind *bind,
				   const char *host_path)
{
	if (path_below(bind->source, host_path))
		return bind->destination;
	return view_from_host(builder->arena, builder->view, bind, host_path);
}

static const struct sandbox_value *find_any_share(const struct view *view)
{
	for_each(bind, view->binds)
		if (bind->given)
			return bind->given;
	return NULL;
}

/*
 * Hides one of cleat's own files, which no share can uncover. *shown gets those of its paths on the host that
 * a bind would show. Only a sandbox with a share pays for reading the mount table.
 */
static int hide_own_file(struct view_builder *builder, const char *host_path, struct oci_strings *shown)
{
	struct view_guard guard = { host_path, find_any_share(builder->view), GUARD_HIDE };
	struct view_aliases aliases = { &(struct view_alias){ host_path, host_path }, 1 };
	if (guard.given && view_find_aliases(builder, &guard, &aliases) < 0)
		return -1;
	for_each(alias, aliases)
		for_each(bind, builder->view->binds) {
			const char *path = find_part_shown(builder, bind, alias->path);
			if (!path)
				continue;
			view_add_mask(builder->arena, builder->view, path);
			list_add(builder->arena, shown, alias->path);
		}
	return 0;
}

/* Returns 1 if a writable share shows the path of the host under any of its names, 0 if none does, or -1. */
static int is_writable_anywhere(struct view_builder *builder, const char *host_path)
{
	struct view_guard guard = { host_path, find_any_share(builder->view), GUARD_HIDE };
	struct view_aliases aliases;
	if (view_find_aliases(builder, &guard, &aliases) < 0)
		return -1;
	for_each(alias, aliases)
		if (builder_is_writable(builder, alias->path))
			return 1;
	return 0;
}

/* A later cleat that has neither XDG_RUNTIME_DIR nor --root, as under cron, trusts the folder in /tmp. */
static int hide_fallback_state_folder(struct view_builder *builder)
{
	const struct view_request *request = builder->request;
	const struct host *owner = request->fallback_owner;
	if (!owner || !view_has_writable(builder->view))
		return 0;
	const char *tmp = locate_on_host(request->locator, "/tmp").path;
	const char *path = tmp_root_usual(builder->arena, owner);
	int exposed =
		is_writable_anywhere(builder, oci_format(builder->arena, "%s%s", tmp, strrchr(path, '/')));
	if (exposed <= 0)
		return exposed;

	int state = tmp_root_find(builder->arena, request->proc, owner, &path, builder->err);
	/* A spare is made at once, as its name is not known before. */
	if (state < 0 ||
	    (state == TMP_ROOT_TAKEN && tmp_root_make(builder->arena, owner, &path, builder->err) < 0))
		return -1;
	if (state == TMP_ROOT_FREE)
		builder->view->missing_fallback = path;
	return hide_own_file(builder, oci_format(builder->arena, "%s%s", tmp, strrchr(path, '/')),
			     &builder->state_paths);
}

static int hide_own_files(struct view_builder *builder)
{
	const struct view_request *request = builder->request;
	struct oci_strings report_paths = { 0 };
	/* Whoever can write to the state folder chooses cleat's next hooks and seccomp filters. */
	if (hide_own_file(builder, request->state_folder, &builder->state_paths) < 0)
		return -1;
	if (hide_fallback_state_folder(builder) < 0)
		return -1;
	if (request->report && hide_own_file(builder, request->report, &report_paths) < 0)
		return -1;
	builder->view->hides_state_folder = builder->state_paths.count > 0;
	builder->view->hides_files = report_paths.count > 0;
	return 0;
}

static int refuse_missing_denied(const struct view_builder *builder, const struct sandbox_value *value)
{
	if (*value->text == '$')
		suggest(builder->err, "a variable is expanded only in a policy's roTry, rwTry and denyTry");
	else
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

/* A denied path stays hidden even if a later origin shares it, but the caller is told. */
static int overrule(const struct view_builder *builder, const struct view_guard *guard,
		    const struct sandbox_value *share)
{
	const struct sandbox_value *winner = builder_choose(builder, guard->given, share, guard->path);
	if (winner == share)
		log_warning(builder->request->log,
			    "\"%s\" stays hidden, as %s denies it; share a path inside it instead",
			    share->text, guard->given->origin->file);
	return winner ? 0 : -1;
}

/*
 * Whether a share whose source lies in the alias still shows: 1 if so, 0 if not, and -1 if the two are
 * refused. The more specific path wins, unless an earlier command may have chosen it with a link.
 */
static int outranks(const struct view_builder *builder, const struct view_bind *bind,
		    const struct view_guard *guard, const char *original)
{
	if (!bind->given)
		return 0;
	if (strcmp(original, guard->path) == 0)
		return overrule(builder, guard, bind->given);
	return builder_refuse_replaceable(builder, bind->given, bind->links) < 0 ? -1 : 1;
}

/* Hides each bind that lies wholly in the alias, or else notes it as an exception. */
static int hide_binds_inside(struct view_builder *builder, struct view_guard *guard,
			     const struct view_alias *alias)
{
	for_each(bind, builder->view->binds) {
		const char *original = view_alias_original(builder->arena, alias, bind->source);
		if (!original)
			continue;
		int shows = outranks(builder, bind, guard, original);
		if (shows < 0)
			return -1;
		if (shows)
			list_add(builder->arena, &guard->exceptions, original);
		else
			view_add_mask(builder->arena, builder->view, bind->destination);
	}
	return 0;
}

static void hide_in_larger_binds(struct view_builder *builder, const char *host_path)
{
	for_each(bind, builder->view->binds) {
		const char *path = view_from_host(builder->arena, builder->view, bind, host_path);
		if (path && strcmp(path, bind->destination) != 0)
			view_add_mask(builder->arena, builder->view, path);
	}
}

static int deny_host_path(struct view_builder *builder, const struct sandbox_value *value,
			  const char *host_path)
{
	/* The guards of one value are added one after the other. */
	for (size_t i = builder->guards.count; i && builder->guards.items[i - 1].given == value; i--)
		if (strcmp(builder->guards.items[i - 1].path, host_path) == 0)
			return 0;

	struct view_guard guard = { host_path, value, GUARD_HIDE };
	struct view_aliases aliases;
	if (view_find_aliases(builder, &guard, &aliases) < 0)
		return -1;
	for_each(alias, aliases)
		if (hide_binds_inside(builder, &guard, alias) < 0)
			return -1;
	for_each(alias, aliases)
		if (!guard_excepts(&guard, alias->original))
			hide_in_larger_binds(builder, alias->path);
	list_add(builder->arena, &builder->guards, guard);
	return 0;
}

static bool is_shown(const struct view_builder *builder, const struct location *place)
{
	for_each(bind, builder->view->binds)
		if (location_exists(place) && find_part_shown(builder, bind, place->host_path))
			return true;
	return false;
}

/* What a denied path may mean. The first is the path of the sandbox. */
struct readings {
	struct location all[3];
};

/* 0 if one of the readings exists. Otherwise an errno, and one that says "absent" only if all of them do. */
static int find_error(const struct readings *readings)
{
	int error = ENOENT;
	for (size_t i = 0; i < COUNT(readings->all); i++) {
		if (location_exists(&readings->all[i]))
			return 0;
		if (errno != ENOENT && (error == ENOENT || error == ENOTDIR))
			error = errno;
	}
	return error;
}

/*
 * An earlier command may have aimed a replaceable link away from what the caller means to hide, so such a
 * link is refused. But if the sandbox does not show its target, only the link's own name needs protecting.
 */
static int guard_links(struct view_builder *builder, const struct sandbox_value *value,
		       const struct readings *readings)
{
	struct oci_strings links = { 0 };
	bool shows = false;
	for (size_t i = 0; i < COUNT(readings->all); i++) {
		links = strings_join(builder->arena, links, readings->all[i].links);
		shows |= is_shown(builder, &readings->all[i]);
	}
	for_each(link, links)
		list_add(builder->arena, &builder->guards, { *link, value, GUARD_LINK });
	if (!shows)
		return 0;
	if (view_add_link_aliases(builder, value, &links) < 0)
		return -1;
	return builder_refuse_replaceable(builder, value, links);
}

/* The caller may mean a path of the host or one of the sandbox, so every reading of it is hidden. */
static int add_denied(struct view_builder *builder, const struct sandbox_value *value, bool skips_absent)
{
	const char *path = builder_spell_given(builder, value, value->text);
	if (!path)
		return refuse_missing_denied(builder, value);
	struct location inside = locate_in_view(builder->arena, builder->view, path);
	if (strcmp(inside.path, "/") == 0)
		return fail_value(builder->err, ERROR_UNSAFE, value, "cannot hide the sandbox's root");

	const struct readings readings = { {
		inside,
		inside.links.count ? locate_behind_share(builder, path) : inside,
		builder_locate_given(builder, value, value->text),
	} };
	errno = find_error(&readings);
	if (skips_absent && builder_is_absent(value->text, errno))
		return 0;
	if (errno)
		return refuse_missing_denied(builder, value);
	if (guard_links(builder, value, &readings) < 0)
		return -1;

	builder->view->hides_files = true;
	/* The path may be one of the sandbox's own, as in /proc. */
	if (!location_exists(&inside))
		view_add_mask(builder->arena, builder->view, inside.path);
	for (size_t i = 0; i < COUNT(readings.all); i++)
		if (location_exists(&readings.all[i]) &&
		    deny_host_path(builder, value, readings.all[i].host_path) < 0)
			return -1;
	return 0;
}

int view_add_masks(struct view_builder *builder)
{
	const struct view_request *request = builder->request;
	/* This file lists the kernel keys of the caller's user. */
	view_add_mask(builder->arena, builder->view, "/proc/keys");
	if (hide_own_files(builder) < 0)
		return -1;
	for_each(value, request->choices->deny)
		if (add_denied(builder, value, false) < 0)
			return -1;
	for_each(value, request->choices->deny_try)
		if (add_denied(builder, value, true) < 0)
			return -1;
	return 0;
}
