/*
 * Mount trees as descriptors: made or cloned while detached, given their flags, and only then attached to
 * a descriptor of the place. No path is handed to the kernel twice. Errors here name no field; callers add
 * it.
 */
#pragma once

#include <sys/stat.h>

#include "config/mount/plan.h"

/* These return -1 with errno set. */
int tree_clone(int source, bool recursive);
int tree_set_flags(int tree, struct mount_flags flags, bool recursive);
int tree_set_propagation(int tree, struct mount_propagation propagation);
int tree_stop_sending(int tree); /* throughout: it still receives its peers' mounts */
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
 * Some options are beyond fsconfig, and mount(2) takes them only with a place to mount on. That folder is
 * covered for a moment; the result is detached all the same. Changes the working folder.
 */
bool tree_needs_place(const struct filesystem *fs);
int tree_create_at(const struct filesystem *fs, int place, struct error *err);

/* The part of either which makes nothing: the type, and each parameter that fsconfig can judge by itself. */
int tree_check(const struct filesystem *fs, struct error *err);

/* Changes the parameters of the filesystem mounted at tree. */
int tree_reconfigure(int tree, const struct oci_map *parameters, struct error *err);
