/* cleat [GLOBAL OPTION...] COMMAND [OPTION...] [OPERAND...], taken apart. Parsing has no side effect. */
#pragma once

#include "cli/command.h"

struct global_args {
	const char *root, *log;
	const struct name *log_format, *log_level, *cgroup_manager, *rootless;
	bool debug, systemd_cgroup, version;
};
extern const struct opt global_options[];

/* After a failure, this holds what was read before the fault. */
struct command_line {
	struct option_reader reader;
	struct global_args global;
	const char *name;              /* of the command, or null if there is none */
	const struct command *command; /* also null if the name is unknown */
	void *args;
	struct oci_strings operands;
};

/* words come after the program's name and end with a null. */
int command_line_parse(struct oci_arena *arena, const char *const *words, struct command_line *line,
		       struct error *err);

/* Whether the command has as many operands as it takes. */
int command_line_check(const struct command_line *line, struct error *err);

/* Fills the caller's part of rt, but for the log, from the global options and the environment. */
void command_line_configure(const struct command_line *line, struct runtime *rt);
