/* What a command is, and what it is given. commands.c lists them. */
#pragma once

#include "cli/options/options.h"
#include "cli/output/logger.h"
#include "container/container.h"

struct call {
	struct runtime *rt; /* of a standalone command, it has not been opened */
	struct logger *logger;
	struct oci_strings operands;
	void *args; /* as the command's options filled it */
};

struct command {
	const char *name;
	const char *summary;  /* null hides the command */
	const char *operands; /* as help shows them, or null */
	unsigned min_operands, max_operands;
	const struct opt *options;
	size_t args_size;
	bool options_end_at_id; /* what follows the first operand is not ours to interpret */
	bool standalone;        /* needs neither the state folder nor a kernel that can run containers */
	bool output_is_parsed;  /* by engines that merge stderr into it, so no warning may go there */
	const bool *built;      /* if configure can leave the command out */
	int failure_status;     /* 0 stands for 1 */
	int usage_status;       /* for a wrong command line; likewise */

	/*
	 * Finds the launch options in args. Given by exactly the commands that start a process in a
	 * container.
	 */
	struct launch_options *(*launch)(void *args);
	/* Prints the candidates for the operand at index. */
	void (*complete)(struct runtime *rt, size_t index, const char *prefix);
	/* Returns the exit status, or -1 with err filled. */
	int (*run)(const struct call *call, struct error *err);
};

#define ANY_NUMBER (~0U)
#define TAKES_ID .operands = "ID", .min_operands = 1, .max_operands = 1

enum { STATUS_UNKNOWN_COMMAND = 3 };

/* Ends with a null. */
extern const struct command *const commands[];

/* Null, with err filled, for an unknown name. */
const struct command *command_find(const char *name, struct error *err);
