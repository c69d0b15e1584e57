/* Finds the right one among a container's cgroup folders, and reads and writes their control files. */
#pragma once

#include "cgroup/cgroup.h"

static inline bool cgroup_dir_is_v2(const struct cgroup_dir *dir)
{
	return !*dir->controllers;
}

/* These return null if there is none. controller is a name such as "cpu", or a file such as "cpu.max". */
const struct cgroup_dir *cgroup_dir_v1(const struct cgroup_dirs *dirs, const char *controller);
const struct cgroup_dir *cgroup_dir_v2(const struct cgroup_dirs *dirs);
/* Returns the v1 folder that has controller, or else the v2 one, which is the only other place for it. */
const struct cgroup_dir *cgroup_dir_for(const struct cgroup_dirs *dirs, const char *controller);
/* Returns the folder that setting's file is in. */
const struct cgroup_dir *cgroup_dir_of(const struct cgroup_dirs *dirs, const struct cgroup_setting *setting);
/* Returns the folder whose processes count as the container's: v2's, or the v1 freezer's, or the first. */
const struct cgroup_dir *cgroup_dir_tracking(const struct cgroup_dirs *dirs);

/* Whether errno says that the cgroup has been removed. */
static inline bool cgroup_gone(void)
{
	return errno == ENOENT || errno == ENODEV;
}

/* These return -1 with errno set. */
int cgroup_file_open(const char *folder, const char *file, int flags);
int cgroup_file_set(const char *folder, const char *file, const char *value);
/* These read a short file with one call, and give its text as a string without the final newline. */
int cgroup_file_get_fd(int fd, char *text, size_t size);
int cgroup_file_get(const char *folder, const char *file, char *text, size_t size);
int cgroup_file_number(const char *folder, const char *file, uint64_t *value);
/* Reads a file of any length. Returns null with errno set on failure. */
const char *cgroup_file_text(struct oci_arena *arena, const char *folder, const char *file);
