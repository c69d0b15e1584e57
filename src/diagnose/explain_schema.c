#include "diagnose/explain.h"

#include "libocispec/schema.h"

static const struct oci_field namespace_fields[] = {
	{ "type", OCI_VALUE(struct explained_namespace, type), .always = true },
	{ "mode", OCI_VALUE(struct explained_namespace, mode), .always = true },
	{ "path", OCI_VALUE(struct explained_namespace, path) },
};
static const struct oci_schema namespace_schema = OCI_SCHEMA(struct explained_namespace, namespace_fields);

static const struct oci_field mount_fields[] = {
	{ "destination", OCI_VALUE(struct explained_mount, destination), .always = true },
	{ "type", OCI_VALUE(struct explained_mount, type), .always = true },
	{ "source", OCI_VALUE(struct explained_mount, source) },
	{ "options", OCI_VALUE(struct explained_mount, options), .always = true },
};
static const struct oci_schema mount_schema = OCI_SCHEMA(struct explained_mount, mount_fields);

static const struct oci_field process_fields[] = {
	{ "args", OCI_VALUE(struct explained_process, args), .always = true },
	{ "env", OCI_VALUE(struct explained_process, environment), .always = true },
	{ "cwd", OCI_VALUE(struct explained_process, cwd), .always = true },
	{ "terminal", OCI_VALUE(struct explained_process, terminal), .always = true },
	{ "uid", OCI_VALUE(struct explained_process, uid), .always = true },
	{ "gid", OCI_VALUE(struct explained_process, gid), .always = true },
	{ "additionalGids", OCI_VALUE(struct explained_process, groups), .always = true },
	{ "bounding", OCI_VALUE(struct explained_process, bounding), .always = true },
	{ "permitted", OCI_VALUE(struct explained_process, permitted), .always = true },
	{ "effective", OCI_VALUE(struct explained_process, effective), .always = true },
	{ "inheritable", OCI_VALUE(struct explained_process, inheritable), .always = true },
	{ "ambient", OCI_VALUE(struct explained_process, ambient), .always = true },
	{ "noNewPrivileges", OCI_VALUE(struct explained_process, no_new_privileges), .always = true },
	{ "rlimits", OCI_VALUE(struct explained_process, rlimits), .always = true },
	{ "apparmorProfile", OCI_VALUE(struct explained_process, apparmor_profile) },
	{ "selinuxLabel", OCI_VALUE(struct explained_process, selinux_label) },
};
static const struct oci_schema process_schema = OCI_SCHEMA(struct explained_process, process_fields);

static const struct oci_field setting_fields[] = {
	{ "file", OCI_VALUE(struct explained_setting, file), .always = true },
	{ "value", OCI_VALUE(struct explained_setting, value), .always = true },
};
static const struct oci_schema setting_schema = OCI_SCHEMA(struct explained_setting, setting_fields);

static const struct oci_field cgroup_fields[] = {
	{ "manager", OCI_VALUE(struct explained_cgroup, manager), .always = true },
	{ "unit", OCI_VALUE(struct explained_cgroup, unit) },
	{ "folders", OCI_VALUE(struct explained_cgroup, folders), .always = true },
	{ "settings", OCI_OBJECT_LIST(struct explained_cgroup, settings, setting_schema), .always = true },
	{ "devices", OCI_VALUE(struct explained_cgroup, devices), .always = true },
};
static const struct oci_schema cgroup_schema = OCI_SCHEMA(struct explained_cgroup, cgroup_fields);

static const struct oci_field action_fields[] = {
	{ "action", OCI_VALUE(struct explained_action, action), .always = true },
	{ "calls", OCI_VALUE(struct explained_action, calls), .always = true },
	{ "conditional", OCI_VALUE(struct explained_action, conditional), .always = true },
};
static const struct oci_schema action_schema = OCI_SCHEMA(struct explained_action, action_fields);

static const struct oci_field seccomp_fields[] = {
	{ "defaultAction", OCI_VALUE(struct explained_seccomp, default_action), .always = true },
	{ "architectures", OCI_VALUE(struct explained_seccomp, architectures), .always = true },
	{ "actions", OCI_OBJECT_LIST(struct explained_seccomp, actions, action_schema), .always = true },
	{ "listenerPath", OCI_VALUE(struct explained_seccomp, listener_path) },
};
static const struct oci_schema seccomp_schema = OCI_OPTIONAL_SCHEMA(struct explained_seccomp, seccomp_fields);

static const struct oci_field hook_fields[] = {
	{ "kind", OCI_VALUE(struct explained_hook, kind), .always = true },
	{ "path", OCI_VALUE(struct explained_hook, path), .always = true },
	{ "timeout", OCI_VALUE(struct explained_hook, timeout) },
};
static const struct oci_schema hook_schema = OCI_SCHEMA(struct explained_hook, hook_fields);

static const struct oci_field weakness_fields[] = {
	{ "path", OCI_VALUE(struct weakness, path), .always = true },
	{ "message", OCI_VALUE(struct weakness, message), .always = true },
};
static const struct oci_schema weakness_schema = OCI_SCHEMA(struct weakness, weakness_fields);

static const struct oci_field explanation_fields[] = {
	{ "namespaces", OCI_OBJECT_LIST(struct explanation, namespaces, namespace_schema), .always = true },
	{ "uidMappings", OCI_VALUE(struct explanation, uid_mappings), .always = true },
	{ "gidMappings", OCI_VALUE(struct explanation, gid_mappings), .always = true },
	{ "root", OCI_VALUE(struct explanation, root), .always = true },
	{ "rootReadonly", OCI_VALUE(struct explanation, root_readonly), .always = true },
	{ "mounts", OCI_OBJECT_LIST(struct explanation, mounts, mount_schema), .always = true },
	{ "devices", OCI_VALUE(struct explanation, devices), .always = true },
	{ "maskedPaths", OCI_VALUE(struct explanation, masked_paths), .always = true },
	{ "readonlyPaths", OCI_VALUE(struct explanation, readonly_paths), .always = true },
	{ "sysctls", OCI_VALUE(struct explanation, sysctls), .always = true },
	{ "process", OCI_OBJECT(struct explanation, process, process_schema), .always = true },
	{ "cgroup", OCI_OBJECT(struct explanation, cgroup, cgroup_schema), .always = true },
	{ "seccomp", OCI_OBJECT(struct explanation, seccomp, seccomp_schema), .always = true },
	{ "hooks", OCI_OBJECT_LIST(struct explanation, hooks, hook_schema), .always = true },
	{ "weaknesses", OCI_OBJECT_LIST(struct explanation, weaknesses, weakness_schema), .always = true },
};
const struct oci_schema explanation_schema = OCI_SCHEMA(struct explanation, explanation_fields);
