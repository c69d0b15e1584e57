/*
 * The kernel's mount API, for any process. A tree is a descriptor of a mount and those below it. It is made
 * or cloned while detached, given its flags, and only then attached to a descriptor of its place, so no path
 * is resolved twice. Errors here name no field; callers add it.
 */
#pragma once

#include <sys/stat.h>

#include "config/mount/plan.h"

/* These return -1 with errno set. */
int tree_clone(int source, bool recursive);
int tree_set_flags(int tree, struct mount_flags flags, bool recursive);
int tree_set_propagation(int tree, struct mount_propagation propagation);
int tree_stop_sending(int tree); /* makes each shared mount in tree a slave */
int tree_attach(int tree, int target);
int tree_detach(int tree);  /* changes the working folder */
int tree_find_top(int dir); /* the root of the mount that dir is on */

/* A clone that shares no mount events with its source, and one that only receives them. */
int tree_clone_private(int source, bool recursive, struct mount_flags flags);
int tree_clone_slave(int source, bool recursive, struct mount_flags flags);

/* Type, mode, owner, size, device number and place (mount id and inode). */
int tree_stat(int fd, struct statx *st);
bool tree_same_place(const struct statx *a, const struct statx *b);

struct filesystem {
	const char *type, *source;
	struct oci_map parameters;
	struct oci_pair extra[3]; /* set before parameters; a null key is skipped */
	uint64_t flags;           /* MOUNT_ATTR_* */
};

/* A new filesystem, detached. The error carries the filesystem's own explanation. */
int tree_create(const struct filesystem *fs, struct error *err);

/*
 * fsconfig cannot take some options, and tree_needs_place says whether fs has one. tree_create_at then uses
 * mount(2), which needs a folder to mount on. That folder is covered only for a moment, and the result is
 * detached. It changes the working folder.
 */
bool tree_needs_place(const struct filesystem *fs);
int tree_create_at(const struct filesystem *fs, int place, struct error *err);

/* Checks the type, and each parameter that fsconfig can judge by itself. It makes no filesystem. */
int tree_check(const struct filesystem *fs, struct error *err);

/* Changes the parameters of the filesystem mounted at tree. */
int tree_reconfigure(int tree, const struct oci_map *parameters, struct error *err);
