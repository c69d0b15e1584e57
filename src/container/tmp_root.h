/*
 * The state folder of a user who has no better place than /tmp. It is /tmp/cleat-UID. But anyone can take
 * that name first, and then it is a spare: /tmp/cleat-UID.N, with the first number that was free.
 */
#pragma once

#include "libocispec/arena.h"
#include "sys/error.h"
#include "sys/host.h"

enum tmp_root_state {
	TMP_ROOT_FOUND,
	TMP_ROOT_FREE,  /* there is none, and the usual name is free */
	TMP_ROOT_TAKEN, /* there is none, and it will have to be a spare */
};

const char *tmp_root_usual(struct oci_arena *arena, const struct host *host);

/* Sets *path to the folder, or to the usual name if there is none. Returns an enum tmp_root_state, or -1. */
int tmp_root_find(struct oci_arena *arena, int proc, const struct host *host, const char **path,
		  struct error *err);

/* Makes the folder that tmp_root_find has missed. If the name in *path is taken, *path becomes a spare. */
int tmp_root_make(struct oci_arena *arena, const struct host *host, const char **path, struct error *err);
