/* Reading a policy file: the sandbox's options as one JSON object. */
#pragma once

#include "libocispec/document.h"
#include "sandbox/options.h"

/*
 * environment is the caller's, and says what "~" means. name is what messages call the file. An unknown key
 * is an error. The plan checks the values later.
 */
int sandbox_policy_parse(struct oci_arena *arena, const char *const *environment, const char *name,
			 struct oci_text text, struct sandbox_origin *policy, struct error *err);

/* Also finds the folder at which the policy's relative paths start. path may be "-", for standard input. */
int sandbox_policy_load(struct oci_arena *arena, const char *const *environment, const char *path,
			struct sandbox_origin *policy, struct error *err);

/* What a request from libcleat may have beyond a policy's keys. */
struct sandbox_extras {
	struct oci_strings presets, policies;
	struct oci_u16 rows, columns;
};
int sandbox_policy_parse_request(struct oci_arena *arena, const char *const *environment,
				 struct oci_text text, struct sandbox_origin *policy,
				 struct sandbox_extras *extras, struct error *err);
