#include "libocispec/config.h"

#include "libocispec/schema.h"

static const struct oci_field root_fields[] = {
	{ "path", OCI_VALUE(struct oci_root, path) },
	{ "readonly", OCI_VALUE(struct oci_root, readonly) },
};
static const struct oci_schema root_schema = OCI_OPTIONAL_SCHEMA(struct oci_root, root_fields);

/* hostID is required, because a forgotten one would read as 0, which is root. */
static const struct oci_field id_mapping_fields[] = {
	{ "containerID", OCI_VALUE(struct oci_id_mapping, container_id), .always = true },
	{ "hostID", OCI_VALUE(struct oci_id_mapping, host_id), .required = true },
	{ "size", OCI_VALUE(struct oci_id_mapping, size), .required = true },
};
static const struct oci_schema id_mapping_schema = OCI_SCHEMA(struct oci_id_mapping, id_mapping_fields);

static const struct oci_field mount_fields[] = {
	{ "destination", OCI_VALUE(struct oci_mount, destination), .required = true },
	{ "type", OCI_VALUE(struct oci_mount, type) },
	{ "source", OCI_VALUE(struct oci_mount, source) },
	{ "options", OCI_VALUE(struct oci_mount, options) },
	{ "uidMappings", OCI_OBJECT_LIST(struct oci_mount, uid_mappings, id_mapping_schema) },
	{ "gidMappings", OCI_OBJECT_LIST(struct oci_mount, gid_mappings, id_mapping_schema) },
};
static const struct oci_schema mount_schema = OCI_SCHEMA(struct oci_mount, mount_fields);

static const struct oci_field hook_fields[] = {
	{ "path", OCI_VALUE(struct oci_hook, path), .required = true },
	{ "args", OCI_VALUE(struct oci_hook, args) },
	{ "env", OCI_VALUE(struct oci_hook, env) },
	{ "timeout", OCI_VALUE(struct oci_hook, timeout) },
};
static const struct oci_schema hook_schema = OCI_SCHEMA(struct oci_hook, hook_fields);

static const struct oci_field hooks_fields[] = {
	{ "prestart", OCI_OBJECT_LIST(struct oci_hooks, prestart, hook_schema) },
	{ "createRuntime", OCI_OBJECT_LIST(struct oci_hooks, create_runtime, hook_schema) },
	{ "createContainer", OCI_OBJECT_LIST(struct oci_hooks, create_container, hook_schema) },
	{ "startContainer", OCI_OBJECT_LIST(struct oci_hooks, start_container, hook_schema) },
	{ "poststart", OCI_OBJECT_LIST(struct oci_hooks, poststart, hook_schema) },
	{ "poststop", OCI_OBJECT_LIST(struct oci_hooks, poststop, hook_schema) },
};
static const struct oci_schema hooks_schema = OCI_OPTIONAL_SCHEMA(struct oci_hooks, hooks_fields);

static const struct oci_field namespace_fields[] = {
	{ "type", OCI_VALUE(struct oci_namespace, type), .required = true },
	{ "path", OCI_VALUE(struct oci_namespace, path) },
};
static const struct oci_schema namespace_schema = OCI_SCHEMA(struct oci_namespace, namespace_fields);

static const struct oci_field device_fields[] = {
	{ "path", OCI_VALUE(struct oci_device, path), .required = true },
	{ "type", OCI_VALUE(struct oci_device, type), .required = true },
	{ "major", OCI_VALUE(struct oci_device, major) },
	{ "minor", OCI_VALUE(struct oci_device, minor) },
	{ "fileMode", OCI_VALUE(struct oci_device, file_mode) },
	{ "uid", OCI_VALUE(struct oci_device, uid) },
	{ "gid", OCI_VALUE(struct oci_device, gid) },
};
static const struct oci_schema device_schema = OCI_SCHEMA(struct oci_device, device_fields);

static const struct oci_field net_device_fields[] = {
	{ "name", OCI_VALUE(struct oci_net_device, name) },
};
static const struct oci_schema net_device_schema = OCI_SCHEMA(struct oci_net_device, net_device_fields);

static const struct oci_field syscall_arg_fields[] = {
	{ "index", OCI_VALUE(struct oci_syscall_arg, index), .always = true },
	{ "value", OCI_VALUE(struct oci_syscall_arg, value), .always = true },
	{ "valueTwo", OCI_VALUE(struct oci_syscall_arg, value_two) },
	{ "op", OCI_VALUE(struct oci_syscall_arg, op), .required = true },
};
static const struct oci_schema syscall_arg_schema = OCI_SCHEMA(struct oci_syscall_arg, syscall_arg_fields);

static const struct oci_field syscall_fields[] = {
	{ "names", OCI_VALUE(struct oci_syscall, names), .always = true },
	{ "action", OCI_VALUE(struct oci_syscall, action), .required = true },
	{ "errnoRet", OCI_VALUE(struct oci_syscall, errno_ret) },
	{ "args", OCI_OBJECT_LIST(struct oci_syscall, args, syscall_arg_schema) },
};
static const struct oci_schema syscall_schema = OCI_SCHEMA(struct oci_syscall, syscall_fields);

static const struct oci_field seccomp_fields[] = {
	{ "defaultAction", OCI_VALUE(struct oci_seccomp, default_action), .always = true },
	{ "defaultErrnoRet", OCI_VALUE(struct oci_seccomp, default_errno_ret) },
	{ "architectures", OCI_VALUE(struct oci_seccomp, architectures) },
	{ "flags", OCI_VALUE(struct oci_seccomp, flags) },
	{ "listenerPath", OCI_VALUE(struct oci_seccomp, listener_path) },
	{ "listenerMetadata", OCI_VALUE(struct oci_seccomp, listener_metadata) },
	{ "syscalls", OCI_OBJECT_LIST(struct oci_seccomp, syscalls, syscall_schema) },
};
static const struct oci_schema seccomp_schema = OCI_OPTIONAL_SCHEMA(struct oci_seccomp, seccomp_fields);

