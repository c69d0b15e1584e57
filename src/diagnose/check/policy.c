/* `cleat check --policy`: starts the policy's sandbox, with `true` in place of its command. */
#include "diagnose/check/check.h"

#include "diagnose/check/obstacles.h"
#include "diagnose/check/trial.h"
#include "sandbox/policy.h"
#include "sandbox/rehearsal.h"

static int read_policies(struct oci_arena *arena, struct oci_strings paths, struct sandbox_request *request,
			 struct error *err)
{
	struct sandbox_origin *policies = oci_new(arena, struct sandbox_origin, paths.count);
	for (size_t i = 0; i < paths.count; i++) {
		if (sandbox_policy_load(arena, request->environment, paths.items[i], &policies[i], err) < 0)
			return -1;
		list_add(arena, &request->origins, &policies[i]);
	}
	/* Only a kept sandbox takes idleTimeout, so with that key every other one has to suit it too. */
	struct sandbox_choices choices;
	if (sandbox_choose(arena, request->origins, &choices, err) < 0)
		return -1;
	if (sandbox_check_use(&choices, choices.idle_timeout.count ? USE_KEEP : USE_ONCE, err) < 0)
		return -1;
	/* The descriptors will be those of the real caller. Ours have nothing to do with them. */
	for (size_t i = 0; i < paths.count; i++)
		policies[i].settings.pass_fd = (struct oci_strings){ 0 };
	return 0;
}

static int rehearse(void *context, struct supervisor *supervisor, struct sandbox *sandbox, struct error *err)
{
	(void)context;
	return rehearsal_run(supervisor, sandbox, err);
}

static int try_policies(const struct runtime *rt, struct oci_strings paths, struct error *err)
{
	struct sandbox_request request = {
		.environment = (const char *const *)environ,
		.report = -1,
		.use = FOR_WALLS,
	};
	if (read_policies(rt->arena, paths, &request, err) < 0)
		return -1;
	rehearsal_prepare(rt->arena, &request);
	if (trial_with_sandbox(&(struct sandbox_trial){ rt, request, rehearse }, err) == 0)
		return 0;
	if (sandbox_option_find(err->path) || error_kind(err) == ERROR_KIND_CONFIG)
		return -1;
	/* No key is at fault, so the cause may be one that stops every sandbox. */
	sandbox_blame_quietly(NULL, err);
	obstacles_explain(rt, true, err);
	return -1;
}

void check_policy(const struct runtime *rt, struct oci_strings paths, struct check *check)
{
	check->has_policy = true;
	check->policy_problems = (struct problems){ rt->arena };
	/* check_host could not open the runtime, and its verdict says why. */
	if (rt->proc < 0) {
		struct error err = { 0 };
		error_set(&err, check->verdict.code, 0, NULL, "%s", check->verdict.reason);
		suggest(&err, "%s", check->verdict.remedy);
		problems_add(&check->policy_problems, &err);
		return;
	}

	/* A sandbox can work where containers do not, so those count only if a bundle was given too. */
	if (!check->has_bundle)
		check->verdict = (struct finding){ NULL, FINDING_OK, "the policy's sandbox ran", "" };
	struct error err = { 0 };
	if (try_policies(rt, paths, &err) == 0)
		return;
	problems_add(&check->policy_problems, &err);
	const struct error *problem = &check->policy_problems.list.items[0];
	if (check->verdict.status == FINDING_OK)
		check->verdict = (struct finding){ NULL, FINDING_MISSING, problem->message, problem->remedy,
						   problem->code };
}
