/*
 * The sandbox's one resolver: where a path leads, on the host or in a view that is not mounted yet, and
 * through which links. Nothing is created or read.
 *
 * A path of the host with no link in it is resolved by the kernel in one step, through sys/root.h. But the
 * kernel cannot say which links it would follow, and it knows nothing of the view. So any other path is put
 * to it one name at a time.
 */
#pragma once

#include "sandbox/view.h"

/* Set arena, and zero the rest. */
struct locator {
	struct oci_arena *arena;
	bool knows_here;
	const char *here;
};

struct location {
	const char *path;      /* absolute and with no link in it; names that do not exist are kept as text */
	const char *host_path; /* the same file on the host, or null if it is the sandbox's own, as in /tmp */
	struct oci_strings links; /* the host's paths of the links that were followed */
	int error;                /* 0, or the errno of the first name that could not be looked up */
};

/* The current folder, or null if it has been removed. */
const char *locator_here(struct locator *locator);

/* A relative path starts at the current folder. */
struct location locate_on_host(struct locator *locator, const char *path);

/* path is absolute. A link's target is taken as the command would take it: as a path of the sandbox. */
struct location locate_in_view(struct oci_arena *arena, const struct view *view, const char *path);

/* Whether the host has such a file. If not, errno says why. */
bool location_exists(const struct location *location);
