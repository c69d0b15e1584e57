#include "sys/procfs.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#include "sys/fd.h"
#include "sys/file.h"
#include "sys/text/number.h"

/* In the procfs of another pid namespace, "self" is missing or gives our pid in that namespace. */
static bool shows_own_pid(int proc)
{
	char self[16] = "";
	uint64_t pid = 0;
	if (readlinkat(proc, "self", self, sizeof(self) - 1) < 0)
		return false;
	return number_parse(self, INT32_MAX, &pid) && (pid_t)pid == getpid();
}

int procfs_open_root(struct error *err)
{
	scoped_fd proc = open("/proc", O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct statfs fs;
	if (proc < 0 || fstatfs(proc, &fs) < 0)
		return fail_errno(err, ERROR_HOST, "cannot open /proc");

	if (fs.f_type != PROC_SUPER_MAGIC || !shows_own_pid(proc)) {
		suggest(err, "mount one with `mount -t proc proc /proc`");
		return fail(err, ERROR_HOST, "/proc is not a proc filesystem of this pid namespace");
	}
	return fd_take(&proc);
}

int procfs_open(int proc, const char *path, int flags)
{
	struct open_how how = {
		.flags = (unsigned)(flags | O_CLOEXEC),
		.resolve = RESOLVE_BENEATH | RESOLVE_NO_XDEV | RESOLVE_NO_MAGICLINKS,
	};
	return (int)syscall(SYS_openat2, proc, path, &how, sizeof(how));
}

int procfs_follow(int proc, const char *path, int flags)
{
	/* Opening the link itself first shows that nothing is mounted on the way or on top of it. */
	scoped_fd link = procfs_open(proc, path, O_PATH | O_NOFOLLOW);
	return link < 0 ? -1 : openat(proc, path, flags | O_CLOEXEC);
}

int procfs_read(struct oci_arena *arena, int proc, const char *path, struct oci_text *text)
{
	scoped_fd fd = procfs_open(proc, path, O_RDONLY);
	return fd < 0 ? -1 : file_read_fd(arena, fd, 4 * (size_t)OCI_MAX_SIZE, text);
}

int procfs_set(int proc, const char *path, const char *value)
{
	scoped_fd fd = procfs_open(proc, path, O_WRONLY);
	return fd < 0 ? -1 : file_set_fd(fd, value);
}

int procfs_read_mounts(struct oci_arena *arena, int proc, const char *process, const char *type_prefix,
		       struct mount_table *table)
{
	struct oci_text text;
	if (procfs_read(arena, proc, oci_format(arena, "%s/mountinfo", process), &text) < 0)
		return -1;
	*table = mount_table_parse(arena, text.bytes, type_prefix);
	return 0;
}

int procfs_fd_path(int proc, int fd, char *path, size_t size)
{
	char name[32];
	snprintf(name, sizeof(name), "self/fd/%d", fd);
	scoped_fd link = procfs_open(proc, name, O_PATH | O_NOFOLLOW);
	ssize_t length = link < 0 ? -1 : readlinkat(link, "", path, size);
	if (length < 0)
		return -1;
	if ((size_t)length == size) {
		errno = ENAMETOOLONG;
		return -1;
	}
	path[length] = '\0';
	return 0;
}

int procfs_read_stat(int fd, uint64_t *fields, size_t count)
{
	enum { FIRST_AFTER_NAME = 3 };
	char text[1280] = "";
	if (read(fd, text, sizeof(text) - 1) < 0)
		return -1;

	/* The process chooses its name, brackets and spaces included, so count from the last bracket. */
	memset(fields, 0, count * sizeof(*fields));
	const char *cursor = strrchr(text, ')');
	for (size_t field = FIRST_AFTER_NAME; field < count; field++) {
		cursor = cursor ? strchr(cursor, ' ') : NULL;
		if (!cursor) {
			errno = EPROTO;
			return -1;
		}
		cursor++;
		number_scan(&cursor, UINT64_MAX, &fields[field]);
	}
	return 0;
}

static int read_stat_of(int proc, pid_t pid, uint64_t *fields, size_t count)
{
	char path[32];
	snprintf(path, sizeof(path), "%d/stat", pid);
	scoped_fd fd = procfs_open(proc, path, O_RDONLY);
	return fd < 0 ? -1 : procfs_read_stat(fd, fields, count);
}

int procfs_start_time(int proc, pid_t pid, uint64_t *ticks)
{
	enum { START_TIME = 22 };
	uint64_t fields[START_TIME + 1];
	if (read_stat_of(proc, pid, fields, START_TIME + 1) < 0)
		return -1;
	*ticks = fields[START_TIME];
	return 0;
}

int procfs_task_flags(int proc, pid_t pid, uint64_t *flags)
{
	enum { FLAGS = 9 };
	uint64_t fields[FLAGS + 1];
	if (read_stat_of(proc, pid, fields, FLAGS + 1) < 0)
		return -1;
	*flags = fields[FLAGS];
	return 0;
}
