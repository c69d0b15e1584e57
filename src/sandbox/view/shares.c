#include "sandbox/view/shares.h"

#include <string.h>
#include <sys/stat.h>

#include "libocispec/list.h"
#include "sandbox/view/aliases.h"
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
	else if (*source == '$')
		suggest(builder->err, "a variable is expanded only in a policy's roTry, rwTry and denyTry");
	return fail_errno_value(builder->err, ERROR_PATH_UNUSABLE, value, "cannot find \"%s\"", source);
}

/* The ids that root's command needs in order to use a source, if root's own will not do. */
static struct view_owner choose_owner(const struct stat *st, bool writable)
{
	mode_t needed = writable ? S_IWOTH : S_IROTH;
	mode_t granted = st->st_gid == 0 ? st->st_mode >> 3 : st->st_mode;
	if (S_ISDIR(st->st_mode) || (!writable && st->st_mode & S_IXUSR))
		needed |= S_IXOTH;
	if (st->st_uid == 0 || (granted & needed) == needed)
		return (struct view_owner){ 0 };
	return (struct view_owner){ st->st_uid, st->st_gid };
}

/* Of two shares with one destination, returns the one that stays. Returns null if they are refused. */
static const struct view_bind *choose_share(const struct view_builder *builder, const struct view_bind *a,
					    const struct view_bind *b)
{
	/* The values of one option lie in one array, in the order in which they were given. */
	if (strcmp(a->given->key, b->given->key) == 0)
		return a->given > b->given ? a : b;
	if (a->writable == b->writable && strcmp(a->source, b->source) == 0 &&
	    a->given->origin == b->given->origin)
		return a;
	const struct view_bind *strict = a->writable ? b : a;
	const struct view_bind *other = a->writable ? a : b;
	const struct sandbox_value *winner =
		builder_choose(builder, strict->given, other->given, a->destination);
	if (!winner)
		return NULL;
	return winner == a->given ? a : b;
}

static int place_bind(const struct view_builder *builder, struct view *view, const struct view_bind *bind)
{
	const struct view_bind *rival = view_bind_holding(view, bind->destination);
	if (rival && rival->given && strcmp(rival->destination, bind->destination) == 0)
		bind = bind->given ? choose_share(builder, rival, bind) : rival;
	if (!bind)
		return -1;
	view_add_bind(builder->arena, view, *bind);
	return 0;
}

struct share_option {
	struct sandbox_values values;
	bool writable;
	bool skips_absent;
};

static int refuse_root(const struct view_builder *builder, const struct sandbox_value *value,
		       const char *source)
{
	suggest(builder->err, "use --rootfs, or give a destination: %s %s:/host",
		sandbox_option_find(value->key)->flag, source);
	return fail_value(builder->err, ERROR_UNSAFE, value, "cannot replace the sandbox's root");
}

static int refuse_device(const struct view_builder *builder, const struct sandbox_value *value,
			 const char *source)
{
	suggest(builder->err, "give it to --device; or use --deny to make a file look empty");
	return fail_value(builder->err, ERROR_PATH_UNUSABLE, value,
			  "\"%s\" is a device, which cannot be opened in a share", source);
}

static int add_share(struct view_builder *builder, const struct share_option *option,
		     const struct sandbox_value *value)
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
	if (option->skips_absent && builder_is_absent(written, source.error))
		return 0;
	if (!location_exists(&source) || stat(source.path, &st) < 0)
		return refuse_missing_source(builder, value, written);
	const char *destination = builder_spell_given(builder, value, colon ? colon + 1 : written);
	if (!destination)
		return refuse_missing_source(builder, value, written);
	if (strcmp(destination, "/") == 0)
		return refuse_root(builder, value, written);
	if (S_ISCHR(st.st_mode) || S_ISBLK(st.st_mode))
		return refuse_device(builder, value, written);

	if (!option->writable && value->origin->only_guards) {
		list_add(builder->arena, &builder->guards, { source.path, value, GUARD_READ_ONLY });
		return 0;
	}

	struct view_bind bind = {
		.source = source.path,
		.destination = destination,
		.writable = option->writable,
		.as_caller = option->writable || !is_open_to_all(st.st_mode),
		.owner = choose_owner(&st, option->writable),
		.given = value,
		.links = source.links,
	};
	return place_bind(builder, builder->view, &bind);
}

int view_add_shares(struct view_builder *builder)
{
	const struct sandbox_choices *choices = builder->request->choices;
	const struct share_option options[] = {
		{ choices->rw, .writable = true },
		{ choices->rw_try, .writable = true, .skips_absent = true },
		{ choices->ro },
		{ choices->ro_try, .skips_absent = true },
	};
	for (size_t i = 0; i < COUNT(options); i++)
		for_each(value, options[i].values)
			if (add_share(builder, &options[i], value) < 0)
				return -1;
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

static int check_sources(struct view_builder *builder)
{
	for_each(bind, builder->view->binds)
		if (view_add_link_aliases(builder, bind->given, &bind->links) < 0)
			return -1;
	for_each(bind, builder->view->binds)
		if (bind->given && check_source(builder, bind) < 0)
			return -1;
	return 0;
}

/* Finds where a share would be mounted if only the earlier binds were there. */
static int find_mount_point(struct view_builder *builder, const struct view *earlier,
			    const struct view_bind *share, const char **mount_point)
{
	struct location place = locate_in_view(builder->arena, earlier, share->destination);
	if (view_add_link_aliases(builder, share->given, &place.links) < 0)
		return -1;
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
		if (place_bind(builder, &next, &placed) < 0)
			return -1;
	}

	/* As in add_default, a default gives way to a share that now holds it. */
	*builder->view = (struct view){ .masks = builder->view->masks };
	for_each(bind, next.binds)
		if (bind->given || !view_bind_holding(builder->view, bind->destination))
			view_add_bind(builder->arena, builder->view, *bind);
	return 0;
}

static void list_guards(struct view_builder *builder)
{
	for_each(bind, builder->view->binds)
		if (bind->given && !bind->writable)
			list_add(builder->arena, &builder->guards,
				 { bind->source, bind->given, GUARD_READ_ONLY });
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
		if (!moved) {
			list_guards(builder);
			return 0;
		}
	}
	errno = ELOOP;
	return fail_errno_value(builder->err, ERROR_PATH_UNUSABLE, moved->given, "cannot find \"%s\"",
				moved->destination);
}
