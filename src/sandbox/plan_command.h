/* The part of a sandbox's plan that says what is run: the arguments, the environment and the terminal. */
#pragma once

#include <sys/ioctl.h>

#include "sandbox/options.h"
#include "sys/fd.h"

struct sandbox_request {
	struct sandbox_origins origins; /* at least one; they must outlive the plan */
	struct oci_strings command;     /* empty for that of a policy */
	const char *const *environment; /* the caller's, ending with a null */
	uint32_t umask;                 /* the caller's */
	int report;                     /* the descriptor of a report to hide from the command, or -1 */
	/* 0 stands for USE_ONCE. FOR_WALLS takes either kind of sandbox, and needs no command. */
	enum sandbox_use use;
	struct winsize screen; /* see struct sandbox_command */
	const char *folder;    /* for USE_IN: the caller's current folder, or null */
};

/* Adds an origin that every other one overrides. */
void sandbox_request_add_defaults(struct oci_arena *arena, struct sandbox_request *request,
				  const struct sandbox_origin *defaults);

struct sandbox_command {
	struct oci_strings args;
	struct oci_strings env;                 /* NAME=VALUE, each name once */
	const char *cwd;                        /* a path of the sandbox */
	const char *const *callers_environment; /* never passed on; it says where the caller has things */
	uint32_t umask;
	bool tty;
	struct winsize screen;     /* unless zero, the terminal is not to follow the caller's streams */
	struct fd_list passed_fds; /* the keeper's, which the command gets under the same numbers */
};

/* Sets all but cwd and passed_fds. Variables that the command has already take the place of the defaults. */
int sandbox_plan_command(struct oci_arena *arena, const struct sandbox_request *request,
			 const struct sandbox_choices *choices, struct sandbox_command *command,
			 struct error *err);

/* A backend hands the plan on as JSON, which would silently change any bytes that are not UTF-8. */
bool sandbox_is_utf8(const char *text);
int sandbox_refuse_bytes(const char *what, struct error *err);
