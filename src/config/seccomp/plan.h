/* The plan of linux.seccomp. Planning is pure and runs in the runtime. seccomp.h applies the plan. */
#pragma once

#include "libocispec/config.h"
#include "libocispec/document.h"
#include "sys/error.h"
#include "sys/log.h"
#include "sys/text/names.h"

extern const struct name seccomp_actions[], seccomp_operators[], seccomp_architectures[], seccomp_flags[];

enum { SECCOMP_ARGUMENTS = 6 };

/* SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, which headers before Linux 5.19 lack. */
#define SECCOMP_WAIT_KILLABLE (1U << 5)

struct seccomp_condition {
	uint32_t index;
	uint32_t comparison; /* a value of seccomp_operators */
	uint64_t value, value_two;
};

/* A verdict is what a filter returns: a value of seccomp_actions, with its errno if it takes one. */
struct seccomp_rule {
	struct oci_strings names;
	uint32_t verdict;
	struct OCI_LIST(struct seccomp_condition) conditions;
};

/* As listenerPath, this stands for the tiny init. */
#define SECCOMP_LISTENER_INIT "run.cleat.init"

struct seccomp_plan {
	bool enabled;
	bool notifies;         /* loading yields a descriptor, which goes to listener_path */
	bool init_listens;     /* the tiny init keeps that descriptor instead */
	bool notifies_sendmsg; /* the child cannot send that descriptor, so the runtime fetches it */
	const char *listener_path, *listener_metadata;
	unsigned flags; /* for the seccomp system call */
	const struct log *log;

	/* These shape the filter, so each is part of the cache's key. */
	uint32_t default_verdict;
	uint32_t architectures; /* values of seccomp_architectures, one bit each */
	struct OCI_LIST(struct seccomp_rule) rules;
};

/* This must stay cheap: unlike compiling, it runs on every create and exec. */
int seccomp_plan(struct oci_arena *arena, const struct oci_seccomp *spec, const struct log *log,
		 struct seccomp_plan *plan, struct error *err);
