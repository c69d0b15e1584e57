/* What a sandbox is asked to be, by flags or by a policy file. Values stay text until the config is built. */
#pragma once

#include "libocispec/document.h"
#include "sys/error.h"

enum { SANDBOX_MOST_PIDS = (1 << 22) - 1 }; /* the kernel's ceiling, less the tiny init */

struct sandbox_settings {
	struct oci_u32 version; /* of a policy file */
	struct oci_strings ro, rw, deny, env;
	const char *rootfs, *cwd, *network, *require_isolation;
	struct oci_bool tty;
	const char *timeout, *cpu_time, *memory, *output_limit;
	struct oci_u64 pids;

	const char *folder; /* where a policy's relative paths start; null for the caller's */
	const struct sandbox_settings
		*policy; /* after a merge. Its paths stay there, as they start elsewhere. */
};

/* name is for messages. An unknown key is an error. */
int sandbox_policy_parse(struct oci_arena *arena, const char *name, struct oci_text text,
			 struct sandbox_settings *policy, struct error *err);

/* path may be "-". */
int sandbox_policy_load(struct oci_arena *arena, const char *path, struct sandbox_settings *policy,
			struct error *err);

/* Rewords an error about an option that only the policy has given. flags are as before the merge. */
void sandbox_policy_blame(const char *path, const struct sandbox_settings *policy,
			  const struct sandbox_settings *flags, struct error *err);

/* Fills what the flags leave open from the policy, which must outlive them. Lists add up. */
void sandbox_settings_merge(struct oci_arena *arena, const struct sandbox_settings *policy,
			    struct sandbox_settings *flags);
