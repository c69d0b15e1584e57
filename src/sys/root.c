#include "sys/root.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "sys/fd.h"
#include "sys/text/path.h"

enum { MAX_RETRIES = 256, MAX_LINKS = 40 };

static int root_resolve(int root, const char *path, int flags, uint64_t resolve)
{
	struct open_how how = {
		.flags = (unsigned)(flags | O_CLOEXEC),
		.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS | resolve,
	};
	/* EAGAIN: something on the machine was renamed or mounted while the kernel followed a "..". */
	for (int tries = 0;; tries++) {
		int fd = (int)syscall(SYS_openat2, root, *path ? path : "/", &how, sizeof(how));
		if (fd >= 0 || errno != EAGAIN || tries == MAX_RETRIES)
			return fd;
	}
}

int root_open(int root, const char *path, int flags)
{
	return root_resolve(root, path, flags, 0);
}

int root_open_literal(int root, const char *path, int flags)
{
	return root_resolve(root, path, flags, RESOLVE_NO_SYMLINKS);
}

int root_open_unmounted(int root, const char *path, int flags)
{
	return root_resolve(root, path, flags, RESOLVE_NO_XDEV);
}

static int path_copy(char buffer[static PATH_MAX], const char *path, size_t length)
{
	if (length >= PATH_MAX) {
		errno = ENAMETOOLONG;
		return -1;
	}
	memcpy(buffer, path, length);
	buffer[length] = '\0';
	return 0;
}

/* path[0..start) names dir, and name in it is a link: puts the link's target in its place. */
static int path_expand_link(char path[static PATH_MAX], size_t start, size_t end, int dir, const char *name)
{
	char target[PATH_MAX];
	ssize_t length = readlinkat(dir, name, target, sizeof(target));
	if (length <= 0)
		return errno == EINVAL || errno == ENOENT ? 0 : -1; /* it has changed again: look once more */

	char expanded[3 * PATH_MAX];
	int total = snprintf(expanded, sizeof(expanded), "%.*s%.*s%s", *target == '/' ? 0 : (int)start, path,
			     (int)length, target, path + end);
	return path_copy(path, expanded, (size_t)total);
}

/*
 * Walks path and makes each missing component inside the folder before it. The string only says what
 * to make next: every step is resolved from root again, so no change can lead outside.
 * Stops early at a dangling link, having rewritten path.
 */
static int root_make_missing(int root, char path[static PATH_MAX], mode_t type)
{
	scoped_fd dir = -1;
	for (size_t start = strspn(path, "/"); path[start];) {
		size_t end = start + strcspn(path + start, "/");
		size_t next = end + strspn(path + end, "/");
		char prefix[PATH_MAX];
		path_copy(prefix, path, end);
		const char *name = prefix + start;

		int fd = root_open(root, prefix, O_PATH);
		if (fd < 0 && errno == ENOENT) {
			int parent = dir < 0 ? root : dir;
			bool folder = path[next] || type == S_IFDIR;
			if ((folder ? mkdirat(parent, name, 0755)
				    : mknodat(parent, name, S_IFREG | 0644, 0)) < 0)
				return errno == EEXIST ? path_expand_link(path, start, end, parent, name)
						       : -1;
			if (!path[next])
				return 0;
			fd = root_open(root, prefix, O_PATH);
		}
		if (fd < 0)
			return -1;
		fd_drop(&dir);
		dir = fd;
		start = next;
	}
	return 0;
}

int root_make(int root, const char *path, mode_t type)
{
	char wanted[PATH_MAX];
	if (path_copy(wanted, path, strlen(path)) < 0)
		return -1;
	for (int links = 0; links <= MAX_LINKS; links++) {
		int fd = root_open(root, wanted, O_PATH);
		if (fd >= 0 || errno != ENOENT)
			return fd;
		if (root_make_missing(root, wanted, type) < 0)
			return -1;
	}
	errno = ELOOP;
	return -1;
}

int root_make_parent(int root, const char *path, const char **name)
{
	const char *slash = strrchr(path, '/');
	*name = slash ? slash + 1 : path;
	if (!path_is_name(*name)) {
		errno = EISDIR;
		return -1;
	}
	char parent[PATH_MAX];
	return path_copy(parent, path, (size_t)(*name - path)) < 0 ? -1 : root_make(root, parent, S_IFDIR);
}

static int root_open_regular(int root, const char *path, int flags, struct stat *st)
{
	scoped_fd fd = root_open(root, path, flags);
	if (fd < 0 || fstat(fd, st) < 0)
		return -1;
	if (S_ISREG(st->st_mode))
		return fd_take(&fd);
	errno = EINVAL;
	return -1;
}

int root_read(struct oci_arena *arena, int root, const char *path, size_t limit, struct oci_text *text)
{
	struct stat st;
	scoped_fd probe = root_open_regular(root, path, O_PATH, &st);
	/* The name may have changed hands since, so this open cannot block and is checked too. */
	scoped_fd fd = probe < 0 ? -1 : root_open_regular(root, path, O_RDONLY | O_NONBLOCK | O_NOCTTY, &st);
	if (fd < 0)
		return -1;

	/* Files of /proc pass for regular, but have no size: nothing is read from them. */
	size_t size = (size_t)st.st_size < limit ? (size_t)st.st_size : limit;
	char *bytes = oci_alloc(arena, size + 1, 1);
	ssize_t length = size ? read(fd, bytes, size) : 0;
	if (length < 0)
		return -1;
	*text = (struct oci_text){ bytes, (size_t)length };
	return 0;
}
