/* The rules of one architecture that look at a call's arguments, compiled by libseccomp. */
#pragma once

#include "config/seccomp/plan.h"
#include "config/seccomp/program.h"

struct seccomp_conditions {
	uint32_t token; /* of the architecture */
	uint32_t default_verdict;
	void *context; /* libseccomp's, or null until a rule is added */
	size_t count;  /* of the conditions added so far */
};

void seccomp_conditions_drop(struct seccomp_conditions *conditions);
#define scoped_conditions __attribute__((cleanup(seccomp_conditions_drop))) struct seccomp_conditions

/* Adds rule for one of its names, which libseccomp must know. index is the rule's, for messages. */
int seccomp_conditions_add(struct seccomp_conditions *conditions, const struct seccomp_rule *rule,
			   size_t index, const char *name, struct error *err);

/* Puts the rules into program, as a whole filter that starts at *start. */
int seccomp_conditions_emit(struct oci_arena *arena, const struct seccomp_conditions *conditions,
			    struct seccomp_program *program, struct seccomp_target *start, struct error *err);

/* The error for a filter that the kernel would refuse. Returns -1. */
int seccomp_fail_too_long(struct error *err);
