#include "sandbox/backend/namespaces_errors.h"

#include <string.h>

#include "config/process/scheduling.h"
#include "config/supervision.h"
#include "sandbox/view/program.h"

#define CPU_TIME_FIELD "annotations[\"" ANNOTATION_CPU_TIME "\"]"

/* Whether the error is about this field of the config, or about a part of it. */
static bool is_about(const struct error *err, const char *field)
{
	size_t length = strlen(field);
	return strncmp(err->path, field, length) == 0 && strchr(".[", err->path[length]);
}

bool namespaces_lacks_cgroup(const struct error *err)
{
	return error_kind(err) == ERROR_KIND_HOST &&
	       (is_about(err, "linux.resources") || is_about(err, CPU_TIME_FIELD));
}

/* The runtime's remedies tell the author of a config what to change. These are for the sandbox's caller. */
static void replace_remedy(struct error *err)
{
	/* In these two cases the caller does have a cgroup, and the runtime has said what it lacks. */
	bool has_cgroup = err->code == ERROR_NOT_DELEGATED || is_about(err, "linux.resources.memory.swap");
	if (namespaces_lacks_cgroup(err) && !has_cgroup)
		suggest(err,
			"this limit needs a cgroup that you may use: a writable one as root, or else a delegated "
			"one, such as a systemd login session gets on cgroup v2");
	else if (err->code == ERROR_NO_IDMAPPED_MOUNT)
		suggest(err,
			"root can share it only from a filesystem with idmapped mounts, such as ext4, xfs or "
			"btrfs; or run cleat as an ordinary user");
	else if (err->code == ERROR_PROGRAM_NOT_FOUND)
		suggest(err, "if it is outside the system folders, share it with --ro");
	else if (err->code == ERROR_INTERPRETER_NOT_FOUND)
		suggest(err, "if the interpreter is outside the system folders, share it with --ro");
	else if (err->code == ERROR_PROC_REFUSED)
		suggest(err, "parts of /proc may be covered, as inside another container: run `cleat check`");
	else if (err->code == ERROR_MOUNT_POINT_FAILED)
		suggest(err,
			"inside a read-only folder, the DEST of --ro or --rw must exist: choose another");
	else if (strcmp(err->path, "linux.uidMappings") == 0)
		suggest(err, "the payload may not be the machine's root: run cleat as another user");
}

/* The policy key of the option that asked for the mount at fault, or null if the mount is a default. */
static const char *find_mount_key(const struct sandbox_plan *plan, const struct oci_config *config,
				  const struct error *err)
{
	for_each(mount, config->mounts) {
		if (!is_about(err, FIELD("mounts[%zu]", index_of(mount, config->mounts))))
			continue;
		/* A mount that was made from a bind has that one's text as its source. */
		for_each(bind, plan->view.binds)
			if (bind->given && bind->source == mount->source)
				return bind->given->key;
	}
	return NULL;
}

/* The policy key of the option that asked for the resource limit at fault, or null. */
static const char *find_rlimit_key(const struct oci_config *config, const struct error *err)
{
	static const struct oci_pair keys[] = {
		{ "RLIMIT_STACK", "stack" },
		{ "RLIMIT_FSIZE", "fileSize" },
		{ "RLIMIT_NOFILE", "openFiles" },
	};
	for_each(limit, config->process.rlimits) {
		if (!is_about(err, FIELD("process.rlimits[%zu]", index_of(limit, config->process.rlimits))))
			continue;
		for (size_t i = 0; i < COUNT(keys); i++)
			if (strcmp(limit->type, keys[i].key) == 0)
				return keys[i].value;
	}
	return NULL;
}

static void explain_link(const struct sandbox_plan *plan, struct error *err)
{
	const char *search = "";
	for_each(variable, plan->command.env)
		if (strncmp(*variable, "PATH=", strlen("PATH=")) == 0)
			search = *variable + strlen("PATH=");
	view_explain_link(&plan->view, plan->command.args.items[0], search, plan->command.cwd, err);
}

int namespaces_reword(const struct sandbox_plan *plan, const struct oci_config *config, struct error *err)
{
	static const struct {
		const char *field, *key;
	} options[] = {
		{ "process.cwd", "cwd" },           { "linux.resources.memory", "memory" },
		{ "linux.resources.pids", "pids" }, { CPU_TIME_FIELD, "cpuTime" },
		{ "linux.maskedPaths", "deny" },    { CPUS_FIELD, "cpus" },
		{ "linux.devices", "device" },      { "linux.sysctl", "permit" },
	};
	replace_remedy(err);
	if (err->code == ERROR_PROGRAM_NOT_FOUND && plan->command.args.count == 1 &&
	    strchr(plan->command.args.items[0], ' '))
		suggest(err, "give the program and each argument separately, or run the line with sh -c");
	if (err->code == ERROR_PROGRAM_NOT_FOUND || err->code == ERROR_INTERPRETER_NOT_FOUND)
		explain_link(plan, err);
	/* To a config an empty name of a program is a wrong value. To the caller it cannot be executed. */
	if (is_about(err, "process.args[0]") && err->code == ERROR_INVALID_VALUE)
		err->code = ERROR_PROGRAM_NOT_EXECUTABLE;

	for (size_t i = 0; i < COUNT(options); i++)
		if (is_about(err, options[i].field))
			return sandbox_blame_option(&plan->choices, options[i].key, err);
	if (plan->explains && is_about(err, "linux.seccomp") && err->number == EBUSY)
		return sandbox_blame_option(&plan->choices, "why", err);
	const char *rlimit_key = find_rlimit_key(config, err);
	if (rlimit_key)
		return sandbox_blame_option(&plan->choices, rlimit_key, err);
	if (is_about(err, "mounts"))
		return sandbox_blame_quietly(find_mount_key(plan, config, err), err);
	if (is_about(err, "process.args") || is_about(err, "linux.uidMappings"))
		return sandbox_blame_quietly(NULL, err);
	return -1;
}
