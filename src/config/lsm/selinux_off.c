#include "config/lsm/module.h"

const bool selinux_built = false;

int lsm_selinux_prepare(struct lsm_plan *plan, struct error *err)
{
	suggest(err, "build it without --without-selinux, or remove the field");
	return fail_at(err, ERROR_NOT_BUILT_IN,
		       plan->selinux_label ? "process.selinuxLabel" : "linux.mountLabel",
		       "this cleat was built without SELinux");
}
