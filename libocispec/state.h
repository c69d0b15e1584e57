/* The state document, with the keys that engines expect beyond the specification's. */
#pragma once

#include "libocispec/types.h"

struct oci_state {
	const char *oci_version, *id;
	int32_t pid; /* always written; 0 when stopped */
	const char *status, *bundle, *rootfs, *created;
	struct oci_map annotations;
	const char *owner;
};

/* What a seccomp agent receives together with the notify descriptor. */
struct oci_process_state {
	const char *oci_version;
	struct oci_strings fds;
	int32_t pid;
	const char *metadata;
	struct oci_state state;
};

extern const struct oci_schema oci_state_schema, oci_process_state_schema;
