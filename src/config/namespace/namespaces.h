/* linux.namespaces, and what only makes sense inside them: host name, clock offsets, loopback. */
#pragma once

#include "libocispec/config.h"
#include "sys/host.h"
#include "sys/text/names.h"

enum { NAMESPACE_TYPES = 8 };

/* The specification's names, to CLONE_NEW* flags. */
extern const struct name namespace_types[];

struct namespace_join {
	size_t index;
	int flag;
	const char *path;
	int fd; /* from namespaces_open */
};

struct namespaces_plan {
	int created, joined; /* CLONE_NEW* flags */
	int already_in;      /* named by a path, but the runtime's own */
	size_t join_count;
	struct namespace_join joins[NAMESPACE_TYPES];
	const char *hostname, *domainname;
	const char *time_offsets; /* as /proc/PID/timens_offsets takes them, or null */
};

int namespaces_plan(struct oci_arena *arena, const struct oci_config *config, const struct host *host,
		    struct namespaces_plan *plan, struct error *err);

/* Whether the container has this namespace apart from the runtime. */
bool namespaces_has(const struct namespaces_plan *plan, int flag);

/* For plan_resolve. A path that names the runtime's own namespace moves from joined to already_in. */
int namespaces_open(struct namespaces_plan *plan, int proc, struct error *err);
void namespaces_close(const struct namespaces_plan *plan);

/* In the child. */
int namespaces_join(const struct namespaces_plan *plan, struct error *err);

/* Makes all that the plan creates and flags selects. New pid and time namespaces hold only later children. */
int namespaces_create(const struct namespaces_plan *plan, int flags, struct error *err);

/* Words a failure to make the namespaces in flags, from errno. Returns -1. */
int namespaces_fail_create(int flags, struct error *err);

int namespaces_set_clocks(const struct namespaces_plan *plan, int proc, struct error *err);
int namespaces_set_names(const struct namespaces_plan *plan, struct error *err);
int namespaces_raise_loopback(const struct namespaces_plan *plan, struct error *err);

/* Those of flags in which the process pid differs from us: joining one's own user namespace is an error. */
int namespaces_differing(int proc, pid_t pid, int flags, struct error *err);
