/* The features document. An absent value means "unknown", which is not the same as false or an empty list. */
#pragma once

#include "libocispec/types.h"

struct oci_feature {
	bool set;
	struct oci_bool enabled;
};

struct oci_cgroup_features {
	bool set;
	struct oci_bool v1, v2, systemd, systemd_user, rdma;
};

struct oci_seccomp_features {
	bool set;
	struct oci_bool enabled;
	struct oci_strings actions, operators, archs, known_flags, supported_flags;
};

struct oci_intel_rdt_features {
	bool set;
	struct oci_bool enabled, schemata, monitoring;
};

struct oci_memory_policy_features {
	bool set;
	struct oci_strings modes, flags;
};

struct oci_mount_features {
	bool set;
	struct oci_feature idmap;
};

struct oci_linux_features {
	bool set;
	struct oci_strings namespaces, capabilities;
	struct oci_cgroup_features cgroup;
	struct oci_seccomp_features seccomp;
	struct oci_feature apparmor, selinux;
	struct oci_intel_rdt_features intel_rdt;
	struct oci_memory_policy_features memory_policy;
	struct oci_mount_features mount_extensions;
	struct oci_feature net_devices;
};

struct oci_features {
	const char *oci_version_min, *oci_version_max;
	struct oci_strings hooks, mount_options;
	struct oci_linux_features linux_;
	struct oci_map annotations;
	struct oci_strings potentially_unsafe_config_annotations;
};

extern const struct oci_schema oci_features_schema;
