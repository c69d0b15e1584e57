/*
 * Plans the annotations that say how a container's program is looked after while it runs. This is pure and
 * runs in the runtime. container/ and supervise/ apply the plan.
 */
#pragma once

#include "libocispec/config.h"
#include "sys/error.h"

#define ANNOTATION_INIT "run.cleat.init"
#define ANNOTATION_DIE_WITH_CALLER "run.cleat.die-with-caller"
#define ANNOTATION_DIE_WITH_PARENT "run.cleat.die-with-parent"
#define ANNOTATION_KILL_AFTER "run.cleat.kill-after"
#define ANNOTATION_RELAY_FILES "run.cleat.relay-files"
#define ANNOTATION_RELAY_STREAMS "run.cleat.relay-streams"
#define ANNOTATION_END_ON_OOM "run.cleat.end-on-oom"
#define ANNOTATION_TIMEOUT "run.cleat.timeout"
#define ANNOTATION_CPU_TIME "run.cleat.cpu-time"
#define ANNOTATION_OUTPUT_LIMIT "run.cleat.output-limit"

/* exec is refused, as a process that joined the container would not be where its command is. */
#define ANNOTATION_NO_EXEC "run.cleat.no-exec"

/* In a user namespace, a listed device that has a mode or an owner gets them, on a node of its own. */
#define ANNOTATION_OWN_DEVICES "run.cleat.own-devices"

/* A masked file is an empty regular file, not /dev/null. */
#define ANNOTATION_REGULAR_MASKS "run.cleat.regular-masks"

#define TINY_INIT_IN_PROC "/proc/1"

struct supervision_plan {
	bool tiny_init;         /* PID 1 stays a small part of cleat, and the program is its child */
	bool init_is_read_only; /* TINY_INIT_IN_PROC is among the read-only paths */
	bool die_with_caller;   /* the caller is the cleat process that stays with the container */
	bool die_with_parent;   /* the parent of that process */
	uint64_t kill_after;    /* nanoseconds from a signal that asks for the end; or 0 */
	bool relay_files;       /* output that goes to a file passes through a pipe */
	bool relay_streams;     /* the program gets stand-ins for its caller's streams: see launch/pipes.h */
	bool end_on_oom;
	uint64_t timeout, cpu_time; /* nanoseconds; 0 for no limit */
	struct oci_u64 output_limit;
	const char *needs_caller; /* an annotation that a detached container could not honour, or null */

	/* These are for the report. They come from the rest of the config, so plan_container sets them. */
	struct oci_mounts mounts;
	struct oci_u64 file_size;
};

/* Reads an annotation that is true or false. If it is absent, *on is false. */
int supervision_read_switch(const struct oci_map *annotations, const char *key, bool *on, struct error *err);

/* namespaces holds the CLONE_NEW* flags of those that the container creates. */
int supervision_plan(const struct oci_map *annotations, int namespaces, struct supervision_plan *plan,
		     struct error *err);

/* Refuses a container that has ANNOTATION_NO_EXEC. */
int supervision_check_exec(const struct oci_map *annotations, struct error *err);

/* For a process from exec. With ANNOTATION_RELAY_STREAMS it gets stand-ins, and the output limit. */
int supervision_plan_exec(const struct oci_map *annotations, struct supervision_plan *plan,
			  struct error *err);
