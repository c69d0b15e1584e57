#include "sandbox/desk/status.h"

#include <string.h>

#include "cgroup/stats/usage.h"
#include "libocispec/list.h"
#include "sys/clock.h"
#include "sys/text/json_member.h"

static struct oci_u64 subtract(struct sandbox_limit limit, struct oci_u64 used)
{
	return (struct oci_u64){ used.set, used.value < limit.value ? limit.value - used.value : 0 };
}

static void write_amounts(struct oci_writer *out, const char *key, struct sandbox_limit limit,
			  struct oci_u64 left)
{
	if (!member_object(out, key, limit.set))
		return;
	member_number(out, "limit", true, limit.value);
	member_number(out, "left", left.set, left.value);
	oci_write_end_object(out);
}

static void write_times(struct oci_writer *out, const char *key, struct sandbox_limit limit,
			struct oci_u64 used)
{
	if (!member_object(out, key, limit.set))
		return;
	struct oci_u64 left = subtract(limit, used);
	member_seconds(out, "limit", true, limit.value);
	member_seconds(out, "left", left.set, left.value);
	oci_write_end_object(out);
}

/* A kept sandbox's limit on output holds for each command anew, so nothing of it is ever used up. */
static void write_limits(struct oci_writer *out, const char *key, const struct desk_subject *subject,
			 bool has_output, bool has_guest)
{
	if (!member_object(out, key, subject))
		return;
	const struct sandbox_limits *limits = &subject->plan->limits;
	const struct job *job = subject->job;
	struct oci_u64 cpu_time = cgroup_cpu_time(subject->cgroup);
	cpu_time.value -= job->limits.cpu_before;
	write_times(out, "timeoutSeconds", limits->timeout,
		    (struct oci_u64){ true, clock_now_ns() - job->limits.started });
	write_times(out, "cpuSeconds", limits->cpu_time, cpu_time);
	/* Around a guest, the cgroup counts that guest's kernel and threads, and not the command's. */
	const struct oci_u64 unknown = { 0 };
	write_amounts(out, "memoryBytes", limits->memory,
		      has_guest ? unknown : subtract(limits->memory, cgroup_memory_held(subject->cgroup)));
	write_amounts(out, "pids", limits->pids, has_guest ? unknown : cgroup_pids_left(subject->cgroup));
	write_amounts(out, "outputBytes", limits->output,
		      has_output ? job->relay.allowance : (struct oci_u64){ true, limits->output.value });
	oci_write_end_object(out);
}

static void write_view(struct oci_writer *out, const struct sandbox_plan *plan)
{
	const struct view *view = &plan->view;
	member_array(out, "shares", true);
	for_each(bind, view->binds) {
		if (!bind->source || view_is_masked(view, bind->destination))
			continue;
		oci_write_begin_object(out);
		member_text(out, "path", bind->destination);
		member_bool(out, "writable", bind->writable);
		oci_write_end_object(out);
	}
	oci_write_end_array(out);

	member_strings(out, "hidden", &plan->desk.hidden);
	member_array(out, "devices", true);
	for_each(device, view->devices)
		oci_write_string(out, device->path);
	oci_write_end_array(out);
}

static const char *name_network(const struct sandbox_plan *plan)
{
	if (plan->network == NETWORK_HOST)
		return "host";
	return plan->traffic.rules.count ? "filtered" : "none";
}

static void write_network(struct oci_writer *out, const struct sandbox_plan *plan)
{
	member_object(out, "network", true);
	member_text(out, "mode", name_network(plan));
	member_array(out, "allow", true);
	if (plan->traffic.rules.count)
		for_each(rule, plan->choices.allow)
			oci_write_string(out, rule->text);
	oci_write_end_array(out);
	member_array(out, "published", true);
	for_each(publication, plan->traffic.publications)
		oci_write_u64(out, publication->inside);
	oci_write_end_array(out);
	member_bool(out, "upstreamProxy", plan->traffic.proxy.set);
	oci_write_end_object(out);
}

static void write_permits(struct oci_writer *out, unsigned permits)
{
	member_array(out, "permits", true);
	for (const struct name *permit = sandbox_permits; permit->name; permit++)
		if (permits & permit->value)
			oci_write_string(out, permit->name);
	oci_write_end_array(out);
}

static void write_variable_names(struct oci_writer *out, struct oci_strings env)
{
	member_array(out, "variables", true);
	for_each(variable, env)
		oci_write_string(out, oci_copy(out->arena, *variable, strcspn(*variable, "=")));
	oci_write_end_array(out);
}

static void write_expectations(struct oci_writer *out, const struct desk_plan *plan)
{
	member_array(out, "expect", true);
	for_each(expectation, plan->expectations) {
		oci_write_begin_object(out);
		member_text(out, "kind", expectation->kind);
		member_text(out, "target", expectation->target);
		oci_write_end_object(out);
	}
	oci_write_end_array(out);
}

void desk_write_status(struct oci_writer *out, const struct sandbox *sandbox, const struct job *job,
		       const struct desk_subject *command, const struct requests *requests)
{
	const struct sandbox_plan *plan = sandbox->plan;
	struct desk_subject whole = { plan, job, &sandbox->backend->entrance(sandbox->box).init->cgroup };
	bool has_guest = sandbox->backend->guest;
	member_text(out, "backend", sandbox->backend->name);
	member_text(out, "isolation", names_text(sandbox_isolations, sandbox->backend->isolation));
	member_bool(out, "kept", plan->is_kept);
	member_object(out, "limits", true);
	write_limits(out, "sandbox", &whole, !plan->is_kept && !has_guest, has_guest);
	write_limits(out, "command", command, true, has_guest);
	oci_write_end_object(out);
	write_view(out, plan);
	write_network(out, plan);
	write_permits(out, plan->permits);
	write_variable_names(out, (command ? command->plan : plan)->command.env);
	write_expectations(out, &plan->desk);
	requests_write_all(out, requests);
}
