#include "libocispec/features.h"

#include "libocispec/schema.h"

static const struct oci_field feature_fields[] = {
	{ "enabled", OCI_VALUE(struct oci_feature, enabled) },
};
static const struct oci_schema feature_schema = OCI_OPTIONAL_SCHEMA(struct oci_feature, feature_fields);

static const struct oci_field cgroup_features_fields[] = {
	{ "v1", OCI_VALUE(struct oci_cgroup_features, v1) },
	{ "v2", OCI_VALUE(struct oci_cgroup_features, v2) },
	{ "systemd", OCI_VALUE(struct oci_cgroup_features, systemd) },
	{ "systemdUser", OCI_VALUE(struct oci_cgroup_features, systemd_user) },
	{ "rdma", OCI_VALUE(struct oci_cgroup_features, rdma) },
};
static const struct oci_schema cgroup_features_schema =
	OCI_OPTIONAL_SCHEMA(struct oci_cgroup_features, cgroup_features_fields);

static const struct oci_field seccomp_features_fields[] = {
	{ "enabled", OCI_VALUE(struct oci_seccomp_features, enabled) },
	{ "actions", OCI_VALUE(struct oci_seccomp_features, actions) },
	{ "operators", OCI_VALUE(struct oci_seccomp_features, operators) },
	{ "archs", OCI_VALUE(struct oci_seccomp_features, archs) },
	{ "knownFlags", OCI_VALUE(struct oci_seccomp_features, known_flags) },
	{ "supportedFlags", OCI_VALUE(struct oci_seccomp_features, supported_flags) },
};
static const struct oci_schema seccomp_features_schema =
	OCI_OPTIONAL_SCHEMA(struct oci_seccomp_features, seccomp_features_fields);

static const struct oci_field intel_rdt_features_fields[] = {
	{ "enabled", OCI_VALUE(struct oci_intel_rdt_features, enabled) },
	{ "schemata", OCI_VALUE(struct oci_intel_rdt_features, schemata) },
	{ "monitoring", OCI_VALUE(struct oci_intel_rdt_features, monitoring) },
};
static const struct oci_schema intel_rdt_features_schema =
	OCI_OPTIONAL_SCHEMA(struct oci_intel_rdt_features, intel_rdt_features_fields);

static const struct oci_field memory_policy_features_fields[] = {
	{ "modes", OCI_VALUE(struct oci_memory_policy_features, modes) },
	{ "flags", OCI_VALUE(struct oci_memory_policy_features, flags) },
};
static const struct oci_schema memory_policy_features_schema =
	OCI_OPTIONAL_SCHEMA(struct oci_memory_policy_features, memory_policy_features_fields);

static const struct oci_field mount_features_fields[] = {
	{ "idmap", OCI_OBJECT(struct oci_mount_features, idmap, feature_schema) },
};
static const struct oci_schema mount_features_schema =
	OCI_OPTIONAL_SCHEMA(struct oci_mount_features, mount_features_fields);

static const struct oci_field linux_features_fields[] = {
	{ "namespaces", OCI_VALUE(struct oci_linux_features, namespaces) },
	{ "capabilities", OCI_VALUE(struct oci_linux_features, capabilities) },
	{ "cgroup", OCI_OBJECT(struct oci_linux_features, cgroup, cgroup_features_schema) },
	{ "seccomp", OCI_OBJECT(struct oci_linux_features, seccomp, seccomp_features_schema) },
	{ "apparmor", OCI_OBJECT(struct oci_linux_features, apparmor, feature_schema) },
	{ "selinux", OCI_OBJECT(struct oci_linux_features, selinux, feature_schema) },
	{ "intelRdt", OCI_OBJECT(struct oci_linux_features, intel_rdt, intel_rdt_features_schema) },
	{ "memoryPolicy",
	  OCI_OBJECT(struct oci_linux_features, memory_policy, memory_policy_features_schema) },
	{ "mountExtensions", OCI_OBJECT(struct oci_linux_features, mount_extensions, mount_features_schema) },
	{ "netDevices", OCI_OBJECT(struct oci_linux_features, net_devices, feature_schema) },
};
static const struct oci_schema linux_features_schema =
	OCI_OPTIONAL_SCHEMA(struct oci_linux_features, linux_features_fields);

static const struct oci_field features_fields[] = {
	{ "ociVersionMin", OCI_VALUE(struct oci_features, oci_version_min), .required = true },
	{ "ociVersionMax", OCI_VALUE(struct oci_features, oci_version_max), .required = true },
	{ "hooks", OCI_VALUE(struct oci_features, hooks) },
	{ "mountOptions", OCI_VALUE(struct oci_features, mount_options) },
	{ "linux", OCI_OBJECT(struct oci_features, linux_, linux_features_schema) },
	{ "annotations", OCI_VALUE(struct oci_features, annotations) },
	{ "potentiallyUnsafeConfigAnnotations",
	  OCI_VALUE(struct oci_features, potentially_unsafe_config_annotations) },
};
const struct oci_schema oci_features_schema = OCI_SCHEMA(struct oci_features, features_fields);
