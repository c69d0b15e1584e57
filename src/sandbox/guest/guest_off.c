/* For a build without the backends that have a guest. */
#include "sandbox/guest/guest.h"

static void *refuse(const struct sandbox_backend *backend, struct runtime *rt,
		    const struct sandbox_plan *plan, struct error *err)
{
	(void)rt;
	suggest(err, "use a build that was not configured with --without-guests");
	error_set(err, ERROR_NO_ISOLATION, 0, NULL, "this cleat lacks the backend %s", backend->name);
	sandbox_blame_option(&plan->choices, plan->choices.backend.count ? "backend" : "requireIsolation",
			     err);
	return NULL;
}

const struct sandbox_backend gvisor_backend = { "gvisor", ISOLATION_USER_KERNEL, .probe = refuse };
const struct sandbox_backend microvm_backend = { "microvm", ISOLATION_HARDWARE, .probe = refuse };
const struct sandbox_backend emulated_backend = { "microvm-emulated", ISOLATION_EMULATED, .probe = refuse };
