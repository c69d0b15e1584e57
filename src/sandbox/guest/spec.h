/*
 * What the keeper tells the monitor of the guest to make. It is a JSON file, GUEST_SPEC, which is the
 * program's only input beside the orders. The two programs have to be of one build.
 *
 * On the socket `orders` the monitor first sends a struct error, which is empty once the guest is ready for
 * commands. It bounds the boot itself. From then on it follows inside/order.h.
 */
#pragma once

#include "libocispec/schema.h"

/* Paths in the container. /tmp is a small tmpfs of the monitor's own. */
#define GUEST_VIEW "/view"
#define GUEST_TOOLS "/tools"
#define GUEST_PROGRAM GUEST_TOOLS "/cleat-guest"
#define GUEST_SPEC GUEST_TOOLS "/spec.json"

struct guest_spec {
	const char *commit;
	const char *backend;
	uint32_t orders;            /* a descriptor */
	struct oci_u32s passed_fds; /* the monitor's, which a one-off command gets under the same numbers */

	/* The commands' ids, which are the monitor's too, and those of what they may write in the view. */
	uint32_t uid, gid, umask;
	uint32_t cpus;

	/* For all commands together; 0 for no limit. */
	uint64_t memory, pids;

	/*
	 * The guest mounts its own /proc, /dev, /sys and scratch space over the view's empty folders. Of
	 * /tmp, /var/tmp and /dev/shm, scratch lists those that no share replaces. The first two share one
	 * size.
	 */
	struct oci_strings scratch;
	uint64_t scratch_size;
	struct oci_strings covered; /* the shares that lie below those folders, and have to show again */

	bool host_network, has_relay;   /* with neither, there is only a loopback */
	struct oci_u32s loopback_ports; /* of the guest's loopback, which lead to the container's */
	struct oci_u32s published;      /* of the container's loopback, which lead to the guest's */
	bool has_doctor; /* its folder in the view has a socket, which the guest's own leads to */

	/* For the kind of guest: paths in the container, and other settings. */
	struct oci_map settings;
};

extern const struct oci_schema guest_spec_schema;
