/*
 * config.json. Names from a fixed set (a namespace type, a seccomp action) stay strings: the planner
 * converts them.
 */
#pragma once

#include "libocispec/process.h"
#include "libocispec/resources.h"

#define OCI_VERSION_MIN "1.0.0"
#define OCI_VERSION_MAX "1.3.0"

struct oci_root {
	bool set;
	const char *path;
	bool readonly;
};

struct oci_id_mapping {
	uint32_t container_id, host_id, size;
};
struct oci_id_mappings OCI_LIST(struct oci_id_mapping);

struct oci_mount {
	const char *destination, *type, *source;
	struct oci_strings options;
	struct oci_id_mappings uid_mappings, gid_mappings;
};
struct oci_mounts OCI_LIST(struct oci_mount);

struct oci_hook {
	const char *path;
	struct oci_strings args, env;
	struct oci_i32 timeout;
};
struct oci_hook_list OCI_LIST(struct oci_hook);

struct oci_hooks {
	bool set;
	struct oci_hook_list prestart, create_runtime, create_container, start_container, poststart, poststop;
};

struct oci_namespace {
	const char *type, *path;
};
struct oci_namespaces OCI_LIST(struct oci_namespace);

struct oci_device {
	const char *path, *type;
	struct oci_i64 major, minor;
	struct oci_u32 file_mode, uid, gid;
};
struct oci_devices OCI_LIST(struct oci_device);

struct oci_net_device {
	const char *key;
	const char *name;
};
struct oci_net_devices OCI_LIST(struct oci_net_device);

struct oci_syscall_arg {
	uint32_t index;
	uint64_t value, value_two;
	const char *op;
};

struct oci_syscall {
	struct oci_strings names;
	const char *action;
	struct oci_u32 errno_ret;
	struct OCI_LIST(struct oci_syscall_arg) args;
};

struct oci_seccomp {
	bool set;
	const char *default_action;
	struct oci_u32 default_errno_ret;
	struct oci_strings architectures, flags;
	const char *listener_path, *listener_metadata;
	struct OCI_LIST(struct oci_syscall) syscalls;
};

struct oci_intel_rdt {
	bool set;
	const char *clos_id;
	struct oci_strings schemata;
	const char *l3_cache_schema, *mem_bw_schema;
	bool enable_monitoring;
	bool enable_cmt, enable_mbm; /* before 1.3 */
};

struct oci_memory_policy {
	bool set;
	const char *mode, *nodes;
	struct oci_strings flags;
};

struct oci_personality {
	bool set;
	const char *domain;
	struct oci_strings flags;
};

struct oci_time_offset {
	const char *key;
	int64_t secs;
	uint32_t nanosecs;
};

struct oci_linux {
	bool set;
	struct oci_id_mappings uid_mappings, gid_mappings;
	struct oci_map sysctl;
	struct oci_resources resources;
	const char *cgroups_path;
	struct oci_namespaces namespaces;
	struct oci_devices devices;
	struct oci_net_devices net_devices;
	struct oci_seccomp seccomp;
	const char *rootfs_propagation;
	struct oci_strings masked_paths, readonly_paths;
	const char *mount_label;
	struct oci_intel_rdt intel_rdt;
	struct oci_memory_policy memory_policy;
	struct oci_personality personality;
	struct OCI_LIST(struct oci_time_offset) time_offsets;
};

/* Another platform's section: only its presence is kept. */
struct oci_foreign {
	bool set;
};

struct oci_config {
	const char *oci_version;
	struct oci_process process;
	struct oci_root root;
	const char *hostname, *domainname;
	struct oci_mounts mounts;
	struct oci_hooks hooks;
	struct oci_map annotations;
	struct oci_linux linux_;
	struct oci_foreign solaris, windows, vm, zos, freebsd;
};

extern const struct oci_schema oci_config_schema;
