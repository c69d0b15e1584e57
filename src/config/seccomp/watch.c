#include "config/seccomp/watch.h"

#include <endian.h>
#include <errno.h>
#include <linux/filter.h>
#include <string.h>

#include "libocispec/list.h"

struct code OCI_LIST(struct sock_filter);

static struct sock_filter load(size_t offset)
{
	return (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, (uint32_t)offset);
}

static struct sock_filter test(uint16_t operation, uint32_t operand, uint8_t skip_if_so, uint8_t skip_if_not)
{
	return (struct sock_filter)BPF_JUMP(BPF_JMP | operation | BPF_K, operand, skip_if_so, skip_if_not);
}

/* Its distance is filled in later. */
static const struct sock_filter jump = BPF_STMT(BPF_JMP | BPF_JA, 0);

/* The call's number is loaded before this code, and again after it. */
static void add_call(struct oci_arena *arena, struct code *code, const struct seccomp_watched_call *call)
{
	size_t low_half = offsetof(struct seccomp_data, args) + call->argument * sizeof(uint64_t) +
			  (BYTE_ORDER == BIG_ENDIAN ? sizeof(uint32_t) : 0);
	list_add(arena, code, test(BPF_JEQ, (uint32_t)call->number, 0, call->unless_bits ? 4 : 1));
	if (call->unless_bits) {
		list_add(arena, code, load(low_half));
		list_add(arena, code, test(BPF_JSET, call->unless_bits, 1, 0));
	}
	list_add(arena, code, jump);
	if (call->unless_bits)
		list_add(arena, code, load(offsetof(struct seccomp_data, nr)));
}

static void add_copy(struct oci_arena *arena, struct code *code, const struct seccomp_filter *filter,
		     uint32_t allowed)
{
	for (size_t i = 0; i < filter->length; i++) {
		struct sock_filter step = filter->code[i];
		bool returns = step.code == (BPF_RET | BPF_K);
		bool refuses = allowed == SECCOMP_RET_ALLOW
				       ? step.k == (SECCOMP_RET_ERRNO | EPERM)
				       : (step.k & SECCOMP_RET_ACTION_FULL) == SECCOMP_RET_ERRNO;
		if (returns && refuses)
			step.k = SECCOMP_RET_USER_NOTIF;
		else if (returns && step.k == SECCOMP_RET_ALLOW)
			step.k = allowed;
		list_add(arena, code, step);
	}
}

/*
 * There are two copies of the filter, and the watched calls jump over the first. Each copy checks the
 * architecture before anything else, so the numbers can be compared without that.
 */
struct seccomp_filter seccomp_watch_filter(struct oci_arena *arena, const struct seccomp_filter *filter,
					   const struct seccomp_watch *watch)
{
	struct code code = { 0 };
	list_add(arena, &code, load(offsetof(struct seccomp_data, nr)));
	for_each(call, watch->calls)
		add_call(arena, &code, call);
	for_each(step, code)
		if (step->code == jump.code)
			step->k = (uint32_t)(list_last(&code) - step) + filter->length;
	add_copy(arena, &code, filter, SECCOMP_RET_ALLOW);
	add_copy(arena, &code, filter, watch->stop);
	return (struct seccomp_filter){ code.items, (uint16_t)code.count };
}

uint32_t seccomp_filter_run(const struct seccomp_filter *filter, const struct seccomp_data *call)
{
	uint32_t value = 0;
	for (size_t at = 0; at < filter->length; at++) {
		struct sock_filter step = filter->code[at];
		switch (step.code) {
		case BPF_RET | BPF_K:
			return step.k;
		case BPF_LD | BPF_W | BPF_ABS:
			if (step.k > sizeof(*call) - sizeof(value))
				return SECCOMP_RET_KILL_PROCESS;
			memcpy(&value, (const char *)call + step.k, sizeof(value));
			break;
		case BPF_ALU | BPF_AND | BPF_K:
			value &= step.k;
			break;
		case BPF_JMP | BPF_JA:
			at += step.k;
			break;
		case BPF_JMP | BPF_JEQ | BPF_K:
			at += value == step.k ? step.jt : step.jf;
			break;
		case BPF_JMP | BPF_JGT | BPF_K:
			at += value > step.k ? step.jt : step.jf;
			break;
		case BPF_JMP | BPF_JGE | BPF_K:
			at += value >= step.k ? step.jt : step.jf;
			break;
		case BPF_JMP | BPF_JSET | BPF_K:
			at += value & step.k ? step.jt : step.jf;
			break;
		default:
			return SECCOMP_RET_KILL_PROCESS;
		}
	}
	return SECCOMP_RET_KILL_PROCESS;
}
