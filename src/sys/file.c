#include "sys/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "sys/fd.h"
#include "sys/text/path.h"

int file_read_fd(struct oci_arena *arena, int fd, size_t limit, struct oci_text *text)
{
	struct stat st;
	if (fstat(fd, &st) < 0)
		return -1;
	if ((size_t)st.st_size > limit) {
		errno = EFBIG;
		return -1;
	}

	/*
	 * Pipes and kernel files report a size of 0. Other files get one spare byte, so that the buffer need
	 * not grow for the read that finds the end.
	 */
	size_t room = st.st_size ? (size_t)st.st_size + 1 : 1024;
	char *bytes = oci_alloc(arena, room + 1, 1);
	size_t length = 0;
	for (;;) {
		ssize_t got = TEMP_FAILURE_RETRY(read(fd, bytes + length, room - length));
		if (got < 0)
			return -1;
		if (got == 0)
			break;
		length += (size_t)got;
		if (length > limit) {
			errno = EFBIG;
			return -1;
		}
		if (length == room) {
			room *= 4;
			bytes = memcpy(oci_alloc(arena, room + 1, 1), bytes, length);
		}
	}
	*text = (struct oci_text){ bytes, length };
	return 0;
}

int file_read(struct oci_arena *arena, int dir, const char *path, size_t limit, struct oci_text *text)
{
	scoped_fd fd = openat(dir, path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
	return fd < 0 ? -1 : file_read_fd(arena, fd, limit, text);
}

int file_set_fd(int fd, const char *value)
{
	size_t length = strlen(value);
	ssize_t written = TEMP_FAILURE_RETRY(write(fd, value, length));
	if (written < 0)
		return -1;
	if ((size_t)written != length) {
		errno = EINVAL; /* the kernel stopped at something that it could not parse */
		return -1;
	}
	return 0;
}

int file_set(int dir, const char *path, const char *value)
{
	scoped_fd fd = openat(dir, path, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);
	return fd < 0 ? -1 : file_set_fd(fd, value);
}

int file_make_dirs(const char *path, unsigned mode)
{
	char prefix[PATH_MAX];
	if (snprintf(prefix, sizeof(prefix), "%s/", path) >= (int)sizeof(prefix)) {
		errno = ENAMETOOLONG;
		return -1;
	}
	for (char *slash = strchr(prefix + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		if (mkdir(prefix, mode) < 0 && errno != EEXIST)
			return -1;
		*slash = '/';
	}
	return 0;
}

/* NOLINTBEGIN(misc-no-recursion): only for folders that we made, which are shallow */
static int remove_entries(DIR *listing)
{
	for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing))
		if (path_is_name(entry->d_name) && file_remove_tree(dirfd(listing), entry->d_name) < 0)
			return -1;
	return 0;
}

int file_remove_tree(int dir, const char *name)
{
	if (unlinkat(dir, name, 0) == 0 || errno == ENOENT)
		return 0;
	if (errno != EISDIR)
		return -1;

	scoped_fd fd = openat(dir, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	DIR *listing = fd < 0 ? NULL : fdopendir(fd);
	if (!listing)
		return errno == ENOENT ? 0 : -1;
	fd_take(&fd); /* closedir closes it */
	int result = remove_entries(listing);
	int saved = errno;
	closedir(listing);
	errno = saved;
	if (result < 0)
		return -1;
	return unlinkat(dir, name, AT_REMOVEDIR) == 0 || errno == ENOENT ? 0 : -1;
}
/* NOLINTEND(misc-no-recursion) */
