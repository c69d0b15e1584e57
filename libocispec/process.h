/* The `process` section of config.json, which is also the document that `exec --process` reads. */
#pragma once

#include "libocispec/types.h"

struct oci_user {
	bool set;
	struct oci_u32 uid, gid, umask;
	struct oci_u32s additional_gids;
	const char *username;
};

struct oci_console_size {
	bool set;
	uint64_t height, width;
};

struct oci_capabilities {
	bool set;
	struct oci_strings bounding, effective, inheritable, permitted, ambient;
};

struct oci_rlimit {
	const char *type;
	uint64_t hard, soft;
};
struct oci_rlimits OCI_LIST(struct oci_rlimit);

struct oci_scheduler {
	bool set;
	const char *policy;
	int32_t nice, priority;
	struct oci_strings flags;
	uint64_t runtime, deadline, period;
};

struct oci_io_priority {
	bool set;
	const char *class;
	int32_t priority;
};

struct oci_cpu_affinity {
	bool set;
	const char *initial, *final;
};

struct oci_process {
	bool set;
	bool terminal;
	struct oci_console_size console_size;
	struct oci_user user;
	struct oci_strings args;
	const char *command_line;
	struct oci_strings env;
	const char *cwd;
	struct oci_capabilities capabilities;
	struct oci_rlimits rlimits;
	struct oci_bool no_new_privileges;
	const char *apparmor_profile;
	struct oci_i32 oom_score_adj;
	struct oci_scheduler scheduler;
	const char *selinux_label;
	struct oci_io_priority io_priority;
	struct oci_cpu_affinity exec_cpu_affinity;
};

extern const struct oci_schema oci_process_schema;
