#include "sandbox/inside/transfer.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "libocispec/list.h"
#include "sys/fd.h"
#include "sys/text/strings.h"

/* With O_DIRECTORY a link would fail as ENOTDIR, which says less. */
static int enter_folder(int parent, const char *name, bool makes)
{
	if (makes && mkdirat(parent, name, 0777) < 0 && errno != EEXIST && errno != EROFS && errno != EACCES)
		return -1;
	struct stat st;
	scoped_fd folder = openat(parent, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	if (folder < 0 || fstat(folder, &st) < 0)
		return -1;
	if (!S_ISLNK(st.st_mode))
		return fd_take(&folder);
	errno = ELOOP;
	return -1;
}

/* The sandbox's filter refuses openat2, so the path is taken one name at a time. */
static int open_literally(struct oci_arena *arena, const char *path, int flags, mode_t mode)
{
	struct oci_strings names = strings_split(arena, path, "/");
	scoped_fd folder = open(*path == '/' ? "/" : ".", O_PATH | O_CLOEXEC);
	for (size_t i = 0; folder >= 0 && i + 1 < names.count; i++) {
		scoped_fd parent = fd_take(&folder);
		folder = enter_folder(parent, names.items[i], flags & O_CREAT);
	}
	if (folder < 0)
		return -1;
	const char *name = names.count ? *list_last(&names) : ".";
	return openat(folder, name, flags | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, mode);
}

/* This process is a copy of the keeper, whose memory the files of /proc would show. */
static int open_regular(struct oci_arena *arena, const char *path, int flags, mode_t mode, struct error *err)
{
	struct stat st;
	struct statfs fs;
	scoped_fd file = open_literally(arena, path, flags, mode);
	if (file < 0 && errno == ELOOP) {
		suggest(err, "name the file by a path that has no link in it");
		return fail(err, ERROR_UNSAFE, "the sandbox's %s leads through a link", path);
	}
	if (file < 0 && errno == EISDIR)
		suggest(err, "name the new file, and not only its folder");
	if (file < 0 || fstat(file, &st) < 0 || fstatfs(file, &fs) < 0)
		return fail_errno(err, ERROR_PATH_UNUSABLE, "cannot open the sandbox's %s", path);
	if (S_ISDIR(st.st_mode))
		suggest(err, "to copy a folder, pass it through tar");
	if (!S_ISREG(st.st_mode) || fs.f_type == PROC_SUPER_MAGIC)
		return fail(err, ERROR_PATH_UNUSABLE, "the sandbox's %s is not a regular file", path);
	return fd_take(&file);
}

static int copy_all(struct oci_arena *arena, int from, int to)
{
	enum { PIECE_SIZE = 64 << 10 };
	char *piece = oci_new(arena, char, PIECE_SIZE);
	for (;;) {
		ssize_t length = read(from, piece, PIECE_SIZE);
		if (length <= 0)
			return (int)length;
		if (fd_write_all(to, piece, (size_t)length) < 0)
			return -1;
	}
}

int transfer_read(struct oci_arena *arena, const char *path, struct error *err)
{
	scoped_fd file = open_regular(arena, path, O_RDONLY, 0, err);
	if (file < 0)
		return -1;
	if (copy_all(arena, file, STDOUT_FILENO) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot copy the sandbox's %s", path);
	return 0;
}

int transfer_write(struct oci_arena *arena, const char *path, mode_t mode, struct error *err)
{
	scoped_fd file = open_regular(arena, path, O_WRONLY | O_CREAT, mode, err);
	if (file < 0)
		return -1;
	if (ftruncate(file, 0) == 0 && copy_all(arena, STDIN_FILENO, file) == 0)
		return 0;
	if (errno == ENOSPC || errno == EFBIG)
		suggest(err, "make the sandbox with a higher %s",
			errno == EFBIG ? "--file-size" : "--tmp-size");
	return fail_errno(err, ERROR_SYSTEM, "cannot write the sandbox's %s", path);
}
