/* linux.seccomp: checked, compiled (or taken from the cache) in the runtime, loaded in the container. */
#pragma once

#include "libocispec/config.h"
#include "libocispec/document.h"
#include "sys/error.h"
#include "sys/log.h"
#include "sys/names.h"

extern const struct name seccomp_actions[], seccomp_operators[], seccomp_architectures[], seccomp_flags[];

struct seccomp_plan {
	bool enabled;
	bool notifies; /* loading yields a descriptor, which goes to listener_path */
	const char *listener_path, *listener_metadata;
	unsigned flags; /* for the seccomp system call */
};

struct seccomp_filter {
	struct sock_filter *code;
	uint16_t length;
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
