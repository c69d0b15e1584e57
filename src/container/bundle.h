/* From a bundle to the plan for this host. Nothing is changed. */
#pragma once

#include "config/resolve.h"
#include "container/container.h"

struct bundle {
	const char *path;
	struct oci_text text;
	struct oci_config config;
	struct cgroup_host cgroups;
};

/* Finds the bundle and reads its config's text. */
int bundle_load(const struct runtime *rt, const struct create_options *options, struct bundle *bundle,
		const char **config_name, struct error *err);

/* Probes the host, for a config that has been parsed. */
int bundle_request_plan(const struct runtime *rt, const struct create_options *options, struct bundle *bundle,
			struct plan_request *request, struct error *err);
