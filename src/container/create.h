/* The steps of create and start that restore takes too, in their order. */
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

/*
 * Fills in the record, which names all that delete will have to remove. Claim its cgroups and save it
 * before any of that is made.
 */
int create_record(struct launch *launch, const struct create_options *options, const struct bundle *bundle,
		  const struct plan *plan, struct error *err);

/* Records the launch's child as init. */
int create_record_init(const struct launch *launch, struct error *err);

/* Gives init's user its pipes and, if it is to manage them, its cgroups. */
int create_hand_over(const struct launch *launch, const struct plan *plan, struct error *err);

/* prestart and createRuntime. */
int create_run_hooks(const struct container *container, const struct oci_hooks *hooks, struct error *err);

/* Stops the container if a hook fails. */
int create_run_poststart(struct container *container, struct error *err);
