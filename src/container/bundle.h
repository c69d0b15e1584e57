/* Reads a bundle and gathers what planning needs to know about the host. It changes nothing. */
#pragma once

#include "config/resolve.h"
#include "container/container.h"

struct bundle {
	const char *path;
	struct oci_text text;
	struct oci_config config;
	struct cgroup_host cgroups;
};

/* Finds the bundle and reads its config's text. *config_name receives the file's name, for messages. */
int bundle_load(const struct runtime *rt, const struct create_options *options, struct bundle *bundle,
		const char **config_name, struct error *err);

/*
 * Fills request, once bundle->config has been parsed. It makes the config's namespace paths absolute, and
 * probes the host's cgroups.
 */
int bundle_gather_request(const struct runtime *rt, const struct create_options *options,
			  struct bundle *bundle, struct plan_request *request, struct error *err);
