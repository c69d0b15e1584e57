/* What a sandbox is asked to be, by flags or by a policy file. Values stay text until the config is built. */
#pragma once

#include "libocispec/document.h"
#include "sys/error.h"

struct sandbox_settings {
	struct oci_u32 version; /* of a policy file */
	struct oci_strings ro, rw, deny, env;
	const char *rootfs, *cwd, *network, *require_isolation;
	struct oci_bool tty;
	const char *timeout, *cpu_time, *memory, *output_limit;
	struct oci_u64 pids;

	/* After a merge. They stay apart, as a flag for the same destination replaces them. */
	struct oci_strings policy_ro, policy_rw;
};

/* name is for messages. An unknown key is an error. */
int sandbox_policy_parse(struct oci_arena *arena, const char *name, struct oci_text text,
			 struct sandbox_settings *policy, struct error *err);

/* Fills what the flags leave open from the policy. Lists add up. */
void sandbox_settings_merge(struct oci_arena *arena, const struct sandbox_settings *policy,
			    struct sandbox_settings *flags);
