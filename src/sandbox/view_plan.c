#include "sandbox/view_plan.h"

#include <string.h>
#include <sys/stat.h>

#include "libocispec/list.h"
#include "sandbox/view/system.h"
#include "sys/text/path.h"

enum { MAX_ROUNDS = 8 }; /* of settle_shares; links that need more are taken for a loop */

/* The colon that parts SRC from DEST, or null. It is the last one that an absolute path follows. */
static const char *find_separator(const char *text)
{
	const char *last = NULL;
	for (const char *next = strstr(text, ":/"); next; next = strstr(next + 1, ":/"))
		last = next;
	return last;
}

static bool is_open_to_all(mode_t mode)
{
	mode_t needed = S_ISDIR(mode) || mode & S_IXUSR ? S_IROTH | S_IXOTH : S_IROTH;
	return (mode & needed) == needed;
}

static int refuse_missing_source(const struct view_builder *builder, const struct sandbox_value *value,
				 const char *source)
{
	if (strchr(source, ':'))
		suggest(builder->err, "in SRC:DEST, DEST must be an absolute path");
	else if (*source == '~')
		suggest(builder->err, "write the home folder out: only a shell expands ~");
	return fail_errno_value(builder->err, ERROR_PATH_UNUSABLE, value, "cannot find \"%s\"", source);
}

static int add_share(struct view_builder *builder, const struct sandbox_value *value, bool writable)
{
	const char *text = value->text;
	const char *colon = find_separator(text);
	if (colon && strchr(colon + 1, ':')) {
		suggest(builder->err, "there are no mount options: choose between --ro and --rw");
		return fail_value(builder->err, ERROR_INVALID_VALUE, value,
				  "the destination in \"%s\" may not hold a colon", text);
	}

	const char *written = colon ? oci_copy(builder->arena, text, (size_t)(colon - text)) : text;
	struct location source = builder_locate_given(builder, value, written);
	struct stat st = { 0 };
	if (!location_exists(&source) || (!writable && stat(source.path, &st) < 0))
		return refuse_missing_source(builder, value, written);
	const char *destination = builder_spell_given(builder, value, colon ? colon + 1 : written);
	if (!destination)
		return refuse_missing_source(builder, value, written);
	if (strcmp(destination, "/") == 0) {
		suggest(builder->err, "use --rootfs, or give a destination: %s %s:/host",
			sandbox_option_find(value->key)->flag, written);
		return fail_value(builder->err, ERROR_UNSAFE, value, "cannot replace the sandbox's root");
	}

	struct view_bind bind = {
		.source = source.path,
		.destination = destination,
		.writable = writable,
		.as_caller = writable || !is_open_to_all(st.st_mode),
		.given = value,
		.links = source.links,
	};
	view_add_bind(builder->arena, builder->view, bind);
	return 0;
}

/* For one destination a later origin wins, and within one origin read-only wins over writable. */
static int add_shares(struct view_builder *builder)
{
	const struct sandbox_choices *choices = builder->request->choices;
	for_each(origin, choices->origins) {
		for_each(value, choices->rw)
			if (value->origin == *origin && add_share(builder, value, true) < 0)
				return -1;
		for_each(value, choices->ro)
			if (value->origin == *origin && add_share(builder, value, false) < 0)
				return -1;
	}
	return 0;
}

/* Whether the command could read this path of the host even if no replaceable link led to it. */
static bool is_shared_anyway(const struct view_builder *builder, const char *host_path)
{
	for_each(bind, builder->view->binds)
		if (strcmp(bind->source, host_path) == 0 && !builder_find_replaceable(builder, bind->links))
			return true;
	return builder_is_writable(builder, host_path);
}

/* Whoever chose a link's target must gain nothing by it. A writable share could undo a read-only one. */
static int check_source(const struct view_builder *builder, const struct view_bind *bind)
{
	if (!bind->writable && is_shared_anyway(builder, bind->source))
		return 0;
	return builder_refuse_replaceable(builder, bind->given, bind->links);
}

