#include "config/mount/copy_up.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "sys/fd.h"
#include "sys/text/path.h"

enum { MAX_DEPTH = 128 };

static int copy_folder(int from, int to, unsigned depth, struct error *err);

static int copy_file(int from, int to, const char *name)
{
	/* Someone may have replaced the file by a FIFO or a device since it was examined. */
	struct stat st;
	scoped_fd source = openat(from, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (source < 0 || fstat(source, &st) < 0)
		return -1;
	if (!S_ISREG(st.st_mode)) {
		errno = ESTALE;
		return -1;
	}
	scoped_fd copy = openat(to, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (copy < 0)
		return -1;
	for (off_t left = st.st_size; left > 0;) {
		ssize_t copied = sendfile(copy, source, NULL, (size_t)left);
		if (copied <= 0)
			return (int)copied;
		left -= copied;
	}
	return 0;
}

static int copy_link(int from, int to, const char *name)
{
	char text[PATH_MAX] = "";
	return readlinkat(from, name, text, sizeof(text) - 1) < 0 ? -1 : symlinkat(text, to, name);
}

/* Makes name with the type and content of the original. A folder is left empty. */
static int create_like(int from, int to, const char *name, const struct statx *st)
{
	switch (st->stx_mode & S_IFMT) {
	case S_IFDIR:
		return mkdirat(to, name, 0700);
	case S_IFREG:
		return copy_file(from, to, name);
	case S_IFLNK:
		return copy_link(from, to, name);
	default:
		return mknodat(to, name, st->stx_mode & S_IFMT,
			       makedev(st->stx_rdev_major, st->stx_rdev_minor));
	}
}

/* EINVAL means that the user namespace does not map the owner. The copy then stays ours. */
static int copy_owner(int to, const char *name, uid_t uid, gid_t gid)
{
	return fchownat(to, name, uid, gid, AT_SYMLINK_NOFOLLOW) < 0 && errno != EINVAL ? -1 : 0;
}

/*
 * Using the name is safe, as nobody else can reach the new tmpfs yet. chown goes first, as it clears setuid.
 */
static int copy_metadata(int to, const char *name, const struct statx *st)
{
	struct timespec times[] = { { st->stx_atime.tv_sec, st->stx_atime.tv_nsec },
				    { st->stx_mtime.tv_sec, st->stx_mtime.tv_nsec } };
	if (copy_owner(to, name, st->stx_uid, st->stx_gid) < 0 ||
	    (!S_ISLNK(st->stx_mode) && fchmodat(to, name, st->stx_mode & ALLPERMS, 0) < 0))
		return -1;
	return utimensat(to, name, times, AT_SYMLINK_NOFOLLOW);
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_DEPTH */
static int copy_entry(int from, int to, const char *name, unsigned depth, struct error *err)
{
	struct statx st;
	if (statx(from, name, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT, STATX_BASIC_STATS, &st) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot examine %s", name);

	int result = create_like(from, to, name, &st);
	/*
	 * A node that a user namespace or the device rules forbid is left out. It could not be opened anyway.
	 */
	if (result < 0 && errno == EPERM && (S_ISCHR(st.stx_mode) || S_ISBLK(st.stx_mode)))
		return 0;
	if (result < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot copy %s", name);
	if (S_ISDIR(st.stx_mode)) {
		scoped_fd source = openat(from, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
		scoped_fd copy = source < 0 ? -1 : openat(to, name, O_PATH | O_CLOEXEC);
		if (copy < 0)
			return fail_errno(err, ERROR_SYSTEM, "cannot open %s", name);
		if (copy_folder(source, copy, depth + 1, err) < 0)
			return -1;
	}
	if (copy_metadata(to, name, &st) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot copy the owner and mode of %s", name);
	return 0;
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_DEPTH */
static int copy_folder(int from, int to, unsigned depth, struct error *err)
{
	if (depth > MAX_DEPTH)
		return fail(err, ERROR_INVALID_VALUE, "folders are nested deeper than %d", MAX_DEPTH);
	scoped_fd fd = openat(from, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *listing = fd < 0 ? NULL : fdopendir(fd);
	if (!listing)
		return fail_errno(err, ERROR_SYSTEM, "cannot list a folder");
	fd_take(&fd);

	int result = 0;
	while (result == 0) {
		errno = 0;
		const struct dirent *entry = readdir(listing);
		if (!entry) {
			result = errno ? fail_errno(err, ERROR_SYSTEM, "cannot list a folder") : 0;
			break;
		}
		if (path_is_name(entry->d_name))
			result = copy_entry(from, to, entry->d_name, depth, err);
	}
	closedir(listing);
	return result;
}

int copy_up(int from, int to, struct error *err)
{
	return copy_folder(from, to, 0, err);
}
