#include "config/seccomp/plan.h"

#include <linux/seccomp.h>
#include <seccomp.h>
#include <string.h>

enum { LARGEST_ERRNO = 4094 }; /* the largest that libseccomp takes */

const struct name seccomp_actions[] = {
	{ "SCMP_ACT_ALLOW", SECCOMP_RET_ALLOW },
	{ "SCMP_ACT_ERRNO", SECCOMP_RET_ERRNO },
	{ "SCMP_ACT_KILL", SECCOMP_RET_KILL_THREAD },
	{ "SCMP_ACT_KILL_PROCESS", SECCOMP_RET_KILL_PROCESS },
	{ "SCMP_ACT_KILL_THREAD", SECCOMP_RET_KILL_THREAD },
	{ "SCMP_ACT_LOG", SECCOMP_RET_LOG },
	{ "SCMP_ACT_NOTIFY", SECCOMP_RET_USER_NOTIF },
	{ "SCMP_ACT_TRACE", SECCOMP_RET_TRACE },
	{ "SCMP_ACT_TRAP", SECCOMP_RET_TRAP },
	{ 0 },
};

const struct name seccomp_operators[] = {
	{ "SCMP_CMP_EQ", SCMP_CMP_EQ }, { "SCMP_CMP_GE", SCMP_CMP_GE },
	{ "SCMP_CMP_GT", SCMP_CMP_GT }, { "SCMP_CMP_LE", SCMP_CMP_LE },
	{ "SCMP_CMP_LT", SCMP_CMP_LT }, { "SCMP_CMP_MASKED_EQ", SCMP_CMP_MASKED_EQ },
	{ "SCMP_CMP_NE", SCMP_CMP_NE }, { 0 },
};

const struct name seccomp_architectures[] = {
	{ "SCMP_ARCH_AARCH64", 1U << 0 },     { "SCMP_ARCH_ARM", 1U << 1 },
	{ "SCMP_ARCH_LOONGARCH64", 1U << 2 }, { "SCMP_ARCH_M68K", 1U << 3 },
	{ "SCMP_ARCH_MIPS", 1U << 4 },        { "SCMP_ARCH_MIPS64", 1U << 5 },
	{ "SCMP_ARCH_MIPS64N32", 1U << 6 },   { "SCMP_ARCH_MIPSEL", 1U << 7 },
	{ "SCMP_ARCH_MIPSEL64", 1U << 8 },    { "SCMP_ARCH_MIPSEL64N32", 1U << 9 },
	{ "SCMP_ARCH_PARISC", 1U << 10 },     { "SCMP_ARCH_PARISC64", 1U << 11 },
	{ "SCMP_ARCH_PPC", 1U << 12 },        { "SCMP_ARCH_PPC64", 1U << 13 },
	{ "SCMP_ARCH_PPC64LE", 1U << 14 },    { "SCMP_ARCH_RISCV64", 1U << 15 },
	{ "SCMP_ARCH_S390", 1U << 16 },       { "SCMP_ARCH_S390X", 1U << 17 },
	{ "SCMP_ARCH_SH", 1U << 18 },         { "SCMP_ARCH_SHEB", 1U << 19 },
	{ "SCMP_ARCH_X32", 1U << 20 },        { "SCMP_ARCH_X86", 1U << 21 },
	{ "SCMP_ARCH_X86_64", 1U << 22 },     { 0 },
};

const struct name seccomp_flags[] = {
	{ "SECCOMP_FILTER_FLAG_LOG", SECCOMP_FILTER_FLAG_LOG },
	{ "SECCOMP_FILTER_FLAG_SPEC_ALLOW", SECCOMP_FILTER_FLAG_SPEC_ALLOW },
	{ "SECCOMP_FILTER_FLAG_TSYNC", SECCOMP_FILTER_FLAG_TSYNC },
	{ "SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV", SECCOMP_WAIT_KILLABLE },
	{ 0 },
};

static bool takes_errno(uint64_t action)
{
	return action == SECCOMP_RET_ERRNO || action == SECCOMP_RET_TRACE;
}

