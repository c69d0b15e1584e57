#include "container/bundle.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "sys/interrupt.h"
#include "sys/json_file.h"
#include "sys/text/path.h"

int bundle_load(const struct runtime *rt, const struct create_options *options, struct bundle *bundle,
		const char **config_name, struct error *err)
{
	char path[PATH_MAX];
	const char *given = options->bundle && *options->bundle ? options->bundle : ".";
	if (!realpath(given, path))
		return fail_errno(err, ERROR_PATH_UNUSABLE, "cannot find the bundle %s", given);
	*bundle = (struct bundle){ oci_copy(rt->arena, path, strlen(path)), options->text };

	*config_name = options->config ? options->config : path_from(rt->arena, path, "config.json");
	if (bundle->text.bytes)
		return 0;

	/* The config may come from a pipe with a slow writer, so a signal must be able to end the wait. */
	sigset_t held = interrupt_allow();
	int result = json_file_load(rt->arena, *config_name, &bundle->text, err);
	interrupt_restore(&held);
	if (result == 0)
		return 0;
	if (err->number == ENOENT && !options->config)
		suggest(err, "name the bundle with --bundle, or write a config with `cleat spec`");
	return -1;
}

int bundle_gather_request(const struct runtime *rt, const struct create_options *options,
			  struct bundle *bundle, struct plan_request *request, struct error *err)
{
	for_each(entry, bundle->config.linux_.namespaces)
		if (entry->path && *entry->path && *entry->path != '/')
			entry->path = path_from(rt->arena, bundle->path, entry->path);

	*request = (struct plan_request){
		.arena = rt->arena,
		.config = &bundle->config,
		.host = &rt->host,
		.log = rt->log,
		.id = options->cgroup_name ? options->cgroup_name : options->id,
		.bundle = bundle->path,
		.no_pivot = options->no_pivot,
		.cgroup_manager = rt->cgroup_manager,
		.rootless_cgroups = runtime_is_rootless(rt),
		.cgroups = &bundle->cgroups,
	};
	if (rt->cgroup_manager == CGROUP_MANAGER_DISABLED)
		return 0;
	return cgroup_host_probe(rt->arena, rt->proc, &bundle->cgroups, err);
}
