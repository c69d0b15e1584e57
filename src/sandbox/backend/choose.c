#include "sandbox/backend/choose.h"

#include "sandbox/backend/namespaces.h"
#include "sandbox/guest/guest.h"

/* In the order of enum sandbox_backend_name. */
static const struct sandbox_backend *const backends[] = { &namespaces_backend, &gvisor_backend,
							  &microvm_backend, &emulated_backend };

static int probe(const struct sandbox_backend *backend, struct runtime *rt, const struct sandbox_plan *plan,
		 struct sandbox *sandbox, struct error *err)
{
	*sandbox = (struct sandbox){ rt, plan, backend, backend->probe(backend, rt, plan, err) };
	return sandbox->box ? 0 : -1;
}

static int take_named(const struct sandbox_value *named, struct runtime *rt, const struct sandbox_plan *plan,
		      struct sandbox *sandbox, struct error *err)
{
	const struct sandbox_backend *backend = backends[named->number];
	if (backend->isolation >= plan->isolation)
		return probe(backend, rt, plan, sandbox, err);
	suggest(err, "name a stronger one, or leave the choice to cleat");
	error_set(err, ERROR_NO_ISOLATION, 0, NULL, "the backend %s does not give %s isolation",
		  backend->name, names_text(sandbox_isolations, plan->isolation));
	return sandbox_blame_option(&plan->choices, "requireIsolation", err);
}

/* If none will do, the error is that of the weakest, which is also the easiest to set up. */
static int take_weakest(struct runtime *rt, const struct sandbox_plan *plan, struct sandbox *sandbox,
			struct error *err)
{
	struct error later = { 0 };
	struct error *complaint = err;
	for (size_t i = 0; i < COUNT(backends); i++) {
		if (backends[i]->isolation < plan->isolation || backends[i]->isolation == ISOLATION_EMULATED)
			continue;
		if (probe(backends[i], rt, plan, sandbox, complaint) == 0) {
			*err = (struct error){ 0 };
			return 0;
		}
		/* Whoever has asked for no more than namespaces does not expect a guest. */
		if (plan->isolation == ISOLATION_NAMESPACES)
			break;
		complaint = &later;
	}
	return -1;
}

int backend_choose(struct runtime *rt, const struct sandbox_plan *plan, struct sandbox *sandbox,
		   struct error *err)
{
	struct sandbox_value named = sandbox_chosen(plan->choices.backend);
	return named.origin ? take_named(&named, rt, plan, sandbox, err)
			    : take_weakest(rt, plan, sandbox, err);
}

bool backend_step_up(struct sandbox *sandbox, struct error *err)
{
	struct sandbox stronger;
	if (err->code == ERROR_NO_ISOLATION && sandbox->first_failure)
		*err = *sandbox->first_failure;
	if (err->code != ERROR_NO_ISOLATION || sandbox->plan->choices.backend.count ||
	    sandbox->backend != &gvisor_backend ||
	    probe(&microvm_backend, sandbox->rt, sandbox->plan, &stronger, &(struct error){ 0 }) < 0)
		return false;
	log_warning(sandbox->rt->log, "microvm takes the place of gvisor, which does not work: %s",
		    error_cause(err));
	*sandbox = stronger;
	sandbox->first_failure = oci_new(sandbox->rt->arena, struct error, 1);
	*sandbox->first_failure = *err;
	*err = (struct error){ 0 };
	return true;
}
