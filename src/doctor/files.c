#include "doctor/files.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "config/process/program.h"
#include "protocol/desk.h"
#include "sys/fd.h"
#include "sys/text/path.h"

static const char *current_folder(struct oci_arena *arena)
{
	const char *folder = getcwd(oci_new(arena, char, PATH_MAX), PATH_MAX);
	return folder ? folder : "/";
}

/* No shell has seen what an MCP client sends. */
static const char *expand_home(struct oci_arena *arena, const char *path)
{
	const char *home = getenv("HOME");
	bool is_in_home = *path == '~' && (!path[1] || path[1] == '/');
	return is_in_home && home && *home == '/' ? oci_format(arena, "%s%s", home, path + 1) : path;
}

/* Where a path leads, as far as it exists, with the rest appended. A dangling link counts as that rest. */
static const char *resolve(struct oci_arena *arena, const char *path)
{
	const char *whole = path_from(arena, current_folder(arena), path);
	char *start = oci_copy(arena, whole, strlen(whole));
	char real[PATH_MAX];
	while (*start && !realpath(start, real))
		*strrchr(start, '/') = '\0';
	return path_collapse(arena, oci_format(arena, "%s/%s", *start ? real : "", whole + strlen(start)));
}

static bool shows_through(const struct status *status, const char *path, const char *hidden)
{
	for_each(share, status->shares) {
		const char *below = path_below(share->path, hidden);
		if (below && *below && path_below(path, share->path))
			return true;
	}
	return false;
}

static const char *find_hiding(const struct status *status, const char *path)
{
	for_each(hidden, status->hidden)
		if (path_below(path, *hidden) && !shows_through(status, path, *hidden))
			return *hidden;
	return NULL;
}

/* The sandbox's own folders do not count, as the desk does not list them. */
static const struct status_share *find_share(const struct status *status, const char *path)
{
	const struct status_share *found = NULL;
	for_each(share, status->shares)
		if (path_below(path, share->path))
			found = share;
	return found;
}

static const char *type_name(mode_t mode)
{
	if (S_ISDIR(mode))
		return "folder";
	if (S_ISREG(mode))
		return "file";
	if (S_ISSOCK(mode))
		return "socket";
	return S_ISFIFO(mode) ? "FIFO" : "device";
}

/* Opening finds what Landlock refuses too. But it could disturb a device or a FIFO. */
static bool is_readable(const char *path, mode_t mode)
{
	if (!S_ISDIR(mode) && !S_ISREG(mode))
		return access(path, R_OK) == 0;
	scoped_fd fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	return fd >= 0;
}

/* Returns null where no flag would help. The home folder is /tmp, so the host has its files elsewhere. */
static const char *suggest_share(struct oci_arena *arena, const char *real)
{
	const char *word = finding_is_plain(real) ? real : "PATH";
	if (path_below(real, "/proc") || path_below(real, "/dev/fd") || path_below(real, "/dev/pts") ||
	    path_below(real, DESK_FOLDER))
		return NULL;
	if (path_below(real, "/tmp") || path_below(real, "/dev/shm"))
		return oci_format(
			arena, "to put a file of the host there, if it holds no secret, add --ro SOURCE:%s",
			word);
	if (path_below(real, "/dev"))
		return oci_format(arena, "if the host has that device, add --device %s", word);
	return oci_format(arena, "if the host has it, and it holds no secret, add --ro %s", word);
}

static void conclude_absent(struct oci_arena *arena, const struct status *status, struct finding *finding,
			    const char *path, const char *real)
{
	char target[PATH_MAX];
	ssize_t length = readlink(path, target, sizeof(target));
	const struct status_share *share = find_share(status, real);
	if (length > 0)
		finding_conclude(
			finding, VERDICT_MISSING,
			oci_format(arena, "it is a link to %.*s, which is not there", (int)length, target),
			NULL);
	else if (share && strcmp(share->path, "/") != 0)
		finding_conclude(finding, VERDICT_MISSING,
				 oci_format(arena, "%s is shared, and does not have it", share->path), NULL);
	else
		finding_conclude(finding, VERDICT_MISSING, "the sandbox does not have it",
				 suggest_share(arena, real));
}

/* The sandbox refuses writes to the kernel's files in a way that access does not show. */
static bool is_writable(const char *path, const char *real)
{
	return !path_below(real, "/proc") && !path_below(real, "/sys") && access(path, W_OK) == 0;
}

void files_check_path(struct oci_arena *arena, const struct status *status, struct finding *finding)
{
	const char *path = expand_home(arena, finding->target);
	const char *real = resolve(arena, path);
	const char *hiding = find_hiding(status, real);
	struct stat st;
	if (hiding) {
		finding_conclude(finding, VERDICT_HIDDEN, oci_format(arena, "the sandbox hides %s", hiding),
				 NULL);
	} else if (stat(path, &st) == 0 && is_readable(path, st.st_mode)) {
		finding->is_writable = is_writable(path, real);
		finding_conclude(finding, VERDICT_OK,
				 oci_format(arena, "a %s %s", finding->is_writable ? "writable" : "read-only",
					    type_name(st.st_mode)),
				 NULL);
	} else if (errno == ENOENT || errno == ENOTDIR) {
		conclude_absent(arena, status, finding, path, real);
	} else {
		bool is_its_fault = errno == EACCES || errno == ELOOP || errno == ENAMETOOLONG;
		finding_conclude(finding, is_its_fault ? VERDICT_UNUSABLE : VERDICT_UNKNOWN, strerror(errno),
				 NULL);
	}
}

void files_check_program(struct oci_arena *arena, struct finding *finding)
{
	struct error err = { 0 };
	const char *path = program_find(arena, expand_home(arena, finding->target), getenv("PATH"), &err);
	const char *lack =
		path ? program_blame(arena, path, current_folder(arena), ENOENT, "sandbox", &err) : "";
	if (*lack)
		finding_conclude(finding, VERDICT_UNUSABLE,
				 oci_format(arena, "%s%s is not there", path, lack),
				 oci_format(arena, "%s", err.remedy));
	else if (path)
		finding_conclude(finding, VERDICT_OK, path, NULL);
	else if (err.number != ENOENT)
		finding_conclude(finding, VERDICT_UNUSABLE, oci_format(arena, "%s", error_cause(&err)), NULL);
	else if (strchr(finding->target, '/'))
		finding_conclude(finding, VERDICT_MISSING, "the sandbox does not have it",
				 "if the host has it, share its folder with --ro");
	else
		finding_conclude(
			finding, VERDICT_MISSING, "no folder of PATH has it",
			"if the host has it, share its folder with --ro, and add that to PATH with --env");
}
