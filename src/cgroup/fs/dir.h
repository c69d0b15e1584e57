/* Choosing among a container's folders, and their control files. */
#pragma once

#include "cgroup/cgroup.h"

static inline bool cgroup_dir_is_v2(const struct cgroup_dir *dir)
{
	return !*dir->controllers;
}

/* These return null if there is none. A controller is a name, or the name of one of its files. */
const struct cgroup_dir *cgroup_dir_v1(const struct cgroup_dirs *dirs, const char *controller);
const struct cgroup_dir *cgroup_dir_v2(const struct cgroup_dirs *dirs);
/* A controller that no v1 hierarchy has can only be on the v2 tree. */
const struct cgroup_dir *cgroup_dir_for(const struct cgroup_dirs *dirs, const char *controller);
const struct cgroup_dir *cgroup_dir_of(const struct cgroup_dirs *dirs, const struct cgroup_setting *setting);
/* The one that says which processes are the container's. */
const struct cgroup_dir *cgroup_dir_tracking(const struct cgroup_dirs *dirs);

/* Whether errno says that the cgroup has been removed. */
static inline bool cgroup_gone(void)
{
	return errno == ENOENT || errno == ENODEV;
}

/* These return -1 with errno set. */
int cgroup_file_open(const char *folder, const char *file, int flags);
int cgroup_file_set(const char *folder, const char *file, const char *value);
/* For short files: one read from the start, terminated, without the final newline. */
int cgroup_file_get_fd(int fd, char *text, size_t size);
int cgroup_file_get(const char *folder, const char *file, char *text, size_t size);
int cgroup_file_number(const char *folder, const char *file, uint64_t *value);
/* For files of any length. Null with errno set. */
const char *cgroup_file_text(struct oci_arena *arena, const char *folder, const char *file);
