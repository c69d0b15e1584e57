/* Security modules: the AppArmor profile and the SELinux labels of a container's process and mounts. */
#pragma once

#include "libocispec/process.h"
#include "sys/error.h"

/* False when configure left the module out. A config that needs it is then refused. */
extern const bool apparmor_built, selinux_built;

/* A null member asks for nothing. */
struct lsm_plan {
	const char *apparmor_profile;
	const char *selinux_label;
	const char *mount_label; /* holds no quote, so it may go between quotes in a context option */
	bool no_new_privileges;
	bool apparmor_stacks; /* from lsm_prepare: the profile is added to ours instead of replacing it */
};

/* Pure. */
int lsm_plan(const struct oci_process *process, const char *mount_label, struct lsm_plan *plan,
	     struct error *err);

/*
 * In the runtime, before the clone: checks that each module asked for is on and accepts its labels, and
 * clears the members that have nothing to do on this host. Makes no system call for an empty plan.
 */
int lsm_prepare(struct lsm_plan *plan, int proc, struct error *err);

/* In the child, before it joins a new session keyring. proc is the runtime's handle from sys/procfs.h. */
int lsm_label_keyring(const struct lsm_plan *plan, int proc, struct error *err);

/* In the child, before its credentials drop. The labels take effect at its next execve. */
int lsm_label_exec(const struct lsm_plan *plan, int proc, struct error *err);
