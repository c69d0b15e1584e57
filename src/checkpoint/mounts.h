/*
 * A container's mounts across a checkpoint. CRIU saves the filesystems that are the container's own, and has
 * to be told of each external one, in the text "mnt[KEY]:VALUE", which has no escapes:
 *
 *   dump      mnt[POINT]:mN      POINT is where the image's links have led, so it must hold no bracket
 *   restore   mnt[mN]:STAGE/mN   nothing here comes from the image, the config or the checkpoint
 *
 * N is the mount's place in the list. A checkpoint names no source: restore takes each from a root that it
 * has built from the config, as create would.
 */
#pragma once

#include <sys/types.h>

#include "config/rootfs/rootfs.h"
#include "libocispec/arena.h"
#include "libocispec/types.h"
#include "sys/error.h"

/* Covered only in CRIU's own mount namespace. The root of a user namespace can reach it. */
#define MOUNTS_STAGE "/dev/shm"
#define MOUNTS_STAGED_ROOT MOUNTS_STAGE "/root"

struct saved_mount {
	const char *point, *type;
	uint32_t restrictions; /* ST_RDONLY, ST_NOSUID, ST_NODEV, ST_NOEXEC */
	bool external;
};
struct saved_mounts OCI_LIST(struct saved_mount);

/* The mounts that the process can see. Refuses those that a checkpoint could not bring back. */
int mounts_survey(struct oci_arena *arena, int proc, pid_t pid, struct saved_mounts *mounts,
		  struct error *err);

bool mounts_equal(const struct saved_mounts *a, const struct saved_mounts *b);

/* The text for an external mount. */
const char *mounts_for_dump(struct oci_arena *arena, const struct saved_mount *mount, size_t index);
const char *mounts_for_restore(struct oci_arena *arena, size_t index);

/*
 * Older releases followed a link before they applied a ".." in a destination. Respells the destinations of an
 * opened root's plan where the checkpoint shows that this happened.
 */
void mounts_keep_places(const struct rootfs *root, const struct oci_mounts *specs,
			const struct saved_mounts *saved);

/*
 * In a mount namespace made for CRIU, with root built from the config. Refuses a checkpoint whose mounts
 * would differ from root's, and puts root and its external mounts where CRIU is told to look.
 */
int mounts_stage(const struct rootfs *root, const struct saved_mounts *saved, struct error *err);
