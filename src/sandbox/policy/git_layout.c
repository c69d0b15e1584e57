#include "sandbox/policy/git_layout.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "sandbox/locate.h"
#include "sandbox/policy/git_files.h"
#include "sys/fd.h"
#include "sys/file.h"
#include "sys/text/path.h"

static const char *parent_of(struct oci_arena *arena, const char *path)
{
	return path_collapse(arena, path_from(arena, path, ".."));
}

/* Another user's .git further up, as in /tmp, does not make that folder the project. */
static const char *find_top(struct oci_arena *arena, const char *here, const char *home)
{
	struct stat start;
	struct stat st;
	if (stat(here, &start) < 0)
		return NULL;
	for (const char *folder = here; !path_below(home, folder); folder = parent_of(arena, folder))
		if (lstat(path_from(arena, folder, ".git"), &st) == 0)
			return folder == here || st.st_uid == start.st_uid ? folder : NULL;
	return NULL;
}

/* Where a path leads that may be relative to base. Null if that does not exist. */
static const char *resolve(struct oci_arena *arena, const char *base, const char *path)
{
	struct location location = locate_on_host(&(struct locator){ arena }, path_from(arena, base, path));
	return location_exists(&location) ? location.path : NULL;
}

/* Follows a file in folder that holds prefix and then a path. Returns null if it is no such file. */
static const char *follow_file(struct oci_arena *arena, const char *folder, const char *name,
			       const char *prefix)
{
	struct oci_text text;
	scoped_fd file = open(path_from(arena, folder, name),
			      O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
	if (file < 0 || file_read_fd(arena, file, PATH_MAX, &text) < 0)
		return NULL;
	if (strncmp(text.bytes, prefix, strlen(prefix)) != 0)
		return NULL;
	const char *path = text.bytes + strlen(prefix);
	return resolve(arena, folder, oci_copy(arena, path, strcspn(path, "\r\n")));
}

static bool is_same(const char *path, const char *other)
{
	return path && strcmp(path, other) == 0;
}

static bool is_git_folder(struct oci_arena *arena, const char *folder)
{
	return resolve(arena, folder, "HEAD") && resolve(arena, folder, "objects") &&
	       resolve(arena, folder, "refs");
}

/*
 * The Git folder of a linked worktree is COMMON/worktrees/NAME, and names the worktree's .git file. A command
 * can forge that in a project that lies in any folder called "worktrees", but cannot make COMMON a Git
 * folder.
 */
static const char *find_common(struct oci_arena *arena, const struct git_layout *layout)
{
	const char *common = parent_of(arena, parent_of(arena, layout->own));
	if (!is_same(parent_of(arena, layout->own), path_from(arena, common, "worktrees")))
		return layout->own;
	if (!is_same(follow_file(arena, layout->own, "gitdir", ""), path_from(arena, layout->top, ".git")))
		return layout->own;
	return is_git_folder(arena, common) ? common : layout->own;
}

/* A Git folder outside the project is only believed if it names the project in turn. */
static int check_mutual(struct oci_arena *arena, const struct git_layout *layout, struct error *err)
{
	if (path_below(layout->own, layout->top) || layout->common != layout->own)
		return 0;
	const char *tree = git_config_get(&layout->config, "core.worktree");
	if (tree && is_same(resolve(arena, layout->own, tree), layout->top))
		return 0;
	suggest(err,
		"if you made that file, run git worktree repair, or for a separate Git folder set core.worktree");
	return fail(err, ERROR_UNSAFE, "%s/.git leads to %s, which does not name this working tree",
		    layout->top, layout->own);
}

static int find_own(struct oci_arena *arena, struct git_layout *layout, struct error *err)
{
	struct stat st;
	const char *entry = path_from(arena, layout->top, ".git");
	bool is_folder = lstat(entry, &st) == 0 && S_ISDIR(st.st_mode);
	layout->own = is_folder ? entry : follow_file(arena, layout->top, ".git", "gitdir: ");
	if (layout->own)
		return 0;
	suggest(err, "repair or remove it, or use --project=false and share the folder with --rw");
	return fail(err, ERROR_PATH_UNUSABLE, "%s is neither a folder nor a file that names one", entry);
}

int git_layout_find(const struct git *git, const char *here, struct git_layout *layout, struct error *err)
{
	const char *top = find_top(git->arena, here, git->home);
	*layout = (struct git_layout){ .top = top ? top : here };
	if (!top)
		return git->program ? git_config_read(git, NULL, &layout->config, err) : 0;
	if (!git->program) {
		suggest(err, "install Git in /usr, or use --project=false and share the folder with --rw");
		return fail(err, ERROR_HOST, "Git is needed to find the hooks of %s", top);
	}
	if (find_own(git->arena, layout, err) < 0)
		return -1;
	layout->common = find_common(git->arena, layout);
	if (git_files_read_config(git, layout->own, &layout->config, err) < 0)
		return -1;
	return check_mutual(git->arena, layout, err);
}
