/* linux.seccomp: checked, compiled (or taken from the cache) in the runtime, loaded in the container. */
#pragma once

#include "libocispec/config.h"
#include "libocispec/document.h"
#include "sys/error.h"
#include "sys/log.h"
#include "sys/text/names.h"

extern const struct name seccomp_actions[], seccomp_operators[], seccomp_architectures[], seccomp_flags[];

enum { SECCOMP_ARGUMENTS = 6 };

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

struct seccomp_plan {
	bool enabled;
	bool notifies;         /* loading yields a descriptor, which goes to listener_path */
	bool notifies_sendmsg; /* so that descriptor cannot be sent, and has to be fetched */
	const char *listener_path, *listener_metadata;
	unsigned flags; /* for the seccomp system call */
	const struct log *log;

	/* These shape the filter, so each is part of the cache's key. */
	uint32_t default_verdict;
	uint32_t architectures; /* values of seccomp_architectures, one bit each */
	struct OCI_LIST(struct seccomp_rule) rules;
};

struct seccomp_filter {
	struct sock_filter *code;
	uint16_t length;
	const char
		*warning; /* what the filter leaves out, or null; kept so that a cached filter says it too */
};

/* Pure, and cheap: it runs on every create and exec. */
int seccomp_plan(struct oci_arena *arena, const struct oci_seccomp *spec, const struct log *log,
		 struct seccomp_plan *plan, struct error *err);

/* state_root is the folder that holds the cache, or -1 for no cache. */
int seccomp_build(struct oci_arena *arena, const struct seccomp_plan *plan, int state_root,
		  struct seccomp_filter *filter, struct error *err);

/* One system call, and none after it. *listener becomes the notify descriptor, or -1. */
int seccomp_install(const struct seccomp_plan *plan, const struct seccomp_filter *filter, int *listener,
		    struct error *err);
