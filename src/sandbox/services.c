#include "sandbox/services.h"

#include "sandbox/why/explain.h"
#include "sys/interrupt.h"

int services_reserve(struct services *services, struct error *err)
{
	const struct sandbox *sandbox = services->sandbox;
	if (desk_reserve(&services->desk, sandbox, err) < 0)
		return -1;
	return network_reserve(&services->network, sandbox->rt->arena, &sandbox->plan->traffic, err);
}

int services_start(struct services *services, struct error *err)
{
	const struct sandbox *sandbox = services->sandbox;
	struct child *init = sandbox->backend->entrance(sandbox->box).init;
	if (watch_start(&services->watch, sandbox->rt, sandbox->plan, init, err) < 0)
		return -1;
	return network_start(&services->network, sandbox->rt, &sandbox->plan->choices, init->pidfd, err);
}

struct job *services_spawn(struct services *services, struct loop *loop, struct error *err)
{
	const struct sandbox *sandbox = services->sandbox;
	/* Signals have been blocked while the sandbox was built. One that asks cleat to end counts now. */
	struct job *job = interrupt_check(err) < 0 ? NULL : sandbox->backend->spawn(sandbox->box, loop, err);
	services->has_started = job;
	if (job)
		desk_open(&services->desk, loop, job);
	return job;
}

void services_begin_tally(struct services *services, struct tally *tally)
{
	if (tally->plan->traffic.rules.count) {
		tally->network = oci_new(tally->arena, struct network_tally, 1);
		network_begin_tally(&services->network, tally->network);
	}
	tally->desk.arena = tally->arena;
	desk_begin_tally(&services->desk, &tally->desk);
	tally->watch.arena = tally->arena;
	if (tally->plan->explains)
		watch_begin_tally(&services->watch, &tally->watch);
}

void services_end_tally(struct services *services, struct tally *tally)
{
	network_end_tally(&services->network, tally->network);
	desk_end_tally(&services->desk, &tally->desk);
	watch_end_tally(&services->watch, &tally->watch);
}

void services_account(const struct services *services, const struct tally *tally, struct ending *ending,
		      struct error *failure)
{
	ending->refusals = tally->network ? &tally->network->refusals : NULL;
	ending->requests = desk_copy_requests(&tally->desk);
	if (!tally->plan->explains)
		return;
	struct why_evidence evidence = { tally->plan, services->sandbox->rt->proc, tally->watch.sightings,
					 services->watch.has_died,
					 services->watch.is_late && !services->watch.has_died };
	if (failure)
		why_explain_failure(tally->arena, &evidence, ending, failure);
	else
		why_explain(tally->arena, &evidence, ending);
}

void services_close(struct services *services)
{
	desk_close(&services->desk);
	watch_close(&services->watch);
	network_close(&services->network);
}
