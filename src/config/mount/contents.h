/* The annotations that put files and folders into a new tmpfs. Neither the image nor the host is written. */
#pragma once

#include "config/mount/plan.h"

/* Each key goes on with a path of the container. The value is the file's text, or the folder's octal mode. */
#define ANNOTATION_FILE "run.cleat.file:"
#define ANNOTATION_FOLDER "run.cleat.folder:"

/* The value is a folder, which gets the doctor. */
#define ANNOTATION_DOCTOR "run.cleat.doctor"

/* Whether key is one of those annotations. */
bool contents_has_key(const char *key);

/* Pure, in the runtime. Gives each file and folder to the last new tmpfs among mounts that lies above it. */
int contents_plan(struct oci_arena *arena, const struct oci_map *annotations, struct mount_plans mounts,
		  struct error *err);

/*
 * In the process that builds the root. tree is the new tmpfs, which nobody else can reach yet. desk is a
 * socket that is to listen beside the doctor, or null.
 */
int contents_create(int tree, const struct mount_plan *mount, const int *desk, struct error *err);
