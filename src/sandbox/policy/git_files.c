#include "sandbox/policy/git_files.h"

#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "libocispec/list.h"
#include "sandbox/locate.h"
#include "sys/file.h"
#include "sys/text/path.h"

enum { MAX_CONFIG_FILES = 100 }; /* a file counts each time that it is included, so this ends a loop too */

/* The kernel's files look regular, but reading one may wait, or take away what it holds. */
static bool is_kernels(const char *path)
{
	return path_below(path, "/proc") || path_below(path, "/sys");
}

static int refuse_special(const char *path, struct error *err)
{
	suggest(err, "an earlier command may have planted it: look at the Git folder before you run Git");
	return fail(err, ERROR_UNSAFE, "Git would read %s, which is not an ordinary file", path);
}

/* The text is empty if Git would find nothing there to read. */
static int read_ordinary(struct oci_arena *arena, const char *path, struct oci_text *text, struct error *err)
{
	struct stat st;
	struct location place = locate_on_host(&(struct locator){ arena }, path);
	*text = (struct oci_text){ "", 0 };
	for_each(link, place.links)
		if (is_kernels(*link))
			return refuse_special(path, err);
	if (!location_exists(&place) && (errno == ENOENT || errno == ENOTDIR || errno == EACCES))
		return 0;
	if (!location_exists(&place) || stat(place.path, &st) < 0)
		return fail_errno(err, ERROR_PATH_UNUSABLE, "cannot find %s, which Git would read", path);
	if (strcmp(place.path, "/dev/null") == 0)
		return 0;
	if (!S_ISREG(st.st_mode) || is_kernels(place.path))
		return refuse_special(path, err);
	if (file_read(arena, AT_FDCWD, place.path, OCI_MAX_SIZE, text) < 0 && errno != EACCES)
		return fail_errno(err, ERROR_PATH_UNUSABLE, "cannot read %s", path);
	return 0;
}

/* Most files lack the word, which saves a run of Git. A comment may hold a zero byte. */
static bool may_include(struct oci_text text)
{
	for (size_t at = 0; at < text.length; at++)
		if (strncasecmp(text.bytes + at, "include", strlen("include")) == 0)
			return true;
	return false;
}

/* Adds to files what this one includes, under any condition. */
static int check_config(const struct git *git, const char *file, struct oci_strings *files, struct error *err)
{
	struct oci_text text;
	struct git_config config;
	if (read_ordinary(git->arena, file, &text, err) < 0)
		return -1;
	if (!may_include(text))
		return 0;
	if (git_config_read_file(git, file, &config, err) < 0)
		return -1;
	for_each(setting, config) {
		if (!git_setting_includes(setting))
			continue;
		const char *included = git_included_path(git, file, setting->value);
		if (!included)
			return git_refuse_path(setting, err);
		list_add(git->arena, files, included);
	}
	return 0;
}

static int check_configs(const struct git *git, const char *own, const char *common, struct error *err)
{
	struct oci_strings files = { 0 };
	list_add(git->arena, &files, path_from(git->arena, common, "config"));
	list_add(git->arena, &files, path_from(git->arena, own, "config.worktree"));
	for (size_t i = 0; i < files.count; i++) {
		if (files.count > MAX_CONFIG_FILES) {
			suggest(err, "look for a file that includes itself");
			return fail(err, ERROR_UNSAFE, "the settings of %s come from more than %d files", own,
				    MAX_CONFIG_FILES);
		}
		if (check_config(git, files.items[i], &files, err) < 0)
			return -1;
	}
	return 0;
}

/* Git drops only the line ends at the very end of commondir: any others are part of the path. */
static const char *spell_common(struct oci_arena *arena, const char *own, struct oci_text commondir)
{
	size_t length = commondir.length;
	while (length && (commondir.bytes[length - 1] == '\n' || commondir.bytes[length - 1] == '\r'))
		length--;
	return length ? path_from(arena, own, oci_copy(arena, commondir.bytes, length)) : own;
}

int git_files_read_config(const struct git *git, const char *folder, struct git_config *config,
			  struct error *err)
{
	struct oci_text head;
	struct oci_text commondir;
	if (read_ordinary(git->arena, path_from(git->arena, folder, "HEAD"), &head, err) < 0)
		return -1;
	if (read_ordinary(git->arena, path_from(git->arena, folder, "commondir"), &commondir, err) < 0)
		return -1;
	if (check_configs(git, folder, spell_common(git->arena, folder, commondir), err) < 0)
		return -1;
	return git_config_read(git, folder, config, err);
}
