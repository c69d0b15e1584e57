/*
 * process.user: ids, groups and umask; and the session keyring, which no namespace separates. user_plan is
 * pure and runs in the runtime. The child applies the plan.
 */
#pragma once

#include <sys/types.h>

#include "libocispec/process.h"
#include "sys/error.h"

struct user_plan {
	uid_t uid;
	gid_t gid;
	struct oci_u32s groups;
	bool keep_groups; /* run.oci.keep_original_groups */
	bool in_user_namespace;
	mode_t umask;
};

int user_plan(const struct oci_user *spec, const struct oci_map *annotations, bool in_user_namespace,
	      struct user_plan *plan, struct error *err);

/*
 * Takes the ids that will own the files made during set-up in a user namespace: its root's, or those of
 * process.user if it maps no root.
 */
int user_become_owner(const struct user_plan *plan, struct error *err);

/* Takes the final ids and groups. The permitted capabilities stay, for capabilities_set to choose from. */
int user_become(const struct user_plan *plan, struct error *err);

int user_new_keyring(struct error *err);
