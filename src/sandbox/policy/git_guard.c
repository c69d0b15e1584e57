#include "sandbox/policy/git_guard.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libocispec/list.h"
#include "sandbox/locate.h"
#include "sandbox/policy/git_files.h"
#include "sys/fd.h"
#include "sys/root.h"
#include "sys/text/path.h"

struct guard {
	struct oci_arena *arena;
	const struct git *git;
	const struct git_layout *layout;
	struct oci_strings *guarded;
	struct error *err;
};

/* What becomes of a path that is missing. Nothing can be mounted on it, so the command could create it. */
enum if_missing { SKIP, REFUSE, MAKE_FILE, MAKE_FOLDER };

static bool is_writable(const struct guard *guard, const char *path)
{
	const struct git_layout *layout = guard->layout;
	for_each(guarded, *guard->guarded)
		if (path_below(path, *guarded))
			return false;
	return path_below(path, layout->top) || (layout->common && path_below(path, layout->common));
}

/* Makes and opens an entry of a folder, for the folder's owner. */
static int make_entry(int folder, const char *name, bool is_folder)
{
	struct stat st;
	if (fstat(folder, &st) < 0 || (is_folder && mkdirat(folder, name, 0777) < 0))
		return -1;
	scoped_fd entry = is_folder ? root_open_literal(folder, name, O_RDONLY | O_DIRECTORY)
				    : openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	if (entry < 0 || (geteuid() == 0 && fchown(entry, st.st_uid, st.st_gid) < 0))
		return -1;
	return fd_take(&entry);
}

/* No link is followed, as a command that is still running could put one in the way. */
static int make_missing(struct oci_arena *arena, const char *path, enum if_missing missing)
{
	scoped_fd entry = root_open_on_host("/", O_PATH);
	char *rest = oci_format(arena, "%s", path + 1);
	while (rest && entry >= 0) {
		scoped_fd folder = entry;
		const char *name = strsep(&rest, "/");
		entry = make_entry(folder, name, rest || missing == MAKE_FOLDER);
		if (entry < 0 && errno == EEXIST)
			entry = root_open_literal(folder, name, O_PATH);
	}
	return entry < 0 ? -1 : 0;
}

static int guard_path(const struct guard *guard, const char *base, const char *name, enum if_missing missing)
{
	struct location place =
		locate_on_host(&(struct locator){ guard->arena }, path_from(guard->arena, base, name));
	for_each(link, place.links)
		if (is_writable(guard, *link)) {
			suggest(guard->err,
				"remove the link, and name its target in core.hooksPath or include.path");
			return fail(guard->err, ERROR_UNSAFE,
				    "Git follows the link %s, which the command could replace", *link);
		}
	if (!is_writable(guard, place.path))
		return 0;
	if (!location_exists(&place)) {
		if (errno == ENOENT && missing == SKIP)
			return 0;
		if (errno == ENOENT && missing == REFUSE)
			suggest(guard->err, "create it with touch, so that the command cannot");
		if (errno != ENOENT || missing == REFUSE ||
		    make_missing(guard->arena, place.path, missing) < 0)
			return fail_errno(guard->err, ERROR_PATH_UNUSABLE,
					  "cannot protect %s, which Git would use", place.path);
	}
	list_add(guard->arena, guard->guarded, place.path);
	return 0;
}

/* Adds to list the paths of those entries of folder that have this type, such as S_IFDIR. */
static int list_entries(const struct guard *guard, const char *folder, mode_t type, struct oci_strings *list)
{
	struct dirent **entries = NULL;
	int count = scandir(folder, &entries, NULL, alphasort);
	if (count < 0 && errno != ENOENT && errno != ENOTDIR)
		return fail_errno(guard->err, ERROR_PATH_UNUSABLE, "cannot list %s", folder);
	for (int i = 0; i < count; i++) {
		struct stat st;
		const char *path = path_from(guard->arena, folder, entries[i]->d_name);
		if (path_is_name(entries[i]->d_name) && lstat(path, &st) == 0 &&
		    (st.st_mode & S_IFMT) == type)
			list_add(guard->arena, list, path);
		free(entries[i]);
	}
	free(entries);
	return 0;
}

/* A hook is often a link to a script in the working tree. */
static int guard_hooks(const struct guard *guard, const char *folder)
{
	struct oci_strings links = { 0 };
	if (guard_path(guard, "/", folder, MAKE_FOLDER) < 0)
		return -1;
	if (list_entries(guard, folder, S_IFLNK, &links) < 0)
		return -1;
	for_each(link, links)
		if (guard_path(guard, "/", *link, REFUSE) < 0)
			return -1;
	return 0;
}

static int guard_setting(const struct guard *guard, const char *top, const struct git_setting *setting)
{
	if (top && strcmp(setting->key, "core.hookspath") == 0 && *setting->value) {
		const char *folder = git_path(guard->git, top, setting->value);
		return folder ? guard_hooks(guard, folder) : git_refuse_path(setting, guard->err);
	}
	/* An include is guarded even if its condition fails, as the command could switch to that branch. */
	if (!setting->file || !git_setting_includes(setting))
		return 0;
	const char *file = git_included_path(guard->git, setting->file, setting->value);
	return file ? guard_path(guard, "/", file, REFUSE) : 0;
}

