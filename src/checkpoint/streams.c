#include "checkpoint/streams.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <linux/major.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "sys/text/names.h"

#define PIPE "pipe:["
#define SOCKET "socket:["
#define OTHER "file["

static bool is_terminal(const struct statx *st)
{
	unsigned major = st->stx_rdev_major;
	return S_ISCHR(st->stx_mode) &&
	       (major == TTY_MAJOR || major == TTYAUX_MAJOR || major == UNIX98_PTY_SLAVE_MAJOR);
}

static const char *name_of(struct oci_arena *arena, int fd)
{
	struct statx st;
	if (statx(fd, "", AT_EMPTY_PATH, STATX_TYPE | STATX_INO | STATX_MNT_ID, &st) < 0)
		return "";
	unsigned long long inode = st.stx_ino;
	if (S_ISSOCK(st.stx_mode))
		return oci_format(arena, SOCKET "%llu]", inode);
	if (is_terminal(&st))
		return oci_format(arena, "tty[%llx:%llx]",
				  (unsigned long long)makedev(st.stx_rdev_major, st.stx_rdev_minor),
				  (unsigned long long)makedev(st.stx_dev_major, st.stx_dev_minor));
	struct statfs fs;
	if (S_ISFIFO(st.stx_mode) && fstatfs(fd, &fs) == 0 && fs.f_type == PIPEFS_MAGIC)
		return oci_format(arena, PIPE "%llu]", inode);
	return oci_format(arena, OTHER "%llx:%llx]", (unsigned long long)st.stx_mnt_id, inode);
}

struct oci_strings streams_name(struct oci_arena *arena)
{
	struct oci_strings names = { oci_new(arena, const char *, STREAM_COUNT), STREAM_COUNT };
	for (int fd = 0; fd < STREAM_COUNT; fd++)
		names.items[fd] = name_of(arena, fd);
	return names;
}

static const char *after(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

const char *streams_external(struct oci_arena *arena, const char *name)
{
	const char *inode = after(name, SOCKET);
	if (inode)
		return oci_format(arena, "unix[%s", inode);
	return *name && !after(name, PIPE) ? name : NULL;
}

bool streams_is_name(const char *name)
{
	static const char *const kinds[] = { PIPE, SOCKET, "tty[", OTHER };
	for (size_t i = 0; i < COUNT(kinds); i++) {
		const char *numbers = after(name, kinds[i]);
		if (numbers)
			return strcmp(numbers + strspn(numbers, "0123456789abcdef:"), "]") == 0;
	}
	return !*name;
}

const char *streams_key(const char *name)
{
	/*
	 * Under its whole name CRIU opens a file again, and wants the old size and mode. It first looks for
	 * the name as a path, less the leading slash, and takes what it finds there as it is.
	 */
	return after(name, OTHER) ? name + 1 : name;
}

int streams_replace(const struct oci_strings *names, int stream, struct error *err)
{
	/* A pipe it always opens again, which in a file would start at the beginning. */
	struct stat st;
	const char *name = names->items[stream];
	if (stream != STDIN_FILENO && after(name, PIPE) && fstat(stream, &st) == 0 && S_ISREG(st.st_mode) &&
	    st.st_size) {
		suggest(err, "redirect it to a pipe, or to an empty file");
		return fail(err, ERROR_CONFLICT, "descriptor %d was a pipe, so its file would be overwritten",
			    stream);
	}

	/* The first of equal names serves them all, so it has to work both ways. That was /dev/null. */
	bool both_ways = stream == STDIN_FILENO && after(name, OTHER) &&
			 (strcmp(name, names->items[STDOUT_FILENO]) == 0 ||
			  strcmp(name, names->items[STDERR_FILENO]) == 0);
	int fd = both_ways ? open("/dev/null", O_RDWR | O_CLOEXEC) : fcntl(stream, F_DUPFD_CLOEXEC, 0);
	return fd < 0 ? fail_errno(err, ERROR_SYSTEM, "cannot pass on descriptor %d", stream) : fd;
}
