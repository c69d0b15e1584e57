#include "config/seccomp/conditions.h"

#include <seccomp.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "sys/fd.h"
#include "sys/file.h"

int seccomp_fail_too_long(struct error *err)
{
	suggest(err, "use fewer argument conditions or fewer architectures");
	return fail_at(err, ERROR_UNSUPPORTED, "linux.seccomp",
		       "the filter is longer than the kernel's limit of %d instructions", BPF_MAXINSNS);
}

/* libseccomp returns a negated errno. This turns its result into -1 and errno. */
static int to_errno(int result)
{
	if (result < 0)
		errno = -result;
	return result < 0 ? -1 : 0;
}

void seccomp_conditions_drop(struct seccomp_conditions *conditions)
{
	if (conditions->context)
		seccomp_release(conditions->context);
	conditions->context = NULL;
}

static int open_context(struct seccomp_conditions *conditions, struct error *err)
{
	conditions->context = seccomp_init(conditions->default_verdict);
	if (!conditions->context)
		return fail_at(err, ERROR_HOST, "linux.seccomp.defaultAction",
			       "libseccomp cannot use this action on this kernel");
	if (conditions->token == seccomp_arch_native())
		return 0;
	if (to_errno(seccomp_arch_add(conditions->context, conditions->token)) < 0 ||
	    to_errno(seccomp_arch_remove(conditions->context, SCMP_ARCH_NATIVE)) < 0)
		return fail_errno_at(err, ERROR_SYSTEM, "linux.seccomp.architectures",
				     "libseccomp cannot add one of them");
	return 0;
}

static bool repeats_an_argument(const struct seccomp_rule *rule)
{
	unsigned seen = 0;
	for_each(condition, rule->conditions) {
		if (seen & (1U << condition->index))
			return true;
		seen |= 1U << condition->index;
	}
	return false;
}

/* Adds one rule that holds when all count conditions do. No two of them may be on the same argument. */
static int add_conjunction(void *context, uint32_t verdict, const char *name,
			   const struct seccomp_condition *all, size_t count)
{
	struct scmp_arg_cmp compared[SECCOMP_ARGUMENTS] = { 0 };
	for (size_t i = 0; i < count; i++)
		compared[i] = (struct scmp_arg_cmp){ all[i].index, all[i].comparison, all[i].value,
						     all[i].value_two };
	return to_errno(seccomp_rule_add_array(context, verdict, seccomp_syscall_resolve_name(name),
					       (unsigned)count, compared));
}

int seccomp_conditions_add(struct seccomp_conditions *conditions, const struct seccomp_rule *rule,
			   size_t index, const char *name, struct error *err)
{
	/*
	 * Each condition takes at least one instruction. Stopping here also keeps libseccomp's 16-bit length
	 * from wrapping.
	 */
	conditions->count += rule->conditions.count;
	if (conditions->count > BPF_MAXINSNS)
		return seccomp_fail_too_long(err);
	if (!conditions->context && open_context(conditions, err) < 0)
		return -1;

	int result = 0;
	if (repeats_an_argument(rule)) {
		/* Profiles are written for runtimes that take such a rule's conditions as alternatives. */
		for (size_t i = 0; result == 0 && i < rule->conditions.count; i++)
			result = add_conjunction(conditions->context, rule->verdict, name,
						 &rule->conditions.items[i], 1);
	} else {
		result = add_conjunction(conditions->context, rule->verdict, name, rule->conditions.items,
					 rule->conditions.count);
	}
	if (result == 0)
		return 0;
	if (errno != EEXIST)
		return fail_errno_at(err, ERROR_SYSTEM, FIELD("linux.seccomp.syscalls[%zu]", index),
				     "libseccomp refuses the rule for %s", name);
	suggest(err, "remove one of the two, or make their conditions exclude each other");
	return fail_at(err, ERROR_CONFLICT, FIELD("linux.seccomp.syscalls[%zu]", index),
		       "an earlier rule gives %s another action for these arguments", name);
}

/* libseccomp does not report a short write, and a filter cut short would run on into the code after it. */
static bool is_complete(const struct sock_filter *code, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		size_t skip = code[i].code == (BPF_JMP | BPF_JA) ? code[i].k : MAX(code[i].jt, code[i].jf);
		if (BPF_CLASS(code[i].code) != BPF_RET && skip >= length - i - 1)
			return false;
	}
	return length > 0;
}

/* libseccomp writes its code only to a descriptor. More than limit bytes are EFBIG. */
static int export_code(struct oci_arena *arena, void *context, size_t limit, struct oci_text *code)
{
	scoped_fd fd = memfd_create("seccomp", MFD_CLOEXEC);
	if (fd < 0)
		return -1;
	if (to_errno(seccomp_export_bpf(context, fd)) < 0)
		return -1;
	if (lseek(fd, 0, SEEK_SET) < 0)
		return -1;
	return file_read_fd(arena, fd, limit, code);
}

int seccomp_conditions_emit(struct oci_arena *arena, const struct seccomp_conditions *conditions,
			    struct seccomp_program *program, struct seccomp_target *start, struct error *err)
{
	struct oci_text code;
	if (export_code(arena, conditions->context, sizeof(program->code), &code) < 0)
		return errno == EFBIG ? seccomp_fail_too_long(err)
				      : fail_errno_at(err, ERROR_SYSTEM, "linux.seccomp",
						      "cannot compile the argument conditions");

	const struct sock_filter *filter = (const void *)code.bytes;
	size_t length = code.length / sizeof(*filter);
	if (!is_complete(filter, length))
		return fail_at(err, ERROR_SYSTEM, "linux.seccomp", "libseccomp wrote an incomplete filter");
	*start = seccomp_program_copy(program, filter, length);
	return 0;
}
