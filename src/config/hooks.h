/*
 * hooks: programs run at fixed points of the lifecycle, with the container's state on standard input. The
 * child runs the createContainer and startContainer hooks, and the runtime all others.
 */
#pragma once

#include "libocispec/config.h"
#include "libocispec/state.h"
#include "sys/log.h"
#include "sys/text/names.h"

enum hook_kind {
	HOOK_PRESTART,
	HOOK_CREATE_RUNTIME,
	HOOK_CREATE_CONTAINER,
	HOOK_START_CONTAINER,
	HOOK_POSTSTART,
	HOOK_POSTSTOP,
};
extern const struct name hook_kinds[];

/* Pure. Hooks are run as the config has them, so checking is all the planning that they need. */
int hooks_check(const struct oci_hooks *hooks, struct error *err);

const struct oci_hook_list *hooks_of(const struct oci_hooks *hooks, enum hook_kind kind);
bool hooks_has(const struct oci_hooks *hooks, enum hook_kind kind);

struct hook_call {
	struct oci_arena *arena;
	struct oci_state state;
	int dir;                        /* the working folder, or -1 for ours */
	const char *const *environment; /* the process's, for startContainer; otherwise null */
	const struct log *log;

	/*
	 * The child may be unable to open the host's files, and asks the runtime to call hooks_open_output
	 * through this. In the runtime it is null.
	 */
	int (*open_output)(void *context, int stream, struct error *err);
	void *context;
};

/* The annotation that names a file for the hooks' stream, STDOUT_FILENO or STDERR_FILENO. */
const char *hooks_output_key(int stream);

/* Opens that file, for the container that state describes. */
int hooks_open_output(struct oci_arena *arena, const struct oci_state *state, int stream, struct error *err);

/* Runs the hooks of one kind in order, up to the first failure. A failing poststop hook is only a warning. */
int hooks_run(const struct oci_hooks *hooks, enum hook_kind kind, const struct hook_call *call,
	      struct error *err);
