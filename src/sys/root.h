/*
 * The only resolver of paths inside a container's root. The image and its volumes are hostile and may
 * change under us, so a path is resolved once, by the kernel, and only the descriptor is used afterwards.
 * One exception: a process that is already confined explains a failed execve by itself
 * (config/process/program.c). Functions return -1 with errno set.
 */
#pragma once

#include <sys/types.h>

#include "libocispec/document.h"

/* Opens path as if root were "/", so no link or ".." leads out. Refuses the magic links of /proc. */
int root_open(int root, const char *path, int flags);

/* As root_open, but fails with ELOOP if any component is a symbolic link. */
int root_open_literal(int root, const char *path, int flags);

/* As root_open_literal, in the root of the calling process. */
int root_open_on_host(const char *path, int flags);

/* As root_open, but fails with EXDEV if the path enters another mount. */
int root_open_unmounted(int root, const char *path, int flags);

/*
 * An O_PATH descriptor for path. What is missing is made: folders on the way, and at the end a folder
 * (S_IFDIR) or an empty file (S_IFREG). A dangling link has its target made.
 */
int root_make(int root, const char *path, mode_t type);

/* As root_make, in fewer calls if the path is known to be missing and its folder is there. */
int root_make_absent(int root, const char *path, mode_t type);

/*
 * Makes and opens the folder that holds path, and points *name at path's last component. Use the two only
 * with calls that do not follow a link, such as mknodat.
 */
int root_make_parent(int root, const char *path, const char **name);

/*
 * Reads at most limit bytes from the start of a regular file. Any other type of file fails with EINVAL before
 * it is opened for reading, as opening a device can have effects.
 */
int root_read(struct oci_arena *arena, int root, const char *path, size_t limit, struct oci_text *text);
