#include "config/seccomp/compile.h"

#include <linux/seccomp.h>
#include <seccomp.h>
#include <string.h>

#include "config/seccomp/abi.h"
#include "config/seccomp/conditions.h"

/* A call that the profile names. */
struct entry {
	uint32_t number;
	enum { BY_DEFAULT, BY_NUMBER, BY_ARGUMENTS, BY_ARGUMENTS_APART } decided;
	uint32_t verdict; /* if decided by number */
};

/* What one architecture's part of the filter is made from. */
struct section {
	struct oci_arena *arena;
	const struct seccomp_plan *plan;
	const struct seccomp_abi *abi;
	struct seccomp_conditions *conditions;
	struct seccomp_conditions
		*apart; /* for the calls of a guarded multiplexer, when they are made directly */
	struct OCI_LIST(struct entry) entries; /* in order of number */
	struct OCI_LIST(struct seccomp_range) ranges;
};

/* Whether the call may go ahead. With TRACE, a tracer decides that. */
static bool verdict_permits(uint32_t verdict)
{
	uint32_t action = verdict & SECCOMP_RET_ACTION_FULL;
	return action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG || action == SECCOMP_RET_TRACE;
}

/* Whether leaving the rule out would make the filter weaker. */
static bool rule_restricts(const struct seccomp_plan *plan, const struct seccomp_rule *rule)
{
	return verdict_permits(plan->default_verdict) && rule->verdict != SECCOMP_RET_ALLOW &&
	       rule->verdict != plan->default_verdict;
}

/* Finds or adds the entry for number. Adding another may move it. Returns null for SECCOMP_NO_NUMBER. */
static struct entry *section_entry(struct section *section, int number)
{
	if (number == SECCOMP_NO_NUMBER)
		return NULL;
	size_t count = section->entries.count;
	size_t low = 0;
	for (size_t high = count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (section->entries.items[middle].number < (uint32_t)number)
			low = middle + 1;
		else
			high = middle;
	}
	if (low < count && section->entries.items[low].number == (uint32_t)number)
		return &section->entries.items[low];

	list_add(section->arena, &section->entries, { 0 });
	struct entry *entry = &section->entries.items[low];
	memmove(entry + 1, entry, (count - low) * sizeof(*entry));
	*entry = (struct entry){ .number = (uint32_t)number };
	return entry;
}

/*
 * Resolves each name of each rule into calls, in order, and enters the rules that have no conditions. As in
 * libseccomp, the first of those for a call overrides all its other rules.
 */
static void section_decide_by_number(struct section *section, struct seccomp_call *calls)
{
	for_each(rule, section->plan->rules) {
		bool decides = rule->conditions.count == 0 && rule->verdict != section->plan->default_verdict;
		for_each(name, rule->names) {
			*calls = seccomp_abi_resolve(section->abi, *name);
			struct entry *entry = section_entry(section, calls++->number);
			if (entry && decides && entry->decided == BY_DEFAULT) {
				entry->decided = BY_NUMBER;
				entry->verdict = rule->verdict;
			}
		}
	}
}

/*
 * Leaves the number to libseccomp's code, unless a rule without conditions decides it. Returns whether it
 * did.
 */
static bool section_delegate(struct section *section, int number)
{
	struct entry *entry = section_entry(section, number);
	if (!entry || entry->decided == BY_NUMBER)
		return false;
	entry->decided = BY_ARGUMENTS;
	return true;
}

/*
 * A multiplexer keeps a call's arguments in memory, so libseccomp lets the call through if any rule permits
 * it for some arguments. A profile guards against that with a rule that refuses the multiplexer for that
 * call.
 */
static bool is_guarded(const struct seccomp_plan *plan, const char *multiplexer)
{
	for_each(rule, plan->rules)
		for_each(name, rule->names)
			if (rule->conditions.count && !verdict_permits(rule->verdict) &&
			    strcmp(*name, multiplexer) == 0)
				return true;
	return false;
}

static int section_add_conditions(struct section *section, const struct seccomp_rule *rule, const char *name,
				  struct seccomp_call call, struct error *err)
{
	size_t index = index_of(rule, section->plan->rules);
	bool direct = section_delegate(section, call.number);
	/* A multiplexer takes the call as its first argument, so there every rule has a condition. */
	bool multiplexed = section_delegate(section, call.multiplexer);
	if (!direct && !multiplexed)
		return 0;

