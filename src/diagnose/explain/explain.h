/*
 * `cleat explain`: the plan that create would carry out, as values that are ready to print. They never
 * include the value of an environment variable. No function here makes a system call.
 */
#pragma once

#include "cgroup/devices/devices.h"
#include "config/plan.h"
#include "diagnose/explain/weaknesses.h"

struct explained_namespace {
	const char *type;
	const char *mode; /* new, joined or host */
	const char *path;
};

struct explained_mount {
	const char *destination, *type, *source;
	struct oci_strings options;
	struct OCI_LIST(
		const struct mount_entry) contents; /* a file's text may be a secret, and is not shown */
};

struct explained_process {
	struct oci_strings args;
	struct oci_strings environment; /* only the names */
	const char *cwd;
	const char *cpus; /* the value of ANNOTATION_CPUS, or null */
	bool terminal, no_new_privileges;
	uint32_t uid, gid;
	struct oci_u32s groups;
	struct oci_strings bounding, permitted, effective, inheritable, ambient;
	struct OCI_LIST(const struct rlimit_plan) rlimits;
	const char *apparmor_profile, *selinux_label;
};

struct explained_cgroup {
	const char *manager, *unit;
	struct oci_strings folders;
	struct cgroup_settings settings;
	struct cgroup_devices devices;
};

struct explained_action {
	const char *action;
	uint32_t calls;       /* how many system calls the rules with this action list */
	uint32_t conditional; /* how many of those have conditions on their arguments */
};

struct explained_seccomp {
	bool set;
	const char *default_action, *listener_path;
	struct oci_strings architectures;
	struct OCI_LIST(struct explained_action) actions;
};

struct explained_hook {
	const char *kind, *path;
	struct oci_i32 timeout;
};

struct explanation {
	struct OCI_LIST(struct explained_namespace) namespaces;
	struct oci_id_mappings uid_mappings, gid_mappings;
	const char *root;
	bool root_readonly, regular_masks;
	struct OCI_LIST(struct explained_mount) mounts;
	struct devices_plan devices;
	struct oci_strings masked_paths, readonly_paths;
	struct sysctl_plan sysctls;
	struct explained_process process;
	struct supervision_plan supervision;
	struct explained_cgroup cgroup;
	struct explained_seccomp seccomp;
	struct landlock_plan landlock;
	struct OCI_LIST(struct explained_hook) hooks;
	struct weaknesses weaknesses;
};

void explain_plan(struct oci_arena *arena, const struct plan *plan, const struct host *host,
		  struct explanation *out);
const char *explain_json(struct oci_arena *arena, const struct explanation *explanation);

/* The letter that linux.devices uses for the type: c, b or p. */
const char *explain_device_type(const struct device_plan *device);
