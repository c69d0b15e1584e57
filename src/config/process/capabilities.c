#include "config/process/capabilities.h"

#include <ctype.h>
#include <string.h>
#include <sys/capability.h>

#include "libocispec/list.h"
#include "sys/text/names.h"

#define BIT(number) (UINT64_C(1) << (number))

struct oci_strings capability_names(struct oci_arena *arena)
{
	struct oci_strings names = { 0 };
	for (cap_value_t bit = 0; bit < 64; bit++) {
		/* libcap gives a number for one that it has no name for. */
		char *text = cap_to_name(bit);
		if (text && !isdigit((unsigned char)*text)) {
			char *name = oci_copy(arena, text, strlen(text));
			for (char *letter = name; *letter; letter++)
				*letter = (char)toupper((unsigned char)*letter);
			list_add(arena, &names, name);
		}
		cap_free(text);
	}
	return names;
}

struct grant {
	const struct log *log;
	unsigned count;
	uint64_t held;   /* those that the child will have to give */
	uint64_t warned; /* those that have had their one warning */
};

static bool is_name(const char *text)
{
	/* libcap also takes a number, and stops at the first character that is not a letter. */
	return strncasecmp(text, "CAP_", 4) == 0 &&
	       !text[strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_")];
}

/* The kernel takes this set only if it lies within allowed. needs says the same in words, for a warning. */
static uint64_t plan_set(struct grant *grant, const char *field, const struct oci_strings *names,
			 uint64_t allowed, const char *needs)
{
	uint64_t set = 0;
	for_each(name, *names) {
		cap_value_t bit = 0;
		if (!is_name(*name) || cap_from_name(*name, &bit) < 0 || (unsigned)bit >= grant->count) {
			log_warning_at(grant->log, FIELD("process.capabilities.%s", field),
				       "ignoring unknown capability %s%s", *name,
				       strncasecmp(*name, "CAP_", 4) == 0 ? "" : " (names start with CAP_)");
		} else if (grant->held & allowed & BIT(bit)) {
			set |= BIT(bit);
		} else if (!(grant->warned & BIT(bit))) {
			grant->warned |= BIT(bit);
			log_warning_at(grant->log, FIELD("process.capabilities.%s", field),
				       "cannot grant %s, which is not %s", *name,
				       grant->held & BIT(bit) ? needs : "held by cleat itself");
		}
	}
	return set;
}

void capabilities_plan(const struct oci_capabilities *spec, const struct host *host, bool in_user_namespace,
		       const struct log *log, struct capabilities_plan *plan)
{
	plan->count = host->capability_count < 64 ? host->capability_count : 64;
	struct grant grant = { log, plan->count, in_user_namespace ? UINT64_MAX : host->capabilities };
	plan->bounding = plan_set(&grant, "bounding", &spec->bounding, UINT64_MAX, "");
	plan->permitted = plan_set(&grant, "permitted", &spec->permitted, UINT64_MAX, "");
	plan->effective = plan_set(&grant, "effective", &spec->effective, plan->permitted, "permitted");
	plan->inheritable =
		plan_set(&grant, "inheritable", &spec->inheritable, plan->bounding, "in the bounding set");
	plan->ambient = plan_set(&grant, "ambient", &spec->ambient, plan->permitted & plan->inheritable,
				 "both permitted and inheritable");
}

int capabilities_limit(const struct capabilities_plan *plan, struct error *err)
{
	/*
	 * The loop goes on until the kernel says that there are no more. libcap finds plan->count by probing,
	 * and one failed call would make it too low.
	 */
	for (unsigned bit = 0; bit < 64; bit++) {
		if (plan->bounding & BIT(bit) || cap_drop_bound((cap_value_t)bit) == 0)
			continue;
		if (errno == EINVAL && bit >= plan->count)
			break;
		return fail_errno_at(err, ERROR_SYSTEM, "process.capabilities.bounding",
				     "cannot drop capability %u", bit);
	}
	return 0;
}

int capabilities_set(const struct capabilities_plan *plan, uint64_t extra, struct error *err)
{
	const uint64_t sets[] = {
		[CAP_EFFECTIVE] = plan->effective | extra,
		[CAP_PERMITTED] = plan->permitted | extra,
		[CAP_INHERITABLE] = plan->inheritable,
	};
	cap_t wanted = cap_init();
	int result = wanted ? 0 : -1;
	for (size_t set = 0; set < COUNT(sets); set++)
		for (cap_value_t bit = 0; result == 0 && bit < (cap_value_t)plan->count; bit++)
			if (sets[set] & BIT(bit))
				result = cap_set_flag(wanted, (cap_flag_t)set, 1, &bit, CAP_SET);
	if (result < 0 || cap_set_proc(wanted) < 0)
		result = fail_errno_at(err, ERROR_SYSTEM, "process.capabilities", "cannot set them");
	cap_free(wanted);
	return result;
}

int capabilities_set_ambient(const struct capabilities_plan *plan, struct error *err)
{
	/* Otherwise, an ambient capability of cleat's caller would survive if it is also inheritable. */
	if (plan->inheritable && cap_reset_ambient() < 0)
		return fail_errno_at(err, ERROR_SYSTEM, "process.capabilities.ambient",
				     "cannot clear the set");
	for (unsigned bit = 0; bit < plan->count; bit++)
		if (plan->ambient & BIT(bit) && cap_set_ambient((cap_value_t)bit, CAP_SET) < 0)
			return fail_errno_at(err, ERROR_SYSTEM, "process.capabilities.ambient",
					     "cannot raise capability %u", bit);
	return 0;
}