static int check_sources(const struct view_builder *builder)
{
	for_each(bind, builder->view->binds)
		if (bind->given && check_source(builder, bind) < 0)
			return -1;
	return 0;
}

/* Finds where a share would be mounted if only the earlier binds were there. */
static int find_mount_point(const struct view_builder *builder, const struct view *earlier,
			    const struct view_bind *share, const char **mount_point)
{
	struct location place = locate_in_view(builder->arena, earlier, share->destination);
	if (builder_refuse_replaceable(builder, share->given, place.links) < 0)
		return -1;
	/* An earlier command may have closed a folder in order to hide a link in it. */
	bool may_hide_link =
		place.error == EACCES && place.host_path && builder_is_writable(builder, place.host_path);
	errno = place.error;
	if (may_hide_link || place.error == ELOOP || place.error == ENAMETOOLONG)
		return fail_errno_value(builder->err, ERROR_PATH_UNUSABLE, share->given, "cannot find \"%s\"",
					share->destination);
	if (strcmp(place.path, "/") == 0)
		return fail_value(builder->err, ERROR_UNSAFE, share->given,
				  "cannot replace the sandbox's root");
	*mount_point = place.path;
	return 0;
}

/* Moves each share to where the links in its destination lead. *moved is the last that moves, or null. */
static int move_shares(struct view_builder *builder, const struct view_bind **moved)
{
	struct view next = { 0 };
	*moved = NULL;
	for_each(bind, builder->view->binds) {
		struct view_bind placed = *bind;
		if (bind->given && find_mount_point(builder, &next, bind, &placed.destination) < 0)
			return -1;
		if (strcmp(placed.destination, bind->destination) != 0)
			*moved = bind;
		view_add_bind(builder->arena, &next, placed);
	}

	/* As in add_default, a default gives way to a share that now holds it. */
	*builder->view = (struct view){ 0 };
	for_each(bind, next.binds)
		if (bind->given || !view_bind_holding(builder->view, bind->destination))
			view_add_bind(builder->arena, builder->view, *bind);
	return 0;
}

/*
 * The order of mounting, the masks and the pins all compare destinations as text, so none may hold a link. A
 * share that has moved may lie in another one, whose links the next round finds.
 */
static int settle_shares(struct view_builder *builder)
{
	const struct view_bind *moved = NULL;
	for (int round = 0; round < MAX_ROUNDS; round++) {
		if (move_shares(builder, &moved) < 0)
			return -1;
		if (!moved)
			return 0;
	}
	errno = ELOOP;
	return fail_errno_value(builder->err, ERROR_PATH_UNUSABLE, moved->given, "cannot find \"%s\"",
				moved->destination);
}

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
static int add_denied(struct view_builder *builder, const struct sandbox_value *value)
{
	const char *path = builder_spell_given(builder, value, value->text);
	if (!path)
		return refuse_missing_denied(builder, value);
	if (strcmp(path, "/") == 0)
		return fail_value(builder->err, ERROR_UNSAFE, value, "cannot hide the sandbox's root");
	view_add_mask(builder->arena, builder->view, path);

	struct location inside = locate_in_view(builder->arena, builder->view, path);
	const struct location readings[] = {
		inside,
		inside.links.count ? locate_behind_share(builder, path) : inside,
		builder_locate_given(builder, value, value->text),
	};
	struct oci_strings links = { 0 };
	bool exists = false;
	bool shows = false;
	for (size_t i = 0; i < COUNT(readings); i++) {
		for_each(link, readings[i].links)
			list_add(builder->arena, &links, *link);
		if (!location_exists(&readings[i]))
			continue;
		exists = true;
		if (hide_host_path(builder, readings[i].host_path))
			shows = true;
	}
	if (!exists)
		return refuse_missing_denied(builder, value);
	return check_denied_links(builder, value, links, shows);
}

