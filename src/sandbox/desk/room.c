#include "sandbox/desk/room.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libocispec/list.h"
#include "libocispec/unicode.h"
#include "protocol/desk.h"
#include "sys/text/path.h"

#define RUN "/run"

static const struct view_bind *find_bind(const struct view *view, const char *destination)
{
	const struct view_bind *bind = view_bind_holding(view, destination);
	return bind && strcmp(bind->destination, destination) == 0 ? bind : NULL;
}

/* A mask would hide the doctor too. So it goes, along with all that it was to hide. */
static void leave_out_if_masked(struct oci_arena *arena, struct view *view, const char *folder)
{
	if (!view_is_masked(view, folder))
		return;
	const struct view before = *view;
	view->binds.count = view->masks.count = 0;
	for_each(bind, before.binds)
		if (!path_below(bind->destination, folder))
			list_add(arena, &view->binds, *bind);
	for_each(mask, before.masks)
		if (!path_below(*mask, folder))
			list_add(arena, &view->masks, *mask);
}

static bool is_folder(const char *path)
{
	struct stat st;
	return lstat(path, &st) == 0 && S_ISDIR(st.st_mode);
}

/* As for a share inside a share, a mount point that is missing is made if it can be. */
static bool has_mount_point(struct oci_arena *arena, const struct view_bind *run)
{
	const char *path = view_to_host(arena, run, DESK_FOLDER);
	struct stat st;
	if (!is_folder(run->source))
		return false;
	if (lstat(path, &st) == 0)
		return S_ISDIR(st.st_mode);
	return run->writable && access(run->source, W_OK) == 0;
}

static void remove_bind(struct view *view, const struct view_bind *bind)
{
	size_t at = index_of(bind, view->binds);
	memmove(view->binds.items + at, bind + 1, (--view->binds.count - at) * sizeof(*bind));
}

/* A config is JSON, and so cannot name an entry that is not UTF-8. */
static void add_entry(struct oci_arena *arena, struct view *view, const struct view_bind *run,
		      const char *name)
{
	struct view_bind entry = *run;
	entry.source = path_from(arena, run->source, name);
	entry.destination = path_from(arena, RUN, name);
	entry.keeps_link = true;
	if (path_is_name(name) && oci_unicode_valid(name, strlen(name)) &&
	    !find_bind(view, entry.destination) && !view_is_masked(view, entry.destination))
		view_add_bind(arena, view, entry);
}

/* Each entry gets a bind of its own, as those of a rootfs do. An image's /run that is a link is left out. */
static int split(struct oci_arena *arena, struct view *view, const struct view_bind *whole, struct error *err)
{
	const struct view_bind run = *whole;
	remove_bind(view, whole);
	if (!run.given && !is_folder(run.source))
		return 0;
	struct dirent **entries = NULL;
	int count = scandir(run.source, &entries, NULL, alphasort);
	if (count < 0) {
		error_set(err, ERROR_PATH_UNUSABLE, errno, NULL, "cannot list \"%s\" to add the doctor to it",
			  run.source);
		return run.given ? sandbox_blame(run.given, err) : sandbox_blame_quietly("rootfs", err);
	}
	for (int i = 0; i < count; i++) {
		add_entry(arena, view, &run, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	return 0;
}

int desk_make_room(struct oci_arena *arena, struct view *view, struct error *err)
{
	leave_out_if_masked(arena, view, RUN);
	leave_out_if_masked(arena, view, DESK_FOLDER);
	const struct view_bind *rival = find_bind(view, DESK_FOLDER);
	const struct view_bind *run = find_bind(view, RUN);
	/* A folder that is only pinned has the source that the share of /run has for it. */
	if (rival && rival->source && rival->given && (!run || run->given != rival->given)) {
		suggest(err, "share it at another destination, or do without the doctor");
		return fail_value(err, ERROR_CONFLICT, rival->given, DESK_FOLDER " is the doctor's folder");
	}
	if (run && run->source && !has_mount_point(arena, run) && split(arena, view, run, err) < 0)
		return -1;
	view_add_bind(arena, view, (struct view_bind){ .destination = DESK_FOLDER });
	return 0;
}