	if (call.unknown_to_libseccomp) {
		if (!rule_restricts(section->plan, rule))
			return 0;
		suggest(err, "upgrade libseccomp, or remove the rule's args");
		return fail_at(err, ERROR_HOST, FIELD("linux.seccomp.syscalls[%zu]", index),
			       "this libseccomp is too old to check the arguments of %s", name);
	}
	if (multiplexed && is_guarded(section->plan, call.multiplexer_name)) {
		if (direct) {
			section_entry(section, call.number)->decided = BY_ARGUMENTS_APART;
			if (seccomp_conditions_add(section->apart, rule, index, name, err) < 0)
				return -1;
		}
		if (rule->conditions.count && verdict_permits(rule->verdict))
			return 0;
	}
	/*
	 * libseccomp adds each rule for the multiplexer too, and would find conflicts among them. So it is
	 * told first that the multiplexer is decided as a whole.
	 */
	if (!multiplexed && call.multiplexer != SECCOMP_NO_NUMBER) {
		struct seccomp_rule whole = { .verdict = section_entry(section, call.multiplexer)->verdict };
		if (seccomp_conditions_add(section->conditions, &whole, index, call.multiplexer_name, err) <
		    0)
			return -1;
	}
	return seccomp_conditions_add(section->conditions, rule, index, name, err);
}

static int section_decide_by_arguments(struct section *section, const struct seccomp_call *calls,
				       struct error *err)
{
	for_each(rule, section->plan->rules) {
		bool redundant = rule->verdict == section->plan->default_verdict;
		for_each(name, rule->names) {
			if (!redundant && section_add_conditions(section, rule, *name, *calls, err) < 0)
				return -1;
			calls++;
		}
	}
	return 0;
}

/*
 * Sends the numbers from first on to target. first may not be lower than in the call before. If it is the
 * same, this call wins.
 */
static void section_mark(struct section *section, uint32_t first, struct seccomp_target target)
{
	if (section->ranges.count && list_last(&section->ranges)->first == first)
		section->ranges.count--;
	if (!section->ranges.count || !seccomp_same_target(list_last(&section->ranges)->target, target))
		list_add(section->arena, &section->ranges, { first, target });
}

/*
 * A profile says nothing about calls newer than any that it names. Refusing them with ENOSYS, as an older
 * kernel would, lets a C library fall back. Returns the last number that gets the default verdict instead.
 */
static uint32_t section_newest(const struct section *section)
{
	uint32_t newest = UINT32_MAX;
	if (!verdict_permits(section->plan->default_verdict))
		for_each(entry, section->entries)
			if (seccomp_abi_in_order(section->abi, entry->number))
				newest = entry->number;
	return newest;
}

static void section_make_ranges(struct section *section, struct seccomp_target by_arguments,
				struct seccomp_target apart, struct seccomp_target other_abi)
{
	const struct seccomp_abi *abi = section->abi;
	struct seccomp_target by_default = seccomp_return(section->plan->default_verdict);
	uint32_t newest = section_newest(section);

	section_mark(section, 0, by_default);
	if (abi->token == SCMP_ARCH_X32) {
		section_mark(section, 0, other_abi);
		section_mark(section, SECCOMP_X32_BIT, by_default);
		/*
		 * These calls are old despite their high numbers. An entry gives each the default verdict,
		 * not ENOSYS.
		 */
		for (int offset = SECCOMP_X32_FIRST; offset <= SECCOMP_X32_LAST; offset++)
			section_entry(section, (int)abi->base + offset);
	}

	/* On s390 there is no call 0. The kernel shows that number to a filter for any call that it lacks. */
	if ((abi->token == SCMP_ARCH_S390 || abi->token == SCMP_ARCH_S390X) && newest != UINT32_MAX) {
		section_mark(section, 0, seccomp_return(SECCOMP_RET_ERRNO | ENOSYS));
		section_mark(section, 1, by_default);
	}

