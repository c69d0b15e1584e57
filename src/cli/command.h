/* What a command is, and what it is given. Each has a file in commands/, and commands.c lists them. */
#pragma once

#include "cli/options/options.h"
#include "cli/output/logger.h"
#include "container/container.h"

struct command;

/* One run of a command. */
struct call {
	struct runtime *rt; /* open, unless the command is standalone */
	struct logger *logger;
	struct oci_strings operands;           /* a null pointer follows the last */
	void *args;                            /* the command's own struct, filled in from its options */
	const struct command *const *commands; /* all of them, for help and completion */
	char *const *argv;                     /* the process's own, as /proc shows them */
};

/* An operand that the user is typing. */
struct completion {
	struct runtime *rt; /* configured, but not open */
	const struct command *const *commands;
	size_t index; /* among the operands */
	const char *prefix;
};

struct command {
	const char *name;
	const char *summary;  /* null hides the command */
	const char *operands; /* as help shows them, or null */
	unsigned min_operands, max_operands;
	const struct opt *options;
	size_t args_size;
	bool options_end_at_id; /* the words after the first operand are operands, even with a dash */
	bool standalone;        /* it needs neither the state folder nor a kernel that can run containers */
	bool claims_root_later; /* see struct runtime */
	bool output_is_parsed;  /* engines parse stdout and stderr as one, so no warning may go there */
	const bool *built;      /* null, unless configure can leave the command out */
	int failure_status;     /* the exit status if it fails; 0 stands for 1 */
	int usage_status;       /* the exit status for a wrong command line; 0 stands for 1 */

	/*
	 * Finds the launch options in args. Every command that clones itself into a container must give it,
	 * because it is what makes main protect cleat's executable from that container.
	 */
	struct launch_options *(*launch)(void *args);
	/* Whether it will call descriptors_close_unpassed, so none may be closed yet. It may be null. */
	bool (*may_pass_fds)(const void *args);
	/* Prints the candidates for an operand. It may be null. */
	void (*complete)(const struct completion *completion);
	/* Returns the exit status, or -1 with err filled. */
	int (*run)(const struct call *call, struct error *err);
};

#define ANY_NUMBER (~0U)
#define TAKES_ID .operands = "ID", .min_operands = 1, .max_operands = 1

enum { STATUS_UNKNOWN_COMMAND = 3 };

/* commands ends with a null pointer. Returns null, with err filled, if this build has no such command. */
const struct command *command_find(const struct command *const *commands, const char *name,
				   struct error *err);
