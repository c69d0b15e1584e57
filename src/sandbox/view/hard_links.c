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

enum { MOST_LINKS = 1000 }; /* for one guard, as each takes a mount */

/* One name of a file that has several. */
struct linked_file {
	dev_t device;
	uint64_t inode;
	uint64_t mount; /* a bind mount shows a name again, and that must not count as another link */
	uint32_t links;
};
struct linked_files OCI_LIST(struct linked_file);

struct search {
	struct view_builder *builder;
	const struct view_guard *guard;
	struct linked_files wanted;
	const struct view_bind
		*share; /* the one that is being searched, or null while the guard's own files are */
	struct oci_strings folders; /* those that have yet to be listed */
	struct view found;          /* its binds are the other links, each as it would be if read-only */
};

static int compare_numbers(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

static int compare_files(const void *first, const void *second)
{
	const struct linked_file *a = first;
	const struct linked_file *b = second;
	return a->device == b->device ? compare_numbers(a->inode, b->inode)
				      : compare_numbers(a->device, b->device);
}

static int compare_files_and_mounts(const void *first, const void *second)
{
	const struct linked_file *a = first;
	const struct linked_file *b = second;
	int order = compare_files(a, b);
	return order ? order : compare_numbers(a->mount, b->mount);
}

/* Sorts the wanted files, and drops those of which every link has been seen. */
static void drop_complete(struct search *search)
{
	struct linked_files seen = search->wanted;
	search->wanted = (struct linked_files){ 0 };
	if (seen.count)
		qsort(seen.items, seen.count, sizeof(*seen.items), compare_files_and_mounts);
	for (size_t first = 0, end = 0; first < seen.count; first = end) {
		while (end < seen.count &&
		       compare_files_and_mounts(&seen.items[first], &seen.items[end]) == 0)
			end++;
		if (end - first < seen.items[first].links)
			list_add(search->builder->arena, &search->wanted, seen.items[first]);
	}
}

/* A hard link never leaves its filesystem. But a folder of another one may have the right one below it. */
static bool may_hold_wanted(const struct search *search, const char *folder, dev_t device)
{
	for_each(mount, search->builder->mounts)
		if (path_below(mount->point, folder) && strcmp(mount->point, folder) != 0)
			return true;
	for_each(file, search->wanted)
		if (file->device == device)
			return true;
	return path_below(search->guard->path, folder) != NULL;
}

static void visit_guarded(struct search *search, const char *path, bool is_folder, struct linked_file file)
{
	struct oci_arena *arena = search->builder->arena;
	if (guard_excepts(search->guard, path) || path_below(path, "/proc") || path_below(path, "/sys"))
		return;
	if (is_folder)
		list_add(arena, &search->folders, path);
	else
		list_add(arena, &search->wanted, file);
}

static void visit_shared(struct search *search, const char *path, bool is_folder, struct linked_file file)
{
	struct oci_arena *arena = search->builder->arena;
	const struct view *view = search->builder->view;
	if (is_folder ? !may_hold_wanted(search, path, file.device)
		      : !bsearch(&file, search->wanted.items, search->wanted.count, sizeof(file),
				 compare_files))
		return;
	const char *shown = view_from_host(arena, view, search->share, path);
	if (!shown || view_is_masked(view, shown))
		return;
	if (is_folder)
		list_add(arena, &search->folders, path);
	else
		list_add(arena, &search->found.binds,
			 view_read_only_part(search->share, search->guard, path, shown));
}

/* Looks at an entry of folder, which is open as fd. An absolute name needs no fd. Returns -1 with errno set.
 */
static int visit(struct search *search, int fd, const char *folder, const char *name)
{
	struct statx st;
	if (statx(fd, name, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT,
		  STATX_TYPE | STATX_NLINK | STATX_INO | STATX_MNT_ID, &st) < 0)
		return errno == ENOENT ? 0 : -1;
	bool is_folder = S_ISDIR(st.stx_mode);
	if (!is_folder && (st.stx_nlink < 2 || S_ISLNK(st.stx_mode)))
		return 0;
	struct linked_file file = { makedev(st.stx_dev_major, st.stx_dev_minor), st.stx_ino, st.stx_mnt_id,
				    st.stx_nlink };
	const char *path = path_from(search->builder->arena, folder, name);
	if (search->share)
		visit_shared(search, path, is_folder, file);
	else
		visit_guarded(search, path, is_folder, file);
	return 0;
}

/* Returns -1 with errno set. */
static int visit_entries(struct search *search, const char *folder)
{
	scoped_fd fd = root_open_on_host(folder, O_RDONLY | O_DIRECTORY);
	struct dirent **entries = NULL;
	int count = fd < 0 ? -1 : scandirat(fd, ".", &entries, NULL, NULL);
	int error = count < 0 ? errno : 0;
	for (int i = 0; i < count; i++) {
		if (!error && path_is_name(entries[i]->d_name) &&
		    visit(search, fd, folder, entries[i]->d_name) < 0)
			error = errno;
		free(entries[i]);
	}
	free(entries);
	errno = error;
	return error ? -1 : 0;
}

/* The command can guess a name in a folder that it cannot list, and can change the mode of the caller's own.
 */
static bool could_enter(const struct search *search, const char *folder)
{
	struct stat st;
	if (!search->share)
		return false;
	return access(folder, X_OK) == 0 ||
	       (search->share->writable && lstat(folder, &st) == 0 && st.st_uid == geteuid());
}

static int refuse_unlisted(const struct search *search, const char *path)
{
	suggest(search->builder->err, "make it readable, or hide it with --deny");
	return fail_errno_value(search->builder->err, ERROR_PATH_UNUSABLE, search->guard->given,
				"cannot search %s for hard links of \"%s\"", path,
				search->guard->given->text);
}

static int search_tree(struct search *search, const char *top)
{
	search->folders = (struct oci_strings){ 0 };
	if (visit(search, AT_FDCWD, "/", top) < 0)
		return refuse_unlisted(search, top);
	for (size_t i = 0; i < search->folders.count; i++) {
		const char *folder = search->folders.items[i];
		if (visit_entries(search, folder) == 0 || errno == ENOENT)
			continue;
		int error = errno;
		if (error == EACCES && !could_enter(search, folder))
			continue;
		errno = error;
		return refuse_unlisted(search, folder);
	}
	return 0;
}

/* The system folders are large, and only root can put a link there. So only one that holds the path counts.
 */
static bool is_searched(const struct view_guard *guard, const struct view_bind *bind)
{
	if (guard->kind == GUARD_READ_ONLY)
		return bind->writable;
	return bind->source && (bind->given || path_below(guard->path, bind->source));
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

static int refuse_too_many(const struct search *search)
{
	const struct sandbox_value *given = search->guard->given;
	suggest(search->builder->err, "give the folder that holds them to %s too",
		sandbox_option_find(given->key)->flag);
	return fail_value(search->builder->err, ERROR_UNSUPPORTED, given,
			  "the files of \"%s\" have more than %d hard links in the shares, such as %s",
			  given->text, MOST_LINKS, search->found.binds.items[0].source);
}

static int guard_hard_links(struct view_builder *builder, const struct view_guard *guard)
{
	struct search search = { builder, guard };
	if (search_tree(&search, guard->path) < 0)
		return -1;
	drop_complete(&search);
	if (!search.wanted.count)
		return 0;

	for_each(bind, builder->view->binds) {
		search.share = bind;
		if (is_searched(guard, bind) && search_tree(&search, bind->source) < 0)
			return -1;
	}
	if (search.found.binds.count > MOST_LINKS)
		return refuse_too_many(&search);
	for_each(link, search.found.binds) {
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
