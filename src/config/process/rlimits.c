#include "config/process/rlimits.h"

#include <stdio.h>

#include "sys/procfs.h"
#include "sys/text/names.h"

/* clang-format off */
#define RESOURCE(name) { #name, name }
static const struct name resources[] = {
	RESOURCE(RLIMIT_AS), RESOURCE(RLIMIT_CORE), RESOURCE(RLIMIT_CPU), RESOURCE(RLIMIT_DATA),
	RESOURCE(RLIMIT_FSIZE), RESOURCE(RLIMIT_LOCKS), RESOURCE(RLIMIT_MEMLOCK), RESOURCE(RLIMIT_MSGQUEUE),
	RESOURCE(RLIMIT_NICE), RESOURCE(RLIMIT_NOFILE), RESOURCE(RLIMIT_NPROC), RESOURCE(RLIMIT_RSS),
	RESOURCE(RLIMIT_RTPRIO), RESOURCE(RLIMIT_RTTIME), RESOURCE(RLIMIT_SIGPENDING), RESOURCE(RLIMIT_STACK),
	{ 0 },
};
/* clang-format on */

int rlimits_plan(const struct oci_process *spec, struct rlimits_plan *plan, struct error *err)
{
	*plan = (struct rlimits_plan){ .oom_score_adj = spec->oom_score_adj };
	if (plan->oom_score_adj.value < -1000 || plan->oom_score_adj.value > 1000)
		return fail_at(err, ERROR_INVALID_VALUE, "process.oomScoreAdj",
			       "expected -1000 to 1000, not %d", plan->oom_score_adj.value);

	for_each(limit, spec->rlimits) {
		size_t index = index_of(limit, spec->rlimits);
		const struct name *type =
			names_convert(resources, limit->type, err, "process.rlimits[%zu].type", index);
		if (!type)
			return -1;
		if (limit->soft > limit->hard)
			return fail_at(err, ERROR_CONFLICT, FIELD("process.rlimits[%zu].soft", index),
				       "above the hard limit of %s", type->name);

		/* Of two entries for one resource, the later holds. */
		size_t place = 0;
		while (place < plan->count && plan->limits[place].name != type->name)
			place++;
		if (place == plan->count)
			plan->count++;
		plan->limits[place] = (struct rlimit_plan){
			type->name, (int)type->value, { limit->soft, limit->hard }, index
		};
	}
	return 0;
}

struct oci_u64 rlimits_soft(const struct rlimits_plan *plan, int resource)
{
	for (size_t i = 0; i < plan->count; i++)
		if (plan->limits[i].resource == resource && plan->limits[i].value.rlim_cur != RLIM_INFINITY)
			return (struct oci_u64){ true, plan->limits[i].value.rlim_cur };
	return (struct oci_u64){ 0 };
}

static int raise_limit(const struct rlimit_plan *limit, pid_t pid, struct error *err)
{
	struct rlimit now;
	__rlimit_resource_t resource = (__rlimit_resource_t)limit->resource;
	if (prlimit(pid, resource, NULL, &now) < 0)
		return fail_errno_at(err, ERROR_SYSTEM, FIELD("process.rlimits[%zu]", limit->index),
				     "cannot read %s", limit->name);
	if (limit->value.rlim_max <= now.rlim_max)
		return 0;
	if (prlimit(pid, resource, &(struct rlimit){ now.rlim_cur, limit->value.rlim_max }, NULL) == 0)
		return 0;
	suggest(err, "ask for at most %llu; more takes CAP_SYS_RESOURCE%s", (unsigned long long)now.rlim_max,
		limit->resource == RLIMIT_NOFILE ? " and a higher fs.nr_open sysctl" : "");
	return fail_errno_at(err, ERROR_HOST, FIELD("process.rlimits[%zu]", limit->index),
			     "cannot raise the hard limit of %s", limit->name);
}

int rlimits_raise(const struct rlimits_plan *plan, int proc, pid_t pid, struct error *err)
{
	for (size_t i = 0; i < plan->count; i++)
		if (raise_limit(&plan->limits[i], pid, err) < 0)
			return -1;
	if (!plan->oom_score_adj.set)
		return 0;

	char score[16];
	snprintf(score, sizeof(score), "%d", plan->oom_score_adj.value);
	char path[32] = "self/oom_score_adj";
	if (pid)
		snprintf(path, sizeof(path), "%d/oom_score_adj", pid);
	if (procfs_set(proc, path, score) == 0)
		return 0;
	if (errno == EACCES)
		suggest(err, "a score below the caller's own takes CAP_SYS_RESOURCE");
	return fail_errno_at(err, ERROR_HOST, "process.oomScoreAdj", "cannot set it to %s", score);
}

int rlimits_set(const struct rlimits_plan *plan, struct error *err)
{
	for (size_t i = 0; i < plan->count; i++)
		if (setrlimit((__rlimit_resource_t)plan->limits[i].resource, &plan->limits[i].value) < 0)
			return fail_errno_at(err, ERROR_SYSTEM,
					     FIELD("process.rlimits[%zu]", plan->limits[i].index),
					     "cannot set %s", plan->limits[i].name);
	return 0;
}
