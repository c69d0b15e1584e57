/* The steps of create and start that restore takes too, in their order. */
#pragma once

#include "container/bundle.h"
#include "container/launch/launch.h"

int create_plan(const struct runtime *rt, const struct create_options *options, struct bundle *bundle,
		struct plan *plan, struct error *err);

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