static int add_masks(struct view_builder *builder)
{
	const struct view_request *request = builder->request;
	/* This file lists the kernel keys of the caller's user. */
	view_add_mask(builder->arena, builder->view, "/proc/keys");
	/* Whoever can write to the state folder chooses cleat's next hooks and seccomp filters. */
	builder->view->hides_state_folder = hide_host_path(builder, request->state_folder);
	if (request->report)
		hide_host_path(builder, request->report);
	for_each(value, request->choices->deny)
		if (add_denied(builder, value) < 0)
			return -1;
	return 0;
}

/* The folders on the way to the state folder count even if they are missing, as the keeper will make them. */
static bool will_be_folder(const struct view_builder *builder, const char *host_path)
{
	struct stat st;
	if (path_below(builder->request->state_folder, host_path))
		return true;
	return lstat(host_path, &st) == 0 && S_ISDIR(st.st_mode);
}

/*
 * Renaming a folder would take the mounts below it along, and free the name on the host for a forgery. A
 * mount point cannot be renamed, so each writable folder on the way becomes one.
 */
static void pin_way_to(struct view_builder *builder, const char *path)
{
	for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		const char *folder = oci_copy(builder->arena, path, (size_t)(slash - path));
		const struct view_bind *bind = view_bind_holding(builder->view, folder);
		if (!bind || !bind->writable || strcmp(bind->destination, folder) == 0)
			continue;
		struct view_bind pin = *bind;
		pin.source = view_to_host(builder->arena, bind, folder);
		pin.destination = folder;
		if (!will_be_folder(builder, pin.source))
			return;
		view_add_bind(builder->arena, builder->view, pin);
	}
}

static void add_pins(struct view_builder *builder)
{
	/* The destinations are listed first, because each pin moves the binds. */
	struct oci_strings mount_points = { 0 };
	for_each(bind, builder->view->binds)
		list_add(builder->arena, &mount_points, bind->destination);
	for_each(path, mount_points)
		pin_way_to(builder, *path);
	for_each(path, builder->view->masks)
		pin_way_to(builder, *path);
}

/* The first place at which a path of the host shows, or null. */
static const char *find_shown(const struct view_builder *builder, const char *host_path)
{
	for_each(bind, builder->view->binds) {
		const char *path = view_from_host(builder->arena, builder->view, bind, host_path);
		if (path)
			return path;
	}
	return NULL;
}

/* Call it while the view holds only the caller's shares: a system folder is no place to start by default. */
static const char *choose_default_cwd(const struct view_builder *builder)
{
	const char *here = builder->view->binds.count ? locator_here(builder->request->locator) : NULL;
	const char *shown = here ? find_shown(builder, here) : NULL;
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
	return path_below(folder.path, "/tmp") || path_below(folder.path, "/dev") ||
	       path_below(folder.path, "/proc");
}

/* An absolute path is the sandbox's. A relative one is the host's, wherever that is shared. */
static int choose_cwd(const struct view_builder *builder, const struct sandbox_value *value, const char **cwd)
{
	bool is_absolute = *value->text == '/';
	*cwd = builder_spell_given(builder, value, value->text);
	if (is_absolute && has_folder(builder, *cwd))
		return 0;

	struct location outside = builder_locate_given(builder, value, value->text);
	const char *shown = location_exists(&outside) ? find_shown(builder, outside.path) : NULL;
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

int view_plan(const struct view_request *request, struct view *view, const char **cwd, struct error *err)
{
	struct view_builder builder = { request->locator->arena, request, view, err };
	const struct sandbox_values *given_cwd = &request->choices->cwd;
	*view = (struct view){ 0 };

	if (add_shares(&builder) < 0)
		return -1;
	if (!given_cwd->count)
		*cwd = choose_default_cwd(&builder);
	if (view_add_system(&builder) < 0)
		return -1;
	if (check_sources(&builder) < 0)
		return -1;
	if (settle_shares(&builder) < 0)
		return -1;
	if (add_masks(&builder) < 0)
		return -1;
	add_pins(&builder);
	return given_cwd->count ? choose_cwd(&builder, list_last(given_cwd), cwd) : 0;
}
