#include <string.h>

#include "config/lsm/module.h"

const bool apparmor_built = false;

int lsm_apparmor_prepare(struct lsm_plan *plan, int proc, struct error *err)
{
	(void)proc;
	if (strcmp(plan->apparmor_profile, APPARMOR_UNCONFINED) == 0) {
		plan->apparmor_profile = NULL;
		return 0;
	}
	suggest(err, "build it without --without-apparmor, or remove the field");
	return fail_at(err, ERROR_NOT_BUILT_IN, "process.apparmorProfile",
		       "this cleat was built without AppArmor");
}
