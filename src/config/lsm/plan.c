#include "config/lsm/plan.h"

#include <ctype.h>
#include <string.h>

static int plan_label(const char *field, const char *text, const char **label, struct error *err)
{
	if (!text || !*text)
		return 0;
	if (strlen(text) > LSM_LONGEST_LABEL)
		return fail_at(err, ERROR_INVALID_VALUE, field, "is longer than %d bytes", LSM_LONGEST_LABEL);
	for (const char *c = text; *c; c++)
		if (iscntrl((unsigned char)*c) || *c == '"')
			return fail_at(err, ERROR_INVALID_VALUE, field,
				       "holds a quote or a control character");
	*label = text;
	return 0;
}

int lsm_plan(const struct oci_process *process, const char *mount_label, struct lsm_plan *plan,
	     struct error *err)
{
	*plan = (struct lsm_plan){ .no_new_privileges = process->no_new_privileges.value };
	if (plan_label("process.apparmorProfile", process->apparmor_profile, &plan->apparmor_profile, err) <
	    0)
		return -1;
	if (plan_label("process.selinuxLabel", process->selinux_label, &plan->selinux_label, err) < 0)
		return -1;
	return plan_label("linux.mountLabel", mount_label, &plan->mount_label, err);
}
