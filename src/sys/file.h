/* Whole files, on paths that we trust. Functions return -1 with errno set; the caller words the error. */
#pragma once

#include "libocispec/document.h"

/* Reads to the end and terminates the text. More than limit bytes is EFBIG. */
int file_read_fd(struct oci_arena *arena, int fd, size_t limit, struct oci_text *text);
int file_read(struct oci_arena *arena, int dir, const char *path, size_t limit, struct oci_text *text);

/* One write to an existing file, as cgroup and proc files want it. */
int file_set_fd(int fd, const char *value);
int file_set(int dir, const char *path, const char *value);

/* Makes path and its missing parents. */
int file_make_dirs(const char *path, unsigned mode);

/* Removes name and, if it is a folder, what is in it. Follows no link. A missing name is success. */
int file_remove_tree(int dir, const char *name);
