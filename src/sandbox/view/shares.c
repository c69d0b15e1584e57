#include "sandbox/view/shares.h"

#include <string.h>
#include <sys/stat.h>

#include "libocispec/list.h"
#include "sys/text/path.h"

enum { MAX_ROUNDS = 8 }; /* of view_settle_shares; links that need more are taken for a loop */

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
int view_add_shares(struct view_builder *builder)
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
int view_settle_shares(struct view_builder *builder)
{
	const struct view_bind *moved = NULL;
	if (check_sources(builder) < 0)
		return -1;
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
