/*
 * The plan of a container's AppArmor profile and SELinux labels. lsm_plan is pure and runs in the runtime.
 * lsm.h finishes the plan and applies it.
 */
#pragma once

#include "libocispec/process.h"
#include "sys/error.h"

/* The kernel takes a label, and the word before it, in one write of at most a page. */
enum { LSM_LONGEST_LABEL = 4000 };

/* A null member asks for nothing. */
struct lsm_plan {
	const char *apparmor_profile;
	const char *selinux_label;
	const char *mount_label; /* holds no quote, so it may go between quotes in a context option */
	bool no_new_privileges;
	bool apparmor_stacks; /* from lsm_prepare: the profile is added to ours instead of replacing it */
};

int lsm_plan(const struct oci_process *process, const char *mount_label, struct lsm_plan *plan,
	     struct error *err);
