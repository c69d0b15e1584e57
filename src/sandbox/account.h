/* The one account that a sandbox knows. It is made up, so the host's own accounts are never looked up. */
#pragma once

#include "libocispec/arena.h"
#include "libocispec/types.h"

struct sandbox_account {
	const char *name; /* of the user and of the group; null if a share brings its own /etc/passwd */
	const char *home, *shell;
};

/* The account that agrees with env. Adds those of USER, LOGNAME and SHELL that env lacks. */
struct sandbox_account account_plan(struct oci_arena *arena, bool for_root, struct oci_strings *env);

/* The texts of /etc/passwd and /etc/group. */
const char *account_passwd(struct oci_arena *arena, const struct sandbox_account *account, uint32_t uid,
			   uint32_t gid);
const char *account_group(struct oci_arena *arena, const struct sandbox_account *account, uint32_t gid);
