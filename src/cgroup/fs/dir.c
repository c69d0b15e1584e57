#include "cgroup/fs/dir.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "cgroup/fs/text.h"
#include "sys/fd.h"
#include "sys/file.h"

const struct cgroup_dir *cgroup_dir_v1(const struct cgroup_dirs *dirs, const char *controller)
{
	for_each(dir, *dirs)
		if (cgroup_text_has(dir->controllers, controller, strcspn(controller, ".")))
			return dir;
	return NULL;
}

const struct cgroup_dir *cgroup_dir_v2(const struct cgroup_dirs *dirs)
{
	for_each(dir, *dirs)
		if (cgroup_dir_is_v2(dir))
			return dir;
	return NULL;
}

const struct cgroup_dir *cgroup_dir_for(const struct cgroup_dirs *dirs, const char *controller)
{
	const struct cgroup_dir *dir = cgroup_dir_v1(dirs, controller);
	return dir ? dir : cgroup_dir_v2(dirs);
}

const struct cgroup_dir *cgroup_dir_of(const struct cgroup_dirs *dirs, const struct cgroup_setting *setting)
{
	return setting->unified ? cgroup_dir_v2(dirs) : cgroup_dir_v1(dirs, setting->file);
}

const struct cgroup_dir *cgroup_dir_tracking(const struct cgroup_dirs *dirs)
{
	const struct cgroup_dir *dir = cgroup_dir_v2(dirs);
	if (!dir)
		dir = cgroup_dir_v1(dirs, "freezer");
	if (!dir && dirs->count)
		dir = &dirs->items[0];
	return dir;
}

int cgroup_file_open(const char *folder, const char *file, int flags)
{
	char path[PATH_MAX];
	if (snprintf(path, sizeof(path), "%s/%s", folder, file) >= (int)sizeof(path)) {
		errno = ENAMETOOLONG;
		return -1;
	}
	return open(path, flags | O_CLOEXEC);
}

int cgroup_file_set(const char *folder, const char *file, const char *value)
{
	scoped_fd fd = cgroup_file_open(folder, file, O_WRONLY);
	return fd < 0 ? -1 : file_set_fd(fd, value);
}

int cgroup_file_get_fd(int fd, char *text, size_t size)
{
	ssize_t length = pread(fd, text, size, 0);
	if (length < 0)
		return -1;
	if ((size_t)length == size) {
		errno = EFBIG;
		return -1;
	}
	text[length > 0 && text[length - 1] == '\n' ? length - 1 : length] = '\0';
	return 0;
}

int cgroup_file_get(const char *folder, const char *file, char *text, size_t size)
{
	scoped_fd fd = cgroup_file_open(folder, file, O_RDONLY);
	return fd < 0 ? -1 : cgroup_file_get_fd(fd, text, size);
}

int cgroup_file_number(const char *folder, const char *file, uint64_t *value)
{
	char text[64];
	if (cgroup_file_get(folder, file, text, sizeof(text)) < 0)
		return -1;
	if (cgroup_text_number(text, value))
		return 0;
	errno = EINVAL;
	return -1;
}

const char *cgroup_file_text(struct oci_arena *arena, const char *folder, const char *file)
{
	struct oci_text text;
	scoped_fd fd = cgroup_file_open(folder, file, O_RDONLY);
	if (fd < 0 || file_read_fd(arena, fd, OCI_MAX_SIZE, &text) < 0)
		return NULL;
	return text.bytes;
}
