/* Turns what a command has run into into the list that --why gives, with the most likely cause first. */
#pragma once

#include "sandbox/denied.h"
#include "sandbox/plan.h"
#include "sandbox/why/sighting.h"

struct why_evidence {
	const struct sandbox_plan *plan; /* the command's */
	int proc;
	struct sightings sightings;
	bool watcher_has_died, watcher_is_late;
};

/* Sets ending->explained. It looks at the host, so call it only once the command has ended. */
void why_explain(struct oci_arena *arena, const struct why_evidence *evidence, struct ending *ending);

/* The same for a command that could not be started. If the sandbox lacks a file, err gets the remedy. */
void why_explain_failure(struct oci_arena *arena, const struct why_evidence *evidence, struct ending *ending,
			 struct error *err);
