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

static int open_resolving(int start, const char *path, int flags, uint64_t resolve)
{
	struct open_how how = {
		.flags = (unsigned)(flags | O_CLOEXEC),
		.resolve = RESOLVE_NO_MAGICLINKS | resolve,
	};
	/* EAGAIN: something on the machine was renamed or mounted while the kernel followed a "..". */
	for (int tries = 0;; tries++) {
		int fd = (int)syscall(SYS_openat2, start, *path ? path : "/", &how, sizeof(how));
		if (fd >= 0 || errno != EAGAIN || tries == MAX_RETRIES)
			return fd;
	}
}

static int root_resolve(int root, const char *path, int flags, uint64_t resolve)
{
	return open_resolving(root, path, flags, RESOLVE_IN_ROOT | resolve);
}

int root_open_on_host(const char *path, int flags)
{
	return open_resolving(AT_FDCWD, path, flags, RESOLVE_NO_SYMLINKS);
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

static int copy_path(char buffer[static PATH_MAX], const char *path, size_t length)
{
	if (length >= PATH_MAX) {
		errno = ENAMETOOLONG;
		return -1;
	}
	memcpy(buffer, path, length);
	buffer[length] = '\0';
	return 0;
}

/*
 * Replaces the component path[start..end) by the target of the link that it names. name is that component,
 * and dir the folder that holds it. If it is no longer a link, path stays as it is and the caller tries
 * again.
 */
static int expand_link(char path[static PATH_MAX], size_t start, size_t end, int dir, const char *name)
{
	char target[PATH_MAX];
	ssize_t length = readlinkat(dir, name, target, sizeof(target));
	if (length <= 0)
		return errno == EINVAL || errno == ENOENT ? 0 : -1;

	char expanded[3 * PATH_MAX];
	int total = snprintf(expanded, sizeof(expanded), "%.*s%.*s%s", *target == '/' ? 0 : (int)start, path,
			     (int)length, target, path + end);
	return copy_path(path, expanded, (size_t)total);
}

static int make_entry(int dir, const char *name, mode_t type)
{
	return type == S_IFDIR ? mkdirat(dir, name, 0755) : mknodat(dir, name, S_IFREG | 0644, 0);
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
		copy_path(prefix, path, end);
		const char *name = prefix + start;

		int fd = root_open(root, prefix, O_PATH);
		if (fd < 0 && errno == ENOENT) {
			int parent = dir < 0 ? root : dir;
			bool last = !path[next];
			int made = make_entry(parent, name, last ? type : S_IFDIR);
			/* A name that cannot be opened, and yet exists, is a dangling link. */
			if (made < 0 && errno == EEXIST)
				return expand_link(path, start, end, parent, name);
			if (made < 0 || last)
				return made;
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
	if (copy_path(wanted, path, strlen(path)) < 0)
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

int root_make_absent(int root, const char *path, mode_t type)
{
	const char *slash = strrchr(path, '/');
	char parent[PATH_MAX];
	if (slash && path_is_name(slash + 1) && copy_path(parent, path, (size_t)(slash - path)) == 0) {
		/* Whatever keeps this short cut from working, root_make mends or reports. */
		scoped_fd dir = slash == path ? -1 : root_open(root, parent, O_PATH);
		if (slash == path || dir >= 0)
			make_entry(dir < 0 ? root : dir, slash + 1, type);
	}
	return root_make(root, path, type);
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
	if (copy_path(parent, path, (size_t)(*name - path)) < 0)
		return -1;
	return root_make(root, parent, S_IFDIR);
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
	if (probe < 0)
		return -1;
	/* A FIFO may have replaced the file since, so the second open must not block, and is checked too. */
	scoped_fd fd = root_open_regular(root, path, O_RDONLY | O_NONBLOCK | O_NOCTTY, &st);
	if (fd < 0)
		return -1;

	/* Files of /proc count as regular, but report a size of 0, so nothing is read from them. */
	size_t size = (size_t)st.st_size < limit ? (size_t)st.st_size : limit;
	char *bytes = oci_alloc(arena, size + 1, 1);
	ssize_t length = size ? read(fd, bytes, size) : 0;
	if (length < 0)
		return -1;
	*text = (struct oci_text){ bytes, (size_t)length };
	return 0;
}
