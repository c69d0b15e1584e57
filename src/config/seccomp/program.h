/*
 * Writes classic BPF. Jumps only go forward, so a program is written from its last instruction to its first:
 * every target then exists before the jump to it.
 */
#pragma once

#include <linux/filter.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct seccomp_program {
	struct sock_filter code[BPF_MAXINSNS]; /* filled from the end */
	uint32_t length;                       /* goes on counting once the code is full */
};

/* Where a decision leads. */
struct seccomp_target {
	bool jumps;
	uint32_t value; /* a verdict to return or, for a jump, how far from the program's end it lands */
};

/* The numbers from first up to the next range's first. */
struct seccomp_range {
	uint32_t first;
	struct seccomp_target target;
};

static inline struct seccomp_target seccomp_return(uint32_t verdict)
{
	return (struct seccomp_target){ .value = verdict };
}

static inline bool seccomp_same_target(struct seccomp_target a, struct seccomp_target b)
{
	return a.jumps == b.jumps && a.value == b.value;
}

/* Each of these puts code before all that is there, and returns a target that jumps to that code. */
struct seccomp_target seccomp_program_copy(struct seccomp_program *program, const struct sock_filter *code,
					   size_t length);

/* Sends a call of the audit architecture to its range's target, and any other call to other. */
struct seccomp_target seccomp_program_dispatch(struct seccomp_program *program, uint32_t audit,
					       const struct seccomp_range *ranges, size_t count,
					       struct seccomp_target other);
