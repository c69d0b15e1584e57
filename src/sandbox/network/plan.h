/* What a sandbox's network is to let in and out: --allow, --publish and --upstream-proxy. Pure. */
#pragma once

#include "sandbox/network/rules.h"
#include "sandbox/options.h"

struct publication {
	struct endpoint outside;
	uint16_t inside;
	const struct sandbox_value *given;
};

struct upstream_proxy {
	bool set;
	struct destination destination;
	const char *credentials; /* USER:PASSWORD in Base64, or null */
};

struct network_plan {
	struct rules rules;
	struct ports ports; /* those of the rules that are not for the loopback, each once */
	struct OCI_LIST(struct publication) publications;
	struct upstream_proxy proxy;
};

int network_plan(struct oci_arena *arena, const struct sandbox_choices *choices, struct network_plan *plan,
		 struct error *err);

/* These two set an error that has no field yet. No message of the second quotes its text. */
int publication_parse(const char *text, struct publication *publication, struct error *err);
int upstream_proxy_parse(struct oci_arena *arena, const char *text, struct upstream_proxy *proxy,
			 struct error *err);
