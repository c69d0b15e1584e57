#include "config/extensions.h"

#include <string.h>
#include <unistd.h>

#include "config/hooks.h"
#include "config/seccomp/abi.h"

#define STRICT_NAMES "run.oci.seccomp_fail_unknown_syscall"

static const struct unsupported {
	const char *key;
	const char *remedy; /* null if ignoring the annotation is safe, so that a warning will do */
} unsupported[] = {
	{ "run.oci.handler", "use a runtime that has this handler" },
	{ "run.oci.seccomp_bpf_data", "give the filter as linux.seccomp" },
	{ "run.oci.seccomp.plugins", "run an agent at linux.seccomp.listenerPath" },
	{ "run.oci.delegate-cgroup", NULL },
	{ "run.oci.systemd.force_cgroup_v1", NULL },
	{ "run.oci.systemd.subgroup", NULL },
};

static bool is_given(const struct oci_config *config, const char *key)
{
	const char *value = oci_map_get(&config->annotations, key);
	return value && *value;
}

static int check_call_names(const struct oci_config *config, struct error *err)
{
	const char *strict = oci_map_get(&config->annotations, STRICT_NAMES);
	if (!strict || strcmp(strict, "0") == 0)
		return 0;
	for_each(rule, config->linux_.seccomp.syscalls)
		for_each(name, rule->names)
			if (!seccomp_abi_knows(*name))
				return fail_at(err, ERROR_UNSUPPORTED,
					       FIELD("linux.seccomp.syscalls[%zu]",
						     index_of(rule, config->linux_.seccomp.syscalls)),
					       "\"%s\" is unknown, which " STRICT_NAMES " forbids", *name);
	return 0;
}

int extensions_check(const struct oci_config *config, const struct log *log, struct error *err)
{
	for (const struct unsupported *row = unsupported; row < unsupported + COUNT(unsupported); row++) {
		if (!is_given(config, row->key))
			continue;
		if (row->remedy) {
			suggest(err, "%s", row->remedy);
			return fail_at(err, ERROR_UNSUPPORTED, FIELD("annotations[\"%s\"]", row->key),
				       "cleat cannot honour it");
		}
		log_warning_at(log, FIELD("annotations[\"%s\"]", row->key),
			       "ignored, as cleat does not support it");
	}
	for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++)
		if (is_given(config, hooks_output_key(stream)) &&
		    hooks_has(&config->hooks, HOOK_START_CONTAINER))
			log_warning_at(log, FIELD("annotations[\"%s\"]", hooks_output_key(stream)),
				       "ignored for startContainer hooks, which get no file of the host's");
	return check_call_names(config, err);
}

const struct oci_seccomp *extensions_seccomp(struct oci_arena *arena, const struct oci_config *config)
{
	struct oci_seccomp *spec = oci_new(arena, struct oci_seccomp, 1);
	*spec = config->linux_.seccomp;
	if (!spec->listener_path || !*spec->listener_path)
		spec->listener_path = oci_map_get(&config->annotations, "run.oci.seccomp.receiver");
	return spec;
}
