#include "libocispec/state.h"

#include "libocispec/schema.h"

static const struct oci_field state_fields[] = {
	{ "ociVersion", OCI_VALUE(struct oci_state, oci_version), .required = true },
	{ "id", OCI_VALUE(struct oci_state, id), .required = true },
	{ "pid", OCI_VALUE(struct oci_state, pid), .always = true },
	{ "status", OCI_VALUE(struct oci_state, status), .required = true },
	{ "bundle", OCI_VALUE(struct oci_state, bundle), .required = true },
	{ "rootfs", OCI_VALUE(struct oci_state, rootfs) },
	{ "created", OCI_VALUE(struct oci_state, created) },
	{ "annotations", OCI_VALUE(struct oci_state, annotations) },
	{ "owner", OCI_VALUE(struct oci_state, owner) },
};
const struct oci_schema oci_state_schema = OCI_SCHEMA(struct oci_state, state_fields);

static const struct oci_field process_state_fields[] = {
	{ "ociVersion", OCI_VALUE(struct oci_process_state, oci_version), .required = true },
	{ "fds", OCI_VALUE(struct oci_process_state, fds) },
	{ "pid", OCI_VALUE(struct oci_process_state, pid), .required = true },
	{ "metadata", OCI_VALUE(struct oci_process_state, metadata) },
	{ "state", OCI_OBJECT(struct oci_process_state, state, oci_state_schema), .required = true },
};
const struct oci_schema oci_process_state_schema = OCI_SCHEMA(struct oci_process_state, process_state_fields);
