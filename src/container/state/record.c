#include "container/state/record.h"

#include <string.h>

#include "libocispec/schema.h"

#define VALUE(member) OCI_VALUE(struct record, member)

static const struct oci_field version_fields[] = {
	{ "version", VALUE(version) },
};
const struct oci_schema record_version_schema = OCI_SCHEMA(struct record, version_fields);

static const struct oci_field record_fields[] = {
	{ "version", VALUE(version), .required = true },
	{ "ociVersion", VALUE(oci_version), .required = true },
	{ "bundle", VALUE(bundle), .required = true },
	{ "rootfs", VALUE(rootfs), .required = true },
	{ "created", VALUE(created), .required = true },
	{ "annotations", VALUE(annotations) },
	{ "pid", VALUE(pid) },
	{ "startTime", VALUE(start_time) },
	{ "bootId", VALUE(boot_id) },
	{ "namespaces", VALUE(namespaces), .required = true },
	{ "stayedNamespaces", VALUE(already_in) },
	{ "ownsPids", VALUE(owns_pids) },
	{ "chrooted", VALUE(chrooted) },
	{ "keepsKeyring", VALUE(keeps_keyring) },
	{ "hasLateHooks", VALUE(has_late_hooks) },
	{ "notifySocket", VALUE(notify_socket) },
	{ "rootlessCgroups", VALUE(rootless_cgroups) },
	{ "devicesUpdated", VALUE(devices_updated) },
	{ "kept", VALUE(kept) },
	{ "deleted", VALUE(deleted) },
	{ "streams", VALUE(streams) },
	{ "cgroup", OCI_OBJECT(struct record, cgroup, cgroup_record_schema), .required = true },
	{ "intelRdt", OCI_OBJECT(struct record, rdt, rdt_record_schema) },
};
const struct oci_schema record_schema = OCI_SCHEMA(struct record, record_fields);

bool record_is_from_earlier_boot(const struct record *record, const struct host *host)
{
	return record->boot_id && *record->boot_id && *host->boot_id &&
	       strcmp(record->boot_id, host->boot_id) != 0;
}
