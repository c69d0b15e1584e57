/*
 * Reading and writing whole files on paths that we trust. Paths inside a container go through root.h instead.
 * On failure, the functions return -1 with errno set, and the caller words the error.
 */
#pragma once

#include "libocispec/document.h"

/* Reads to the end and terminates the text. Fails with EFBIG if there are more than limit bytes. */
int file_read_fd(struct oci_arena *arena, int fd, size_t limit, struct oci_text *text);
int file_read(struct oci_arena *arena, int dir, const char *path, size_t limit, struct oci_text *text);

/* Writes value to an existing file in a single call, as cgroup and proc files take one value per write. */
int file_set_fd(int fd, const char *value);
int file_set(int dir, const char *path, const char *value);

/* Makes path and its missing parents. */
int file_make_dirs(const char *path, unsigned mode);

/* Removes name and, if it is a folder, what is in it. Follows no link. A missing name is success. */
int file_remove_tree(int dir, const char *name);