static const struct oci_field intel_rdt_fields[] = {
	{ "closID", OCI_VALUE(struct oci_intel_rdt, clos_id) },
	{ "schemata", OCI_VALUE(struct oci_intel_rdt, schemata) },
	{ "l3CacheSchema", OCI_VALUE(struct oci_intel_rdt, l3_cache_schema) },
	{ "memBwSchema", OCI_VALUE(struct oci_intel_rdt, mem_bw_schema) },
	{ "enableMonitoring", OCI_VALUE(struct oci_intel_rdt, enable_monitoring) },
	{ "enableCMT", OCI_VALUE(struct oci_intel_rdt, enable_cmt) },
	{ "enableMBM", OCI_VALUE(struct oci_intel_rdt, enable_mbm) },
};
static const struct oci_schema intel_rdt_schema = OCI_OPTIONAL_SCHEMA(struct oci_intel_rdt, intel_rdt_fields);

static const struct oci_field memory_policy_fields[] = {
	{ "mode", OCI_VALUE(struct oci_memory_policy, mode), .required = true },
	{ "nodes", OCI_VALUE(struct oci_memory_policy, nodes) },
	{ "flags", OCI_VALUE(struct oci_memory_policy, flags) },
};
static const struct oci_schema memory_policy_schema =
	OCI_OPTIONAL_SCHEMA(struct oci_memory_policy, memory_policy_fields);

static const struct oci_field personality_fields[] = {
	{ "domain", OCI_VALUE(struct oci_personality, domain), .required = true },
	{ "flags", OCI_VALUE(struct oci_personality, flags) },
};
static const struct oci_schema personality_schema =
	OCI_OPTIONAL_SCHEMA(struct oci_personality, personality_fields);

static const struct oci_field time_offset_fields[] = {
	{ "secs", OCI_VALUE(struct oci_time_offset, secs) },
	{ "nanosecs", OCI_VALUE(struct oci_time_offset, nanosecs) },
};
static const struct oci_schema time_offset_schema = OCI_SCHEMA(struct oci_time_offset, time_offset_fields);

static const struct oci_field linux_fields[] = {
	{ "uidMappings", OCI_OBJECT_LIST(struct oci_linux, uid_mappings, id_mapping_schema) },
	{ "gidMappings", OCI_OBJECT_LIST(struct oci_linux, gid_mappings, id_mapping_schema) },
	{ "sysctl", OCI_VALUE(struct oci_linux, sysctl) },
	{ "resources", OCI_OBJECT(struct oci_linux, resources, oci_resources_schema) },
	{ "cgroupsPath", OCI_VALUE(struct oci_linux, cgroups_path) },
	{ "namespaces", OCI_OBJECT_LIST(struct oci_linux, namespaces, namespace_schema) },
	{ "devices", OCI_OBJECT_LIST(struct oci_linux, devices, device_schema) },
	{ "netDevices", OCI_OBJECT_MAP(struct oci_linux, net_devices, net_device_schema) },
	{ "seccomp", OCI_OBJECT(struct oci_linux, seccomp, seccomp_schema) },
	{ "rootfsPropagation", OCI_VALUE(struct oci_linux, rootfs_propagation) },
	{ "maskedPaths", OCI_VALUE(struct oci_linux, masked_paths) },
	{ "readonlyPaths", OCI_VALUE(struct oci_linux, readonly_paths) },
	{ "mountLabel", OCI_VALUE(struct oci_linux, mount_label) },
	{ "intelRdt", OCI_OBJECT(struct oci_linux, intel_rdt, intel_rdt_schema) },
	{ "memoryPolicy", OCI_OBJECT(struct oci_linux, memory_policy, memory_policy_schema) },
	{ "personality", OCI_OBJECT(struct oci_linux, personality, personality_schema) },
	{ "timeOffsets", OCI_OBJECT_MAP(struct oci_linux, time_offsets, time_offset_schema) },
};
static const struct oci_schema linux_schema = OCI_OPTIONAL_SCHEMA(struct oci_linux, linux_fields);

static const struct oci_schema foreign_schema = { .size = sizeof(struct oci_foreign), .has_set = true };

static const struct oci_field config_fields[] = {
	{ "ociVersion", OCI_VALUE(struct oci_config, oci_version) },
	{ "process", OCI_OBJECT(struct oci_config, process, oci_process_schema) },
	{ "root", OCI_OBJECT(struct oci_config, root, root_schema) },
	{ "hostname", OCI_VALUE(struct oci_config, hostname) },
	{ "domainname", OCI_VALUE(struct oci_config, domainname) },
	{ "mounts", OCI_OBJECT_LIST(struct oci_config, mounts, mount_schema) },
	{ "hooks", OCI_OBJECT(struct oci_config, hooks, hooks_schema) },
	{ "annotations", OCI_VALUE(struct oci_config, annotations) },
	{ "linux", OCI_OBJECT(struct oci_config, linux_, linux_schema) },
	{ "solaris", OCI_OBJECT(struct oci_config, solaris, foreign_schema) },
	{ "windows", OCI_OBJECT(struct oci_config, windows, foreign_schema) },
	{ "vm", OCI_OBJECT(struct oci_config, vm, foreign_schema) },
	{ "zos", OCI_OBJECT(struct oci_config, zos, foreign_schema) },
	{ "freebsd", OCI_OBJECT(struct oci_config, freebsd, foreign_schema) },
};
const struct oci_schema oci_config_schema = OCI_SCHEMA(struct oci_config, config_fields);
