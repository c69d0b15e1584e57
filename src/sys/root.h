/*
 * The only resolver of paths inside a container's root. The image and its volumes are hostile and may
 * change under us, so a path is resolved once, by the kernel, and only the descriptor is used afterwards.
 * One exception: a process that is already confined explains a failed execve by itself
 * (config/process/program.c). Functions return -1 with errno set.
 */
#pragma once

#include <sys/types.h>

#include "libocispec/document.h"

/* Links and ".." stay inside root; /proc's magic links are refused. */
int root_open(int root, const char *path, int flags);

/* Refuses every link on the way, with ELOOP. */
int root_open_literal(int root, const char *path, int flags);

/* Refuses to enter a mount, with EXDEV. */
int root_open_unmounted(int root, const char *path, int flags);

/*
 * An O_PATH descriptor for path. What is missing is made: folders on the way, and at the end a folder
 * (S_IFDIR) or an empty file (S_IFREG). A dangling link has its target made.
 */
int root_make(int root, const char *path, mode_t type);

/* Makes path's folder, and points *name at the last component, for *at calls that do not follow. */
int root_make_parent(int root, const char *path, const char **name);

/* At most limit bytes from the start of a regular file. Anything else is EINVAL, and is not even opened. */
int root_read(struct oci_arena *arena, int root, const char *path, size_t limit, struct oci_text *text);
