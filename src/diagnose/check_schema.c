#include "diagnose/check.h"

#include "libocispec/schema.h"

static const struct oci_field finding_fields[] = {
	{ "name", OCI_VALUE(struct finding, name), .always = true },
	{ "status", OCI_VALUE(struct finding, status), .always = true },
	{ "reason", OCI_VALUE(struct finding, reason), .always = true },
	{ "remedy", OCI_VALUE(struct finding, remedy), .always = true },
};
static const struct oci_schema finding_schema = OCI_SCHEMA(struct finding, finding_fields);

static const struct oci_field problem_fields[] = {
	{ "path", OCI_VALUE(struct problem, path), .always = true },
	{ "kind", OCI_VALUE(struct problem, kind), .always = true },
	{ "operation", OCI_VALUE(struct problem, operation), .always = true },
	{ "errno", OCI_VALUE(struct problem, number), .always = true },
	{ "message", OCI_VALUE(struct problem, message), .always = true },
	{ "remedy", OCI_VALUE(struct problem, remedy), .always = true },
};
static const struct oci_schema problem_schema = OCI_SCHEMA(struct problem, problem_fields);

static const struct oci_field check_fields[] = {
	{ "supported", OCI_VALUE(struct check, supported), .always = true },
	{ "reason", OCI_VALUE(struct check, reason), .always = true },
	{ "remedy", OCI_VALUE(struct check, remedy), .always = true },
	{ "backends", OCI_OBJECT_LIST(struct check, backends, finding_schema), .always = true },
	{ "capabilities", OCI_OBJECT_LIST(struct check, capabilities, finding_schema), .always = true },
	{ "problems", OCI_OBJECT_LIST(struct check, problems, problem_schema) },
};
const struct oci_schema check_schema = OCI_SCHEMA(struct check, check_fields);