/* top is null for a submodule that is not checked out. */
static int guard_settings(const struct guard *guard, const char *top, const struct git_config *config)
{
	const char *file = "";
	for_each(setting, *config) {
		if (setting->file && strcmp(setting->file, file) != 0) {
			file = setting->file;
			if (guard_path(guard, "/", file, REFUSE) < 0)
				return -1;
		}
		if (guard_setting(guard, top, setting) < 0)
			return -1;
	}
	return 0;
}

/* The other worktrees' folders are guarded whole. Git does not see their files, and would prune them too. */
static int guard_worktrees(const struct guard *guard, const char *common)
{
	struct oci_strings folders = { 0 };
	if (list_entries(guard, path_from(guard->arena, common, "worktrees"), S_IFDIR, &folders) < 0)
		return -1;
	for_each(folder, folders)
		if (strcmp(*folder, guard->layout->own) != 0 && guard_path(guard, "/", *folder, REFUSE) < 0)
			return -1;
	return 0;
}

/* Only a linked worktree needs this file, but Git obeys it anywhere, for both hooks and config. */
static int guard_commondir(const struct guard *guard, const struct git_layout *repository)
{
	struct stat st;
	if (strcmp(repository->own, repository->common) != 0) {
		if (guard_path(guard, repository->own, "commondir", REFUSE) < 0)
			return -1;
		if (guard_path(guard, repository->own, "gitdir", REFUSE) < 0)
			return -1;
	}
	const char *stray = path_from(guard->arena, repository->common, "commondir");
	if (lstat(stray, &st) < 0)
		return 0;
	suggest(guard->err, "an earlier command may have planted it: remove it before you run Git");
	return fail(guard->err, ERROR_UNSAFE, "%s sends Git to other hooks and settings", stray);
}

static int guard_repository(const struct guard *guard, const struct git_layout *repository)
{
	const char *split = git_config_get(&repository->config, "extensions.worktreeconfig");
	bool is_split = split && strcmp(split, "false") != 0;
	bool has_git_file = repository->top &&
			    strcmp(repository->own, path_from(guard->arena, repository->top, ".git")) != 0;
	if (guard_commondir(guard, repository) < 0)
		return -1;
	if (guard_path(guard, repository->common, "config", REFUSE) < 0)
		return -1;
	if (guard_hooks(guard, path_from(guard->arena, repository->common, "hooks")) < 0)
		return -1;
	if (is_split && guard_path(guard, repository->common, "config.worktree", MAKE_FILE) < 0)
		return -1;
	if (is_split && guard_path(guard, repository->own, "config.worktree", MAKE_FILE) < 0)
		return -1;
	if (has_git_file && guard_path(guard, repository->top, ".git", SKIP) < 0)
		return -1;
	if (guard_worktrees(guard, repository->common) < 0)
		return -1;
	return guard_settings(guard, repository->top, &repository->config);
}

static int guard_submodule(const struct guard *guard, const char *folder)
{
	struct git_layout submodule = { .own = folder, .common = folder };
	if (git_files_read_config(guard->git, folder, &submodule.config, guard->err) < 0)
		return -1;
	const char *tree = git_config_get(&submodule.config, "core.worktree");
	if (tree)
		submodule.top = path_collapse(guard->arena, path_from(guard->arena, folder, tree));
	return guard_repository(guard, &submodule);
}

/* A submodule's Git folder is modules/NAME, where NAME may hold slashes. It may have submodules itself. */
static int guard_submodules(const struct guard *guard, const char *git_folder)
{
	struct oci_strings folders = { 0 };
	if (list_entries(guard, path_from(guard->arena, git_folder, "modules"), S_IFDIR, &folders) < 0)
		return -1;
	for (size_t i = 0; i < folders.count; i++) {
		struct stat st;
		const char *folder = folders.items[i];
		if (lstat(path_from(guard->arena, folder, "config"), &st) == 0 && !S_ISDIR(st.st_mode)) {
			if (guard_submodule(guard, folder) < 0)
				return -1;
			folder = path_from(guard->arena, folder, "modules");
		}
		if (list_entries(guard, folder, S_IFDIR, &folders) < 0)
			return -1;
	}
	return 0;
}

int git_guard(const struct git *git, const struct git_layout *layout, struct oci_strings *guarded,
	      struct error *err)
{
	const struct guard guard = { git->arena, git, layout, guarded, err };
	if (!layout->own)
		return guard_settings(&guard, NULL, &layout->config);
	if (guard_repository(&guard, layout) < 0)
		return -1;
	/* The submodules of the main worktree are of no use in a linked one, which has its own. */
	if (layout->own != layout->common && guard_path(&guard, layout->common, "modules", SKIP) < 0)
		return -1;
	return guard_submodules(&guard, layout->own);
}
