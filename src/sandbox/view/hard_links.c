#include "sandbox/view/hard_links.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "libocispec/list.h"
#include "sandbox/view/read_only.h"
#include "sys/fd.h"
#include "sys/root.h"
#include "sys/text/path.h"

enum {
	MOST_LINKS = 1000, /* for one guard, as each takes a mount */
	HEAD_START = 500,  /* in entries; it keeps a small guard from listing any share */
};

/* A folder, or one name of a file that has several. */
struct entry {
	const char *path;              /* on the host */
	const struct view_bind *share; /* the one in which it was found, or null in the guard */
	dev_t device;                  /* 0 if it is not known */
	uint64_t inode;
	uint64_t mount; /* a bind mount shows a name again, and that must not count as another link */
	uint32_t links;
	int error; /* why it could not be searched */
};
struct entries OCI_LIST(struct entry);

/* The listing of the guard, or that of the shares. */
struct side {
	struct entries folders;
	size_t listed;        /* of the folders */
	size_t work;          /* the entries that have been looked at */
	struct entries files; /* when done: sorted, and only those with a link outside this side */
	struct entries failures;
	bool done;
};

struct search {
	struct view_builder *builder;
	const struct view_guard *guard;
	struct side guarded;
	struct side shared;
};

static int compare_numbers(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

static int compare_files(const void *first, const void *second)
{
	const struct entry *a = first;
	const struct entry *b = second;
	return a->device == b->device ? compare_numbers(a->inode, b->inode)
				      : compare_numbers(a->device, b->device);
}

static int compare_files_and_mounts(const struct entry *a, const struct entry *b)
{
	int order = compare_files(a, b);
	return order ? order : compare_numbers(a->mount, b->mount);
}

static int compare_names(const void *first, const void *second)
{
	const struct entry *a = first;
	const struct entry *b = second;
	int order = compare_files_and_mounts(a, b);
	return order ? order : strcmp(a->path, b->path);
}

/* Sorts the files, and drops those of which every link has been seen. Two shares may show the same name. */
static void drop_complete(struct oci_arena *arena, struct entries *files)
{
	struct entries seen = *files;
	*files = (struct entries){ 0 };
	if (seen.count)
		qsort(seen.items, seen.count, sizeof(*seen.items), compare_names);
	for (size_t first = 0, end = 1; first < seen.count; first = end++) {
		const struct entry *file = &seen.items[first];
		size_t names = 1;
		for (; end < seen.count && compare_files_and_mounts(file, &seen.items[end]) == 0; end++)
			names += strcmp(seen.items[end - 1].path, seen.items[end].path) != 0;
		for (size_t i = first; i < end && names < file->links; i++)
			list_add(arena, files, seen.items[i]);
	}
}

/*
 * A hard link never leaves its filesystem. But a folder of another one may have the right one below it. The
 * mount counts too, because overlayfs can give its folders another device number than its files.
 */
static bool may_hold_link(const struct search *search, const struct entry *folder)
{
	if (!search->guarded.done || search->guarded.failures.count)
		return true;
	for_each(file, search->guarded.files)
		if (file->device == folder->device || file->mount == folder->mount)
			return true;
	for_each(mount, search->builder->mounts)
		if (path_below(mount->point, folder->path) && strcmp(mount->point, folder->path) != 0)
			return true;
	return path_below(search->guard->path, folder->path) != NULL;
}

/* Whether the guard holds the entry or, if it is a share's, whether the command sees it there. */
static bool counts(const struct search *search, const struct entry *entry)
{
	const struct view *view = search->builder->view;
	if (path_below(entry->path, "/proc") || path_below(entry->path, "/sys"))
		return false;
	if (!entry->share)
		return !guard_excepts(search->guard, entry->path);
	const char *shown = view_from_host(search->builder->arena, view, entry->share, entry->path);
	return shown && !view_is_masked(view, shown);
}

/* The command can guess a name in a folder that it cannot list, and may get past the mode of the caller's
 * own. */
static bool could_enter(const struct view_builder *builder, const struct entry *folder)
{
	struct stat st;
	if (!folder->share)
		return false;
	bool opens_own = folder->share->writable || builder_overrides_modes(builder);
	return access(folder->path, X_OK) == 0 ||
	       (opens_own && lstat(folder->path, &st) == 0 && st.st_uid == geteuid());
}

/* Takes the reason from errno. A failure is only reported if the other side turns out to make it matter. */
static void note_failure(const struct search *search, struct side *side, struct entry folder)
{
	folder.error = errno;
	if (folder.error != ENOENT && (folder.error != EACCES || could_enter(search->builder, &folder)))
		list_add(search->builder->arena, &side->failures, folder);
}

/* Looks at a name in folder, which is open as fd. An absolute name needs no fd. Returns -1 with errno set. */
static int visit(const struct search *search, struct side *side, int fd, const struct entry *folder,
		 const char *name)
{
	struct oci_arena *arena = search->builder->arena;
	struct statx st;
	side->work++;
	if (statx(fd, name, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT,
		  STATX_TYPE | STATX_NLINK | STATX_INO | STATX_MNT_ID, &st) < 0)
		return -1;
	bool is_folder = S_ISDIR(st.stx_mode);
	if (!is_folder && (st.stx_nlink < 2 || S_ISLNK(st.stx_mode)))
		return 0;
	struct entry entry = {
		.path = path_from(arena, folder->path, name),
		.share = folder->share,
		.device = makedev(st.stx_dev_major, st.stx_dev_minor),
		.inode = st.stx_ino,
		.mount = st.stx_mnt_id,
		.links = st.stx_nlink,
	};
	struct entries *list = is_folder ? &side->folders : &side->files;
	if (counts(search, &entry))
		list_add(arena, list, entry);
	return 0;
}

static void add_top(const struct search *search, struct side *side, const char *path,
		    const struct view_bind *share)
{
	struct entry top = { path, share };
	if (visit(search, side, AT_FDCWD, &top, path) < 0)
		note_failure(search, side, top);
}

static void list_folder(const struct search *search, struct side *side, struct entry folder)
{
	scoped_fd fd = root_open_on_host(folder.path, O_RDONLY | O_DIRECTORY);
	struct dirent **names = NULL;
	int count = fd < 0 ? -1 : scandirat(fd, ".", &names, NULL, NULL);
	if (count < 0)
		note_failure(search, side, folder);
	for (int i = 0; i < count; i++) {
		if (path_is_name(names[i]->d_name) && visit(search, side, fd, &folder, names[i]->d_name) < 0)
			note_failure(search, side, folder);
		free(names[i]);
	}
	free(names);
}

static void advance(const struct search *search, struct side *side)
{
	if (side->listed == side->folders.count) {
		drop_complete(search->builder->arena, &side->files);
		side->done = true;
		return;
	}
	struct entry folder = side->folders.items[side->listed++];
	if (may_hold_link(search, &folder))
		list_folder(search, side, folder);
}

static bool is_self_contained(const struct side *side)
{
	return side->done && !side->files.count && !side->failures.count;
}

/*
 * The system folders are large, and only root can put a link there. So the only one that is searched is that
 * which holds a denied file, as a program may have several names.
 */
static bool is_searched(const struct view_guard *guard, const struct view_bind *bind)
{
	struct stat st;
	if (guard->kind == GUARD_READ_ONLY)
		return bind->writable;
	if (!bind->source || bind->given)
		return bind->source != NULL;
	return path_below(guard->path, bind->source) && stat(guard->path, &st) == 0 && !S_ISDIR(st.st_mode);
}

/*
 * Either side can be huge, as with --deny ~ or --rw ~. They are listed in turns, since one that has no link
 * to the outside settles the matter. Returns whether both have been listed to the end.
 */
static bool list_sides(struct search *search)
{
	struct side *guarded = &search->guarded;
	struct side *shared = &search->shared;
	add_top(search, guarded, search->guard->path, NULL);
	while (!guarded->done && guarded->work < HEAD_START)
		advance(search, guarded);
	if (is_self_contained(guarded))
		return false;

	for_each(bind, search->builder->view->binds)
		if (is_searched(search->guard, bind))
			add_top(search, shared, bind->source, bind);
	while (!guarded->done || !shared->done) {
		bool is_guards_turn = shared->done || (!guarded->done && guarded->work <= shared->work);
		struct side *side = is_guards_turn ? guarded : shared;
		advance(search, side);
		if (is_self_contained(side))
			return false;
	}
	return true;
}

/*
 * A read-only folder beside the writable shares, such as a toolchain, can be very large, and listing it would
 * slow every start. It is given in order to be read, where one inside a writable share is given to be
 * protected.
 */
static bool needs_search(const struct view *view, const struct view_guard *guard)
{
	bool has_share = false;
	struct stat st;
	if (guard->kind == GUARD_LINK)
		return false;
	for_each(bind, view->binds) {
		if (!is_searched(guard, bind))
			continue;
		if (guard->kind == GUARD_HIDE || path_below(guard->path, bind->source))
			return true;
		has_share = true;
	}
	return has_share && stat(guard->path, &st) == 0 && !S_ISDIR(st.st_mode);
}

static int refuse_unlisted(const struct search *search, const struct entry *folder)
{
	const struct sandbox_value *given = search->guard->given;
	if (folder->share)
		suggest(search->builder->err, "make it readable, or hide it with --deny");
	errno = folder->error;
	return fail_errno_value(search->builder->err, ERROR_PATH_UNUSABLE, given,
				"cannot search %s for hard links of \"%s\"", folder->path, given->text);
}

static int check_failures(const struct search *search)
{
	if (search->guarded.failures.count)
		return refuse_unlisted(search, search->guarded.failures.items);
	for_each(folder, search->shared.failures)
		if (!folder->device || may_hold_link(search, folder))
			return refuse_unlisted(search, folder);
	return 0;
}

/* The shares' names for the guard's files, each as the bind that would make it read-only. */
static struct view match_sides(const struct search *search)
{
	struct oci_arena *arena = search->builder->arena;
	const struct entries *wanted = &search->guarded.files;
	struct view found = { 0 };
	for_each(file, search->shared.files) {
		if (!bsearch(file, wanted->items, wanted->count, sizeof(*file), compare_files))
			continue;
		const char *shown = view_from_host(arena, search->builder->view, file->share, file->path);
		list_add(arena, &found.binds,
			 view_read_only_part(file->share, search->guard, file->path, shown));
	}
	return found;
}

static int refuse_too_many(const struct search *search, const char *example)
{
	const struct sandbox_value *given = search->guard->given;
	suggest(search->builder->err, "give the folder that holds them to %s too, or make them copies",
		sandbox_option_find(given->key)->flag);
	return fail_value(search->builder->err, ERROR_UNSUPPORTED, given,
			  "the files of \"%s\" have more than %d hard links in the shares, such as %s",
			  given->text, MOST_LINKS, example);
}

/* Whoever denies a home folder may not know that pnpm or git has linked its files into a project. */
static void warn_of_emptied(const struct search *search, const struct view *found)
{
	if (search->guard->kind == GUARD_HIDE && search->guarded.folders.count && found->binds.count)
		log_warning(search->builder->request->log,
			    "hard links to files in \"%s\" look empty too, such as %s; make them copies if "
			    "the command needs them",
			    search->guard->given->text, found->binds.items[0].source);
}

static int guard_hard_links(struct view_builder *builder, const struct view_guard *guard)
{
	struct search search = { builder, guard };
	if (!list_sides(&search))
		return 0;
	if (check_failures(&search) < 0)
		return -1;
	struct view found = match_sides(&search);
	if (found.binds.count > MOST_LINKS)
		return refuse_too_many(&search, found.binds.items[0].source);
	warn_of_emptied(&search, &found);
	for_each(link, found.binds) {
		if (guard->kind == GUARD_HIDE)
			view_add_mask(builder->arena, builder->view, link->destination);
		else
			view_add_bind(builder->arena, builder->view, *link);
	}
	return 0;
}

int view_guard_hard_links(struct view_builder *builder)
{
	for_each(guard, builder->guards)
		if (needs_search(builder->view, guard) && guard_hard_links(builder, guard) < 0)
			return -1;
	return 0;
}
