#include <selinux/selinux.h>

#include "config/lsm/module.h"
#include "sys/library.h"

const bool selinux_built = true;

struct libselinux {
	LIBRARY_MEMBER(is_selinux_enabled);
	LIBRARY_MEMBER(security_check_context_raw);
};

static const struct library_symbol symbols[] = {
	LIBRARY_SYMBOL(struct libselinux, is_selinux_enabled),
	LIBRARY_SYMBOL(struct libselinux, security_check_context_raw),
	{ 0 },
};

/*
 * Only EINVAL counts, as SELinux's policy may forbid the question. The kernel still refuses a bad label when
 * it is used.
 */
static int selinux_check(const struct libselinux *library, const char *field, const char *label,
			 struct error *err)
{
	if (!label || library->security_check_context_raw(label) == 0 || errno != EINVAL)
		return 0;
	suggest(err,
		"use USER:ROLE:TYPE:LEVEL with names that the policy has; containers need its container module");
	return fail_at(err, ERROR_INVALID_VALUE, field,
		       "\"%s\" is not a valid label in the loaded SELinux policy", label);
}

int lsm_selinux_prepare(struct lsm_plan *plan, struct error *err)
{
	struct libselinux library;
	if (library_load("libselinux.so.1", symbols, &library, err) < 0)
		return fail_within_field(err,
					 plan->selinux_label ? "process.selinuxLabel" : "linux.mountLabel");

	if (library.is_selinux_enabled() == 1) {
		if (selinux_check(&library, "process.selinuxLabel", plan->selinux_label, err) < 0)
			return -1;
		return selinux_check(&library, "linux.mountLabel", plan->mount_label, err);
	}
	if (plan->selinux_label) {
		suggest(err, "boot with SELinux on and mount /sys/fs/selinux, or remove the field");
		return fail_at(err, ERROR_NO_LSM, "process.selinuxLabel",
			       "cannot apply \"%s\": SELinux is not enabled", plan->selinux_label);
	}
	/* Without SELinux, a file's label restricts nothing, and mounts would refuse the option. */
	plan->mount_label = NULL;
	return 0;
}