	struct seccomp_target unnamed = by_default;
	for_each(entry, section->entries) {
		const struct seccomp_target targets[] = {
			[BY_DEFAULT] = by_default,
			[BY_NUMBER] = seccomp_return(entry->verdict),
			[BY_ARGUMENTS] = by_arguments,
			[BY_ARGUMENTS_APART] = apart,
		};
		if (entry->number == newest)
			unnamed = seccomp_return(SECCOMP_RET_ERRNO | ENOSYS);
		section_mark(section, entry->number, targets[entry->decided]);
		section_mark(section, entry->number + 1, unnamed);
	}

	if (abi->token == SCMP_ARCH_X86_64) {
		section_mark(section, SECCOMP_X32_BIT, other_abi);
		/* The number -1 has the x32 bit, but is no x32 call: a tracer sets it to skip a call. */
		section_mark(section, UINT32_MAX, unnamed);
	}
}

/* Puts one architecture's code before *start, to which it leaves the calls of all others. */
static int section_compile(const struct seccomp_plan *plan, const struct seccomp_abi *abi,
			   struct seccomp_program *program, struct seccomp_target *start, struct error *err)
{
	scoped_arena scratch = { 0 };
	scoped_conditions conditions = { .token = abi->token, .default_verdict = plan->default_verdict };
	scoped_conditions apart = conditions;
	struct section section = {
		.plan = plan,
		.abi = abi,
		.conditions = &conditions,
		.apart = &apart,
		.arena = &scratch,
	};
	size_t names = 0;
	for_each(rule, plan->rules)
		names += rule->names.count;
	struct seccomp_call *calls = oci_new(&scratch, struct seccomp_call, names);
	section_decide_by_number(&section, calls);

	struct seccomp_target by_arguments = seccomp_return(plan->default_verdict);
	if (section_decide_by_arguments(&section, calls, err) < 0)
		return -1;
	if (conditions.context &&
	    seccomp_conditions_emit(&scratch, &conditions, program, &by_arguments, err) < 0)
		return -1;
	struct seccomp_target by_apart = seccomp_return(plan->default_verdict);
	if (apart.context && seccomp_conditions_emit(&scratch, &apart, program, &by_apart, err) < 0)
		return -1;

	section_make_ranges(&section, by_arguments, by_apart, *start);
	*start = seccomp_program_dispatch(program, abi->audit, section.ranges.items, section.ranges.count,
					  *start);
	return 0;
}

/*
 * Profiles name the calls of every kernel, so an unknown name earns a warning only if its rule would
 * restrict.
 */
static const char *seccomp_compile_warning(struct oci_arena *arena, const struct seccomp_plan *plan)
{
	enum { SHOWN = 8 };
	const char *list = "";
	size_t count = 0;
	for_each(rule, plan->rules) {
		if (!rule_restricts(plan, rule))
			continue;
		for_each(name, rule->names)
			if (!seccomp_abi_knows(*name) && count++ < SHOWN)
				list = oci_format(arena, "%s%s\"%.64s\"", list, *list ? ", " : "", *name);
	}
	if (count == 0)
		return NULL;
	return oci_format(
		arena,
		"unknown system calls are not restricted: %s%s; check the spelling, or upgrade libseccomp",
		list, count > SHOWN ? " and more" : "");
}

int seccomp_compile(struct oci_arena *arena, const struct seccomp_plan *plan, uint32_t native,
		    struct seccomp_filter *filter, struct error *err)
{
	struct seccomp_abis abis = seccomp_abi_list(arena, native, plan->architectures);
	struct seccomp_program *program = oci_new(arena, struct seccomp_program, 1);
	struct seccomp_target start = seccomp_return(SECCOMP_RET_KILL_THREAD);

	/* The program is written from its end, so this order has the native architecture tried first. */
	for (size_t i = abis.count; i > 0; i--) {
		if (section_compile(plan, &abis.items[i - 1], program, &start, err) < 0)
			return -1;
		if (program->length > BPF_MAXINSNS)
			return seccomp_fail_too_long(err);
	}
	*filter = (struct seccomp_filter){
		.code = program->code + BPF_MAXINSNS - program->length,
		.length = (uint16_t)program->length,
		.warning = seccomp_compile_warning(arena, plan),
	};
	return 0;
}
