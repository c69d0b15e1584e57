/*
 * linux.namespaces, and the settings that live in them: host name, clock offsets, loopback. namespaces_plan
 * is pure, and namespaces_open finishes the plan; both run in the runtime. The child applies the plan.
 */
#pragma once

#include "libocispec/config.h"
#include "sys/host.h"
#include "sys/text/names.h"

enum { NAMESPACE_TYPES = 8 };

/* Maps the specification's names to CLONE_NEW* flags. */
extern const struct name namespace_types[];

struct namespace_join {
	size_t index; /* in linux.namespaces */
	int flag;
	const char *path;
	int fd; /* from namespaces_open */
};

struct namespaces_plan {
	int created, joined; /* CLONE_NEW* flags */
	int already_in;      /* those that a path names, but that the runtime is in already */
	size_t join_count;
	struct namespace_join joins[NAMESPACE_TYPES]; /* no type may be listed twice */
	const char *hostname, *domainname;
	const char *time_offsets; /* as /proc/PID/timens_offsets takes them, or null */
};

int namespaces_plan(struct oci_arena *arena, const struct oci_config *config, const struct host *host,
		    struct namespaces_plan *plan, struct error *err);

/* Whether the container's namespace of this type differs from the runtime's. */
bool namespaces_has(const struct namespaces_plan *plan, int flag);

/* Opens the namespaces to join. One that is the runtime's own moves from joined to already_in. */
int namespaces_open(struct namespaces_plan *plan, int proc, struct error *err);
void namespaces_close(const struct namespaces_plan *plan);

/* Joins all that namespaces_open has opened. */
int namespaces_join(const struct namespaces_plan *plan, struct error *err);

/*
 * Makes those namespaces in flags that the plan creates. The caller does not enter a new pid or time
 * namespace itself: only its later children do.
 */
int namespaces_create(const struct namespaces_plan *plan, int flags, struct error *err);

/* In either process. Turns the errno of a clone or unshare with these flags into an error. Returns -1. */
int namespaces_fail_create(int flags, struct error *err);

int namespaces_set_clocks(const struct namespaces_plan *plan, int proc, struct error *err);
int namespaces_set_names(const struct namespaces_plan *plan, struct error *err);
int namespaces_raise_loopback(const struct namespaces_plan *plan, struct error *err);

/*
 * In the runtime, for exec. Returns those of flags in which the namespaces of pid differ from ours, or -1.
 * Only those may be joined, as joining one's own user namespace is an error.
 */
int namespaces_differing(int proc, pid_t pid, int flags, struct error *err);
