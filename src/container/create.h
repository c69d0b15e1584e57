/* The steps of create that restore takes too, in their order. The runtime runs them. See create.c. */
#pragma once

#include "container/bundle.h"
#include "container/launch/launch.h"

enum plan_purpose {
	PLAN_TO_RUN,
	PLAN_TO_SHOW, /* goes on past what the host lacks now, such as a namespace that is yet to be made */
};

/* Reads the bundle and makes its plan, which plan_close releases. Returns null on failure. */
const struct plan *create_plan(const struct runtime *rt, const struct create_options *options,
			       enum plan_purpose purpose, struct bundle *bundle, struct error *err);

/* A launch for the container's first process, which has no child yet. */
struct launch create_init_launch(struct container *container, const struct create_options *options,
				 const struct plan *plan);

/*
 * Fills in the record, which names all that delete will have to remove, and prepares for sd_notify. The
 * caller must claim the record's cgroups and save it before any of what it names is made.
 */
int create_record(struct launch *launch, const struct create_options *options, const struct bundle *bundle,
		  const struct plan *plan, struct error *err);

/* Enters the launch's child in the record as init, and saves the record. */
int create_record_init(const struct launch *launch, struct error *err);

/* Makes init's user the owner of its pipes and, if the container is to manage them, of its cgroups. */
int create_give_to_user(const struct launch *launch, const struct plan *plan, struct error *err);

/* Runs the prestart and createRuntime hooks. */
int create_run_hooks(const struct container *container, const struct oci_hooks *hooks, struct error *err);
