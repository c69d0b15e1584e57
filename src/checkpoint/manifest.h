/*
 * cleat.json, the file in a checkpoint that holds what restore has to know beside CRIU's images. It is
 * written last, so its presence shows that the images are complete. Other releases read it too.
 */
#pragma once

#include "checkpoint/mounts.h"
#include "libocispec/config.h"

enum { MANIFEST_VERSION = 1 };

struct manifest {
	uint32_t version;
	uint32_t created, joined; /* namespaces, as CLONE_NEW* flags */
	const char *uids, *gids;  /* from manifest_mappings */
	bool terminal;
	bool apparmor;              /* a profile confines it */
	struct oci_strings streams; /* see streams.h */
	struct saved_mounts mounts;
};

/* Such as "0:100000:65536,65536:1000:1"; empty for none. */
const char *manifest_mappings(struct oci_arena *arena, const struct oci_id_mappings *mappings);

/* images is the folder, and path its name for errors. */
int manifest_remove(int images, const char *path, struct error *err);
int manifest_save(struct oci_arena *arena, int images, const char *path, struct manifest *manifest,
		  struct error *err);
int manifest_load(struct oci_arena *arena, int images, const char *path, struct manifest *manifest,
		  struct error *err);
