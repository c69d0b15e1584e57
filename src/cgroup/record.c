/* The stored form of a container's cgroups. */
#include "cgroup/cgroup.h"
#include "libocispec/schema.h"

const struct name cgroup_managers[] = {
	{ "cgroupfs", CGROUP_MANAGER_CGROUPFS },
	{ "systemd", CGROUP_MANAGER_SYSTEMD },
	{ "disabled", CGROUP_MANAGER_DISABLED },
	{ 0 },
};

static const struct oci_field dir_fields[] = {
	{ "mount", OCI_VALUE(struct cgroup_dir, mount), .required = true },
	{ "controllers", OCI_VALUE(struct cgroup_dir, controllers), .required = true },
	{ "path", OCI_VALUE(struct cgroup_dir, path), .required = true },
	{ "made", OCI_VALUE(struct cgroup_dir, made) },
};
static const struct oci_schema dir_schema = OCI_SCHEMA(struct cgroup_dir, dir_fields);

static const struct oci_field record_fields[] = {
	{ "manager", OCI_VALUE(struct cgroup_record, manager) },
	{ "dirs", OCI_OBJECT_LIST(struct cgroup_record, dirs, dir_schema) },
	{ "unit", OCI_VALUE(struct cgroup_record, unit) },
	{ "userManager", OCI_VALUE(struct cgroup_record, user_manager) },
	{ "unitMayLinger", OCI_VALUE(struct cgroup_record, unit_may_linger) },
};
const struct oci_schema cgroup_record_schema = OCI_SCHEMA(struct cgroup_record, record_fields);
