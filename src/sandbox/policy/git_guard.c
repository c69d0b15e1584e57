#include "sandbox/policy/git_guard.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "libocispec/list.h"
#include "sandbox/locate.h"
#include "sys/text/path.h"

struct guard {
	struct oci_arena *arena;
	const struct git *git;
	const struct git_layout *layout;
	const char *home;
	struct oci_strings *guarded;
	struct error *err;
};

/* What becomes of a path that is missing. Nothing can be mounted on it, so the command could create it. */
enum need { IF_PRESENT, NEEDS_FILE, NEEDS_FOLDER };

static bool is_writable(const struct guard *guard, const char *path)
{
	const struct git_layout *layout = guard->layout;
	for_each(guarded, *guard->guarded)
		if (path_below(path, *guarded))
			return false;
	return path_below(path, layout->top) || (layout->common && path_below(path, layout->common));
}

/* The absolute form of a path as Git's settings may write it. */
static const char *spell(const struct guard *guard, const char *base, const char *name)
{
	if (strncmp(name, "~/", 2) == 0)
		return path_from(guard->arena, guard->home, name + 2);
	return path_from(guard->arena, base, name);
}

static int guard_path(const struct guard *guard, const char *base, const char *name, enum need need)
{
	struct location place = locate_on_host(&(struct locator){ guard->arena }, spell(guard, base, name));
	for_each(link, place.links)
		if (is_writable(guard, *link)) {
			suggest(guard->err,
				"remove the link, and name its target in core.hooksPath or include.path");
			return fail(guard->err, ERROR_UNSAFE,
				    "Git follows the link %s, which the command could replace", *link);
		}
	if (!is_writable(guard, place.path))
		return 0;
	if (location_exists(&place)) {
		list_add(guard->arena, guard->guarded, place.path);
		return 0;
	}
	if (need == IF_PRESENT && errno == ENOENT)
		return 0;
	if (errno == ENOENT)
		suggest(guard->err, "create it with %s, so that the command cannot",
			need == NEEDS_FOLDER ? "mkdir -p" : "touch");
	return fail_errno(guard->err, ERROR_PATH_UNUSABLE, "cannot protect %s, which Git would use",
			  place.path);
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
static int guard_hooks(const struct guard *guard, const char *base, const char *name)
{
	struct oci_strings links = { 0 };
	if (guard_path(guard, base, name, NEEDS_FOLDER) < 0)
		return -1;
	if (list_entries(guard, spell(guard, base, name), S_IFLNK, &links) < 0)
		return -1;
	for_each(link, links)
		if (guard_path(guard, "/", *link, NEEDS_FILE) < 0)
			return -1;
	return 0;
}

/* An include is guarded even if its condition does not hold, since the command could switch to that branch.
 */
static int guard_setting(const struct guard *guard, const char *top, const struct git_setting *setting)
{
	if (top && strcmp(setting->key, "core.hookspath") == 0 && *setting->value)
		return guard_hooks(guard, top, setting->value);
	if (!setting->file)
		return 0;
	if (strcmp(setting->key, "include.path") != 0 && fnmatch("includeif.*.path", setting->key, 0) != 0)
		return 0;
	const char *folder =
		oci_copy(guard->arena, setting->file, (size_t)(strrchr(setting->file, '/') - setting->file));
	return guard_path(guard, folder, setting->value, NEEDS_FILE);
}

/* top is null for a submodule that is not checked out. */
static int guard_settings(const struct guard *guard, const char *top, const struct git_config *config)
{
	const char *file = "";
	for_each(setting, *config) {
		if (setting->file && strcmp(setting->file, file) != 0) {
			file = setting->file;
			if (guard_path(guard, "/", file, NEEDS_FILE) < 0)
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
		if (strcmp(*folder, guard->layout->own) != 0 &&
		    guard_path(guard, "/", *folder, NEEDS_FOLDER) < 0)
			return -1;
	return 0;
}

/* Git has this file in a linked worktree alone, but obeys it anywhere, and takes hooks and config from there.
 */
static int guard_commondir(const struct guard *guard, const struct git_layout *repository)
{
	struct stat st;
	if (strcmp(repository->own, repository->common) != 0) {
		if (guard_path(guard, repository->own, "commondir", NEEDS_FILE) < 0)
			return -1;
		if (guard_path(guard, repository->own, "gitdir", NEEDS_FILE) < 0)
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
	if (guard_path(guard, repository->common, "config", NEEDS_FILE) < 0)
		return -1;
	if (guard_hooks(guard, repository->common, "hooks") < 0)
		return -1;
	if (is_split && guard_path(guard, repository->common, "config.worktree", NEEDS_FILE) < 0)
		return -1;
	if (is_split && guard_path(guard, repository->own, "config.worktree", NEEDS_FILE) < 0)
		return -1;
	if (has_git_file && guard_path(guard, repository->top, ".git", IF_PRESENT) < 0)
		return -1;
	if (guard_worktrees(guard, repository->common) < 0)
		return -1;
	return guard_settings(guard, repository->top, &repository->config);
}

static int guard_submodule(const struct guard *guard, const char *folder)
{
	struct git_layout submodule = { .own = folder, .common = folder };
	if (git_config_read(guard->git, folder, &submodule.config, guard->err) < 0)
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

int git_guard(const struct git *git, const struct git_layout *layout, const char *home,
	      struct oci_strings *guarded, struct error *err)
{
	const struct guard guard = { git->arena, git, layout, home, guarded, err };
	if (!layout->own)
		return guard_settings(&guard, NULL, &layout->config);
	if (guard_repository(&guard, layout) < 0)
		return -1;
	/* The submodules of the main worktree are of no use in a linked one, which has its own. */
	if (layout->own != layout->common && guard_path(&guard, layout->common, "modules", IF_PRESENT) < 0)
		return -1;
	return guard_submodules(&guard, layout->own);
}
