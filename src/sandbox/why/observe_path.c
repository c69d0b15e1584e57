#include "sandbox/why/observe_path.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "config/process/program.h"
#include "sandbox/locate.h"
#include "sys/fd.h"
#include "sys/text/path.h"

/* What ends a path in a command line, which may be a shell's. */
static const char separators[] = " \t\n\"'`:;,=<>|&()";

static const char *read_proc_link(const struct observer *observer, const char *entry)
{
	char target[PATH_MAX];
	ssize_t length = readlink(observer_proc_path(observer, entry), target, sizeof(target));
	return length > 0 && *target == '/' ? oci_copy(observer->arena, target, (size_t)length) : NULL;
}

/* Returns null for a path that does not lead through the sandbox's view. */
static const char *make_absolute(const struct observer *observer, int start, const char *written)
{
	struct oci_arena *arena = observer->arena;
	const char *root =
		observer->plan->permits & PERMIT_NAMESPACES ? read_proc_link(observer, "root") : "/";
	if (!root || strcmp(root, "/") != 0)
		return NULL;
	const char *folder = "/";
	if (*written != '/')
		folder = read_proc_link(observer,
					start == AT_FDCWD ? "cwd" : oci_format(arena, "fd/%d", start));
	return folder ? path_from(arena, folder, written) : NULL;
}

/* To this process the sandbox is the host. */
static struct location locate(struct oci_arena *arena, const char *path, bool follows)
{
	struct locator locator = { arena };
	const char *name = strrchr(path, '/') + 1;
	if (follows || !path_is_name(name))
		return locate_on_host(&locator, path);
	struct stat st;
	struct location place = locate_on_host(&locator, path_folder(arena, path));
	place.path = path_from(arena, place.path, name);
	if (!place.error && lstat(place.path, &st) < 0)
		place.error = errno;
	return place;
}

struct command_line {
	const char *bytes; /* the arguments, each with its zero byte */
	size_t size;
};

static struct command_line read_command_line(const struct observer *observer)
{
	enum { MOST_READ = 16 << 10 };
	char *bytes = oci_alloc(observer->arena, MOST_READ + 2, 1);
	scoped_fd fd = open(observer_proc_path(observer, "cmdline"), O_RDONLY | O_CLOEXEC);
	ssize_t size = fd < 0 ? -1 : read(fd, bytes, MOST_READ);
	return (struct command_line){ bytes, size < 0 ? 0 : (size_t)size };
}

/*
 * Finds path among the words of the command line, and returns what that word has after it: "", or further
 * names. Those matter because some programs go name by name, and give up at the first that is missing.
 */
static const char *find_word(struct oci_arena *arena, struct command_line line, const char *path)
{
	size_t length = strlen(path);
	/* The first word is the program's own name, beside which it looks for many things. */
	for (size_t at = strlen(line.bytes) + 1; at < line.size;
	     at += strcspn(line.bytes + at, separators) + 1) {
		const char *word = line.bytes + at;
		size_t word_length = strcspn(word, separators);
		if (word_length < length || strncmp(word, path, length) != 0 ||
		    (word_length > length && word[length] != '/'))
			continue;
		/* While GNU's `mkdir -p` makes a folder, it cuts its own argument in two there. */
		const char *next = word + length + 1;
		if (!word[length] && strcmp(basename(line.bytes), "mkdir") == 0 && !strchr("/-", *next))
			return oci_format(arena, "/%s", next);
		return oci_copy(arena, word + length, word_length - length);
	}
	return NULL;
}

static void note(struct observer *observer, enum sighting_kind kind, enum path_use use, const char *path,
		 const char *written)
{
	struct command_line line = read_command_line(observer);
	const char *rest = find_word(observer->arena, line, written);
	if (!rest)
		rest = find_word(observer->arena, line, path);
	if (rest && *rest)
		path = path_collapse(observer->arena, oci_format(observer->arena, "%s%s", path, rest));
	observer_note(observer, (struct sighting){ kind, use, .is_named = rest != NULL }, path);
}

static bool is_read_only(const char *path)
{
	struct statvfs mount;
	return statvfs(path, &mount) == 0 && mount.f_flag & ST_RDONLY;
}

/* Writing to a device, a FIFO or a socket changes no file, so a read-only mount allows it. */
static bool is_stored(const char *path)
{
	struct stat st;
	return lstat(path, &st) == 0 && (S_ISREG(st.st_mode) || S_ISDIR(st.st_mode) || S_ISLNK(st.st_mode));
}

static bool is_in_folder_of_programs(const char *path)
{
	const char *end = strrchr(path, '/');
	return end - path > 3 && strncmp(end - 3, "bin", 3) == 0;
}

static bool is_hidden(const struct view *view, const char *path)
{
	const struct view_bind *bind = view_bind_holding(view, path);
	return view_is_masked(view, path) || (bind && !bind->source);
}

static void observe_absent(struct observer *observer, struct path_attempt attempt, const char *path,
			   const char *written)
{
	const struct view *view = &observer->plan->view;
	const char *folder = path_folder(observer->arena, path);
	if (attempt.creates && access(folder, F_OK) == 0) {
		if (is_read_only(folder))
			note(observer, SIGHTING_READ_ONLY, attempt.use, path, written);
		return;
	}
	/* A file that is missing from a share is missing on the host too, but a program may be elsewhere
	 * there. */
	if (!view_bind_holding(view, path) || is_in_folder_of_programs(path))
		note(observer, SIGHTING_MISSING, attempt.use, path, written);
}

/* Returns the interpreter of a program that the sandbox has, or null. */
static const char *observe_once(struct observer *observer, struct path_attempt attempt, int start,
				const char *written)
{
	const char *path = make_absolute(observer, start, written);
	if (!path || path_below(path, "/proc") || path_below(path, "/dev/fd"))
		return NULL;
	struct location place = locate(observer->arena, path, attempt.follows);
	if (path_below(place.path, "/proc") || (place.error && place.error != ENOENT))
		return NULL;

	/* A hidden path itself is there, and whoever lists its folder looks at it. */
	if (is_hidden(&observer->plan->view, place.path)) {
		if (place.error || attempt.use != PATH_LOOK)
			note(observer, SIGHTING_HIDDEN, attempt.use, place.path, written);
	} else if (place.error) {
		observe_absent(observer, attempt, place.path, written);
	} else if (attempt.use == PATH_RUN) {
		return program_read_interpreter(observer->arena, place.path);
	} else if ((attempt.use == PATH_WRITE || attempt.use == PATH_TEST_WRITE) && !attempt.needs_absence &&
		   is_stored(place.path) && is_read_only(place.path)) {
		note(observer, SIGHTING_READ_ONLY, attempt.use, place.path, written);
	}
	return NULL;
}

/* The kernel looks for a program's interpreter with no further system call. */
void observe_path(struct observer *observer, struct path_attempt attempt, int start, const char *written)
{
	enum { MOST_INTERPRETERS = 5 };
	for (int depth = 0; written && depth <= MOST_INTERPRETERS; depth++)
		written = observe_once(observer, attempt, depth ? AT_FDCWD : start, written);
}
