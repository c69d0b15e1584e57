#include "config/seccomp/program.h"

#include <linux/seccomp.h>

/*
 * How far a conditional jump reaches. Its offsets have 8 bits, and the other branch may put one more
 * instruction in between.
 */
enum { REACH = UINT8_MAX - 1 };

static struct seccomp_target seccomp_program_put(struct seccomp_program *program, struct sock_filter code)
{
	if (++program->length <= BPF_MAXINSNS)
		program->code[BPF_MAXINSNS - program->length] = code;
	return (struct seccomp_target){ .jumps = true, .value = program->length };
}

/* Puts one instruction that has the target's effect. */
static struct seccomp_target seccomp_program_go(struct seccomp_program *program, struct seccomp_target target)
{
	struct sock_filter jump = BPF_STMT(BPF_JMP | BPF_JA, program->length - target.value);
	struct sock_filter finish = BPF_STMT(BPF_RET | BPF_K, target.value);
	return seccomp_program_put(program, target.jumps ? jump : finish);
}

/* Finds or puts an instruction that has the target's effect, within reach of a conditional jump. */
static uint32_t seccomp_program_near(struct seccomp_program *program, struct seccomp_target target)
{
	if (target.jumps && program->length - target.value <= REACH)
		return target.value;
	if (!target.jumps && program->length <= BPF_MAXINSNS) {
		for (uint32_t at = program->length; at > 0 && program->length - at <= REACH; at--) {
			const struct sock_filter *code = &program->code[BPF_MAXINSNS - at];
			if (code->code == (BPF_RET | BPF_K) && code->k == target.value)
				return at;
		}
	}
	return seccomp_program_go(program, target).value;
}

static struct seccomp_target seccomp_program_branch(struct seccomp_program *program, uint16_t test,
						    uint32_t operand, struct seccomp_target yes,
						    struct seccomp_target no)
{
	uint32_t yes_at = seccomp_program_near(program, yes);
	uint32_t no_at = seccomp_program_near(program, no);
	struct sock_filter code =
		BPF_JUMP(BPF_JMP | test | BPF_K, operand, (uint8_t)(program->length - yes_at),
			 (uint8_t)(program->length - no_at));
	return seccomp_program_put(program, code);
}

static struct seccomp_target seccomp_program_load(struct seccomp_program *program, uint32_t offset,
						  struct seccomp_target then)
{
	if (!then.jumps || then.value != program->length)
		seccomp_program_go(program, then);
	return seccomp_program_put(program, (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset));
}

/* NOLINTNEXTLINE(misc-no-recursion): each level halves the ranges */
static struct seccomp_target seccomp_program_search(struct seccomp_program *program,
						    const struct seccomp_range *ranges, size_t count)
{
	if (count == 1)
		return ranges->target;
	size_t half = count / 2;
	struct seccomp_target above = seccomp_program_search(program, ranges + half, count - half);
	struct seccomp_target below = seccomp_program_search(program, ranges, half);
	return seccomp_program_branch(program, BPF_JGE, ranges[half].first, above, below);
}

struct seccomp_target seccomp_program_copy(struct seccomp_program *program, const struct sock_filter *code,
					   size_t length)
{
	while (length > 0)
		seccomp_program_put(program, code[--length]);
	return (struct seccomp_target){ .jumps = true, .value = program->length };
}

struct seccomp_target seccomp_program_dispatch(struct seccomp_program *program, uint32_t audit,
					       const struct seccomp_range *ranges, size_t count,
					       struct seccomp_target other)
{
	struct seccomp_target next = seccomp_program_search(program, ranges, count);
	next = seccomp_program_load(program, offsetof(struct seccomp_data, nr), next);
	next = seccomp_program_branch(program, BPF_JEQ, audit, next, other);
	return seccomp_program_load(program, offsetof(struct seccomp_data, arch), next);
}