static void warn_of_unused(const struct oci_seccomp *spec, const struct log *log)
{
	/* A misspelt "names" must not drop a restriction in silence. */
	for_each(rule, spec->syscalls)
		if (!rule->names.count)
			log_warning_at(
				log,
				FIELD("linux.seccomp.syscalls[%zu].names", index_of(rule, spec->syscalls)),
				"missing or empty, so the rule has no effect");

	/* A profile often keeps its errno when someone changes its action, say to SCMP_ACT_LOG. */
	if (spec->default_errno_ret.set &&
	    !takes_errno(names_find(seccomp_actions, spec->default_action)->value))
		log_warning_at(log, "linux.seccomp.defaultErrnoRet", "ignored, as %s takes no errno",
			       spec->default_action);
	for_each(rule, spec->syscalls)
		if (rule->errno_ret.set && !takes_errno(names_find(seccomp_actions, rule->action)->value))
			log_warning_at(
				log,
				FIELD("linux.seccomp.syscalls[%zu].errnoRet", index_of(rule, spec->syscalls)),
				"ignored, as %s takes no errno", rule->action);
}

/* The caller puts the field's name before the message. */
static int plan_verdict(const struct name *action, struct oci_u32 number, uint32_t *verdict,
			struct error *err)
{
	*verdict = (uint32_t)action->value;
	if (!takes_errno(*verdict))
		return 0;
	uint32_t largest = *verdict == SECCOMP_RET_ERRNO ? LARGEST_ERRNO : SECCOMP_RET_DATA;
	if (number.value > largest)
		return fail(err, ERROR_INVALID_VALUE, "%u is out of range for %s (0 to %u)", number.value,
			    action->name, largest);
	*verdict |= number.set ? number.value : EPERM;
	return 0;
}

static int plan_rule(struct oci_arena *arena, const struct oci_syscall *spec, size_t index,
		     struct seccomp_rule *rule, struct error *err)
{
	rule->names = spec->names;

	const struct name *action = names_convert(seccomp_actions, spec->action, err,
						  "linux.seccomp.syscalls[%zu].action", index);
	if (!action)
		return -1;
	if (plan_verdict(action, spec->errno_ret, &rule->verdict, err) < 0)
		return fail_within_field(err, FIELD("linux.seccomp.syscalls[%zu].errnoRet", index));

	rule->conditions.items = oci_new(arena, struct seccomp_condition, spec->args.count);
	for_each(arg, spec->args) {
		size_t i = rule->conditions.count++;
		if (arg->index >= SECCOMP_ARGUMENTS)
			return fail_at(err, ERROR_INVALID_VALUE,
				       FIELD("linux.seccomp.syscalls[%zu].args[%zu].index", index, i),
				       "%u is out of range (0 to %d)", arg->index, SECCOMP_ARGUMENTS - 1);
		const struct name *comparison =
			names_convert(seccomp_operators, arg->op, err,
				      "linux.seccomp.syscalls[%zu].args[%zu].op", index, i);
		if (!comparison)
			return -1;
		rule->conditions.items[i] =
			(struct seccomp_condition){ arg->index, (uint32_t)comparison->value, arg->value,
						    arg->value_two };
	}
	return 0;
}

/* Whether the filter would send the call to the agent, at least for some arguments. */
static bool may_notify(const struct seccomp_plan *plan, const char *call)
{
	bool by_default = plan->default_verdict == SECCOMP_RET_USER_NOTIF;
	for_each(rule, plan->rules)
		for_each(name, rule->names) {
			if (strcmp(*name, call) != 0)
				continue;
			if (rule->verdict == SECCOMP_RET_USER_NOTIF)
				return true;
			by_default &= rule->conditions.count > 0;
		}
	return by_default;
}

static bool notifies_only_for_init(const struct seccomp_plan *plan)
{
	static const struct name calls[] = { { "chmod" },
					     { "fchmod" },
					     { "fchmodat" },
					     { "ptrace" },
					     { "setpriority" },
					     { "ioprio_set" },
					     { "sched_setparam" },
					     { "sched_setscheduler" },
					     { "sched_setattr" },
					     { "sched_setaffinity" },
					     { 0 } };
	for_each(rule, plan->rules)
		for_each(name, rule->names)
			if (rule->verdict == SECCOMP_RET_USER_NOTIF && !names_find(calls, *name))
				return false;
	return plan->default_verdict != SECCOMP_RET_USER_NOTIF;
}

