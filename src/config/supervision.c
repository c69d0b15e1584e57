#include "config/supervision.h"

#include <sched.h>
#include <string.h>

#include "config/lsm/landlock.h"
#include "config/mount/contents.h"
#include "config/process/scheduling.h"
#include "sys/text/names.h"
#include "sys/text/units.h"

static int refuse(const char *key, const char *text, const char *expected, struct error *err)
{
	suggest(err, "give %s", expected);
	return fail_at(err, ERROR_INVALID_VALUE, FIELD("annotations[\"%s\"]", key), "invalid value \"%s\"",
		       text);
}

int supervision_read_switch(const struct oci_map *annotations, const char *key, bool *on, struct error *err)
{
	const char *text = oci_map_get(annotations, key);
	*on = text && strcmp(text, "true") == 0;
	return !text || *on || strcmp(text, "false") == 0 ? 0 : refuse(key, text, "true or false", err);
}

static int read_duration(const struct oci_map *annotations, const char *key, uint64_t *nanoseconds,
			 struct error *err)
{
	const char *text = oci_map_get(annotations, key);
	if (!text || (units_parse_duration(text, nanoseconds) && *nanoseconds))
		return 0;
	return refuse(key, text, "a duration greater than 0, such as 100ms, 0.5s or 1m30s", err);
}

static int read_size(const struct oci_map *annotations, const char *key, struct oci_u64 *bytes,
		     struct error *err)
{
	const char *text = oci_map_get(annotations, key);
	bytes->set = text && units_parse_size(text, &bytes->value);
	return !text || bytes->set ? 0 : refuse(key, text, "a size such as 4096, 64M or 1.5G", err);
}

/* An unknown key with our prefix is refused, as a misspelt one would drop a limit in silence. */
static int check_keys(const struct oci_map *annotations, struct error *err)
{
	static const char prefix[] = "run.cleat.";
	static const struct name known[] = {
		{ ANNOTATION_INIT },
		{ ANNOTATION_LANDLOCK },
		{ ANNOTATION_DIE_WITH_CALLER },
		{ ANNOTATION_DIE_WITH_PARENT },
		{ ANNOTATION_KILL_AFTER },
		{ ANNOTATION_RELAY_FILES },
		{ ANNOTATION_RELAY_STREAMS },
		{ ANNOTATION_END_ON_OOM },
		{ ANNOTATION_TIMEOUT },
		{ ANNOTATION_CPU_TIME },
		{ ANNOTATION_OUTPUT_LIMIT },
		{ ANNOTATION_CPUS },
		{ ANNOTATION_OWN_DEVICES },
		{ ANNOTATION_REGULAR_MASKS },
		{ ANNOTATION_NO_EXEC },
		{ 0 },
	};
	for_each(annotation, *annotations)
		if (strncmp(annotation->key, prefix, strlen(prefix)) == 0 &&
		    !contents_has_key(annotation->key) &&
		    !names_convert(known, annotation->key, err, "annotations")) {
			err->code = ERROR_UNKNOWN_KEY;
			return -1;
		}
	return 0;
}

static const char *first_to_need_caller(const struct supervision_plan *plan)
{
	if (plan->die_with_caller)
		return ANNOTATION_DIE_WITH_CALLER;
	if (plan->die_with_parent)
		return ANNOTATION_DIE_WITH_PARENT;
	if (plan->kill_after)
		return ANNOTATION_KILL_AFTER;
	if (plan->relay_files)
		return ANNOTATION_RELAY_FILES;
	if (plan->relay_streams)
		return ANNOTATION_RELAY_STREAMS;
	if (plan->end_on_oom)
		return ANNOTATION_END_ON_OOM;
	if (plan->timeout)
		return ANNOTATION_TIMEOUT;
	if (plan->cpu_time)
		return ANNOTATION_CPU_TIME;
	return plan->output_limit.set ? ANNOTATION_OUTPUT_LIMIT : NULL;
}

int supervision_plan(const struct oci_map *annotations, int namespaces, struct supervision_plan *plan,
		     struct error *err)
{
	if (check_keys(annotations, err) < 0)
		return -1;
	if (supervision_read_switch(annotations, ANNOTATION_INIT, &plan->tiny_init, err) < 0)
		return -1;
	if (supervision_read_switch(annotations, ANNOTATION_DIE_WITH_CALLER, &plan->die_with_caller, err) < 0)
		return -1;
	if (supervision_read_switch(annotations, ANNOTATION_DIE_WITH_PARENT, &plan->die_with_parent, err) < 0)
		return -1;
	if (read_duration(annotations, ANNOTATION_KILL_AFTER, &plan->kill_after, err) < 0)
		return -1;
	if (supervision_read_switch(annotations, ANNOTATION_RELAY_FILES, &plan->relay_files, err) < 0)
		return -1;
	if (supervision_read_switch(annotations, ANNOTATION_RELAY_STREAMS, &plan->relay_streams, err) < 0)
		return -1;
	if (supervision_read_switch(annotations, ANNOTATION_END_ON_OOM, &plan->end_on_oom, err) < 0)
		return -1;
	if (read_duration(annotations, ANNOTATION_TIMEOUT, &plan->timeout, err) < 0)
		return -1;
	if (read_duration(annotations, ANNOTATION_CPU_TIME, &plan->cpu_time, err) < 0)
		return -1;
	if (read_size(annotations, ANNOTATION_OUTPUT_LIMIT, &plan->output_limit, err) < 0)
		return -1;
	plan->needs_caller = first_to_need_caller(plan);

	/* Each of these relies on all processes ending with the first, which only a pid namespace ensures. */
	const char *key = plan->tiny_init ? ANNOTATION_INIT : plan->needs_caller;
	if (key && !(namespaces & CLONE_NEWPID)) {
		suggest(err, "add a pid entry without a path to linux.namespaces");
		return fail_at(err, ERROR_CONFLICT, FIELD("annotations[\"%s\"]", key),
			       "needs a new pid namespace");
	}
	/* The parent-death signal has to be the tiny init's, as the program could clear its own. */
	if (plan->die_with_caller && !plan->tiny_init)
		return fail_at(err, ERROR_CONFLICT, "annotations[\"" ANNOTATION_DIE_WITH_CALLER "\"]",
			       "needs " ANNOTATION_INIT);
	return 0;
}

int supervision_check_exec(const struct oci_map *annotations, struct error *err)
{
	bool is_refused = false;
	if (supervision_read_switch(annotations, ANNOTATION_NO_EXEC, &is_refused, err) < 0)
		return -1;
	if (!is_refused)
		return 0;
	suggest(err, "in a kept sandbox, run it with `cleat sandbox --in`");
	return fail(err, ERROR_UNSAFE,
		    "this container takes no exec, as with a guest it would run outside that");
}

int supervision_plan_exec(const struct oci_map *annotations, struct supervision_plan *plan, struct error *err)
{
	if (supervision_read_switch(annotations, ANNOTATION_RELAY_STREAMS, &plan->relay_streams, err) < 0)
		return -1;
	if (!plan->relay_streams)
		return 0;
	return read_size(annotations, ANNOTATION_OUTPUT_LIMIT, &plan->output_limit, err);
}
