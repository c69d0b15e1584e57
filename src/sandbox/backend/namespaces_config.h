/* From a sandbox's settings to the OCI config that carries them all. */
#pragma once

#include "libocispec/config.h"
#include "sandbox/policy.h"

struct sandbox_request {
	struct oci_arena *arena;
	const struct sandbox_settings *settings;
	struct oci_strings command;
	const char *const *environment; /* the caller's, for --env NAME; ends with a null */
	struct oci_strings reserved;    /* as for view_build */
	uint32_t uid, gid, umask;       /* the caller's */
	bool is_host_root;
};

int sandbox_spec(const struct sandbox_request *request, struct oci_config *config, struct error *err);
