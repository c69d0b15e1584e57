/*
 * The list of a container's mounts that a checkpoint keeps.
 *
 * CRIU saves the filesystems that are the container's own, such as a tmpfs. Any other mount, such as a
 * volume, is "external": CRIU has to be told of it, in the text "mnt[KEY]:VALUE", which has no escapes.
 *
 *   dump      mnt[POINT]:mN      POINT is where the image's links have led, so it must hold no bracket
 *   restore   mnt[mN]:STAGE/mN   nothing here comes from the image, the config or the checkpoint
 *
 * N is the mount's place in the list. A checkpoint names no source: restore takes each from a root that it
 * has built from the config (stage.h).
 */
#pragma once

#include <sys/statvfs.h>
#include <sys/types.h>

#include "sys/error.h"
#include "sys/text/mount_table.h"

/*
 * The folder in which CRIU finds the sources at a restore. It is /dev/shm because the root user of a user
 * namespace can reach that. It is covered only in CRIU's own mount namespace.
 */
#define MOUNTS_STAGE "/dev/shm"
#define MOUNTS_STAGED_ROOT MOUNTS_STAGE "/root"

/* The mount flags that a checkpoint keeps. They have the same values as MOUNT_ATTR_RDONLY and its like. */
enum { MOUNTS_RESTRICTIONS = ST_RDONLY | ST_NOSUID | ST_NODEV | ST_NOEXEC };

struct saved_mount {
	const char *point, *type;
	uint32_t restrictions; /* some of MOUNTS_RESTRICTIONS */
	bool external;
};
struct saved_mounts OCI_LIST(struct saved_mount);

/* Lists the mounts that the process can see. Fails if a checkpoint could not bring one of them back. */
int mounts_survey(struct oci_arena *arena, int proc, pid_t pid, struct saved_mounts *mounts,
		  struct error *err);

bool mounts_equal(const struct saved_mounts *a, const struct saved_mounts *b);

/* Returns null if there is no mount on point. */
const struct saved_mount *mounts_find(const struct saved_mounts *mounts, const char *point);

/* The text that tells CRIU of an external mount. */
const char *mounts_for_dump(struct oci_arena *arena, const struct saved_mount *mount, size_t index);
const char *mounts_for_restore(struct oci_arena *arena, size_t index);

/* The steps of mounts_survey, with which a restore examines the root that it has built. */
int mounts_read_table(struct oci_arena *arena, int proc, const char *process, struct mount_table *table,
		      struct error *err);
int mounts_read_restrictions(int fd, uint32_t *flags);

/* Describes the mount at point in root. Returns 1 if it is the row's, 0 if another hides the row's, or -1. */
int mounts_examine(int root, const struct mount_row *row, const char *point, struct saved_mount *mount,
		   struct error *err);
