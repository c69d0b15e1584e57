#include "libocispec/process.h"

#include "libocispec/schema.h"

static const struct oci_field console_size_fields[] = {
	{ "height", OCI_VALUE(struct oci_console_size, height), .always = true },
	{ "width", OCI_VALUE(struct oci_console_size, width), .always = true },
};
static const struct oci_schema console_size_schema =
	OCI_OPTIONAL_SCHEMA(struct oci_console_size, console_size_fields);

static const struct oci_field user_fields[] = {
	{ "uid", OCI_VALUE(struct oci_user, uid) },
	{ "gid", OCI_VALUE(struct oci_user, gid) },
	{ "umask", OCI_VALUE(struct oci_user, umask) },
	{ "additionalGids", OCI_VALUE(struct oci_user, additional_gids) },
	{ "username", OCI_VALUE(struct oci_user, username) },
};
static const struct oci_schema user_schema = OCI_OPTIONAL_SCHEMA(struct oci_user, user_fields);

static const struct oci_field capabilities_fields[] = {
	{ "bounding", OCI_VALUE(struct oci_capabilities, bounding) },
	{ "effective", OCI_VALUE(struct oci_capabilities, effective) },
	{ "inheritable", OCI_VALUE(struct oci_capabilities, inheritable) },
	{ "permitted", OCI_VALUE(struct oci_capabilities, permitted) },
	{ "ambient", OCI_VALUE(struct oci_capabilities, ambient) },
};
static const struct oci_schema capabilities_schema =
	OCI_OPTIONAL_SCHEMA(struct oci_capabilities, capabilities_fields);

static const struct oci_field rlimit_fields[] = {
	{ "type", OCI_VALUE(struct oci_rlimit, type), .required = true },
	{ "hard", OCI_VALUE(struct oci_rlimit, hard), .always = true },
	{ "soft", OCI_VALUE(struct oci_rlimit, soft), .always = true },
};
static const struct oci_schema rlimit_schema = OCI_SCHEMA(struct oci_rlimit, rlimit_fields);

static const struct oci_field scheduler_fields[] = {
	{ "policy", OCI_VALUE(struct oci_scheduler, policy), .required = true },
	{ "nice", OCI_VALUE(struct oci_scheduler, nice) },
	{ "priority", OCI_VALUE(struct oci_scheduler, priority) },
	{ "flags", OCI_VALUE(struct oci_scheduler, flags) },
	{ "runtime", OCI_VALUE(struct oci_scheduler, runtime) },
	{ "deadline", OCI_VALUE(struct oci_scheduler, deadline) },
	{ "period", OCI_VALUE(struct oci_scheduler, period) },
};
static const struct oci_schema scheduler_schema = OCI_OPTIONAL_SCHEMA(struct oci_scheduler, scheduler_fields);

static const struct oci_field io_priority_fields[] = {
	{ "class", OCI_VALUE(struct oci_io_priority, class), .required = true },
	{ "priority", OCI_VALUE(struct oci_io_priority, priority), .always = true },
};
static const struct oci_schema io_priority_schema =
	OCI_OPTIONAL_SCHEMA(struct oci_io_priority, io_priority_fields);

static const struct oci_field cpu_affinity_fields[] = {
	{ "initial", OCI_VALUE(struct oci_cpu_affinity, initial) },
	{ "final", OCI_VALUE(struct oci_cpu_affinity, final) },
};
static const struct oci_schema cpu_affinity_schema =
	OCI_OPTIONAL_SCHEMA(struct oci_cpu_affinity, cpu_affinity_fields);

static const struct oci_field process_fields[] = {
	{ "terminal", OCI_VALUE(struct oci_process, terminal) },
	{ "consoleSize", OCI_OBJECT(struct oci_process, console_size, console_size_schema) },
	{ "user", OCI_OBJECT(struct oci_process, user, user_schema) },
	{ "args", OCI_VALUE(struct oci_process, args) },
	{ "commandLine", OCI_VALUE(struct oci_process, command_line) },
	{ "env", OCI_VALUE(struct oci_process, env) },
	{ "cwd", OCI_VALUE(struct oci_process, cwd) },
	{ "capabilities", OCI_OBJECT(struct oci_process, capabilities, capabilities_schema) },
	{ "rlimits", OCI_OBJECT_LIST(struct oci_process, rlimits, rlimit_schema) },
	{ "noNewPrivileges", OCI_VALUE(struct oci_process, no_new_privileges) },
	{ "apparmorProfile", OCI_VALUE(struct oci_process, apparmor_profile) },
	{ "oomScoreAdj", OCI_VALUE(struct oci_process, oom_score_adj) },
	{ "scheduler", OCI_OBJECT(struct oci_process, scheduler, scheduler_schema) },
	{ "selinuxLabel", OCI_VALUE(struct oci_process, selinux_label) },
	{ "ioPriority", OCI_OBJECT(struct oci_process, io_priority, io_priority_schema) },
	{ "execCPUAffinity", OCI_OBJECT(struct oci_process, exec_cpu_affinity, cpu_affinity_schema) },
};
const struct oci_schema oci_process_schema = OCI_OPTIONAL_SCHEMA(struct oci_process, process_fields);
