#include "sandbox/backend/choose.h"

#include "sandbox/backend/namespaces.h"

/* From the weakest isolation to the strongest. */
static const struct sandbox_backend *const backends[] = { &namespaces_backend };

int backend_choose(struct runtime *rt, const struct sandbox_plan *plan, struct sandbox *sandbox,
		   struct error *err)
{
	for (size_t i = 0; i < COUNT(backends); i++) {
		if (backends[i]->isolation < plan->isolation)
			continue;
		*sandbox = (struct sandbox){ rt, plan, backends[i], backends[i]->probe(rt, plan, err) };
		return sandbox->box ? 0 : -1;
	}
	suggest(err, "run cleat inside a virtual machine, and require namespaces there");
	error_set(err, ERROR_NO_ISOLATION, 0, NULL,
		  "%s isolation needs a virtual machine backend, and cleat has none",
		  names_text(sandbox_isolations, plan->isolation));
	return sandbox_blame_option(&plan->choices, "requireIsolation", err);
}