static int plan_listener(const struct oci_seccomp *spec, struct seccomp_plan *plan, struct error *err)
{
	bool wanted = plan->default_verdict == SECCOMP_RET_USER_NOTIF;
	for_each(rule, plan->rules)
		wanted |= rule->verdict == SECCOMP_RET_USER_NOTIF;
	if (!wanted)
		return 0;
	if (!spec->listener_path || !*spec->listener_path) {
		log_warning_at(plan->log, "linux.seccomp.listenerPath",
			       "not set, so calls with SCMP_ACT_NOTIFY fail with ENOSYS");
		return 0;
	}

	plan->init_listens = strcmp(spec->listener_path, SECCOMP_LISTENER_INIT) == 0;
	if (plan->init_listens && (!notifies_only_for_init(plan) || spec->architectures.count))
		return fail_at(
			err, ERROR_CONFLICT, "linux.seccomp.listenerPath",
			"the tiny init answers only calls that set a mode, trace or schedule, in a profile without architectures");

	/*
	 * The child hands the listener over with sendmsg, or else uses write to ask the runtime to fetch it.
	 * That call must not notify, as no agent could answer it yet.
	 */
	plan->notifies_sendmsg = may_notify(plan, "sendmsg");
	if (plan->notifies_sendmsg && may_notify(plan, "write")) {
		suggest(err, "allow one of the two");
		return fail_at(
			err, ERROR_CONFLICT,
			FIELD("linux.seccomp.%s",
			      plan->default_verdict == SECCOMP_RET_USER_NOTIF ? "defaultAction" : "syscalls"),
			"SCMP_ACT_NOTIFY cannot be used for both sendmsg and write, as one of them hands the listener over");
	}
	plan->notifies = true;
	plan->listener_path = spec->listener_path;
	plan->listener_metadata = spec->listener_metadata;
	return 0;
}

static int plan_bits(const struct name *table, struct oci_strings list, const char *field, uint32_t *bits,
		     struct error *err)
{
	for_each(text, list) {
		const struct name *bit = names_convert(table, *text, err, "linux.seccomp.%s[%zu]", field,
						       index_of(text, list));
		if (!bit)
			return -1;
		*bits |= (uint32_t)bit->value;
	}
	return 0;
}

static int plan_flags(const struct oci_seccomp *spec, struct seccomp_plan *plan, struct error *err)
{
	/*
	 * A profile without flags gets SPEC_ALLOW, or kernels before 5.16 would turn on a costly speculation
	 * mitigation.
	 */
	uint32_t flags = spec->flags.items ? 0 : SECCOMP_FILTER_FLAG_SPEC_ALLOW;
	if (plan_bits(seccomp_flags, spec->flags, "flags", &flags, err) < 0)
		return -1;

	/* With one thread TSYNC changes nothing, and the kernel refuses it beside a listener. */
	flags &= ~(uint32_t)SECCOMP_FILTER_FLAG_TSYNC;
	plan->flags =
		plan->notifies ? flags | SECCOMP_FILTER_FLAG_NEW_LISTENER : flags & ~SECCOMP_WAIT_KILLABLE;
	return 0;
}

int seccomp_plan(struct oci_arena *arena, const struct oci_seccomp *spec, const struct log *log,
		 struct seccomp_plan *plan, struct error *err)
{
	*plan = (struct seccomp_plan){ .log = log };
	/* Go writes a profile that was never filled in as an empty action with no rules. */
	if ((!spec->default_action || !*spec->default_action) && spec->syscalls.count == 0)
		return 0;
	plan->enabled = true;

	const struct name *action =
		names_convert(seccomp_actions, spec->default_action, err, "linux.seccomp.defaultAction");
	if (!action)
		return -1;
	if (plan_verdict(action, spec->default_errno_ret, &plan->default_verdict, err) < 0)
		return fail_within_field(err, "linux.seccomp.defaultErrnoRet");
	if (plan_bits(seccomp_architectures, spec->architectures, "architectures", &plan->architectures,
		      err) < 0)
		return -1;

	plan->rules.items = oci_new(arena, struct seccomp_rule, spec->syscalls.count);
	plan->rules.count = spec->syscalls.count;
	for (size_t i = 0; i < plan->rules.count; i++)
		if (plan_rule(arena, &spec->syscalls.items[i], i, &plan->rules.items[i], err) < 0)
			return -1;
	warn_of_unused(spec, log);
	if (plan_listener(spec, plan, err) < 0)
		return -1;
	return plan_flags(spec, plan, err);
}
