/* Parses cleat [GLOBAL OPTION...] COMMAND [OPTION...] [OPERAND...]. Parsing has no side effect. */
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

/* words are those after the program's name. They end with a null pointer, as commands does. */
int command_line_parse(struct oci_arena *arena, const struct command *const *commands,
		       const char *const *words, struct command_line *line, struct error *err);

/* Fails unless the command has as many operands as it takes. */
int command_line_check(const struct command_line *line, struct error *err);

/* Sets the members of rt that come from the global options and the environment. It does not set the log. */
void command_line_configure(const struct command_line *line, struct runtime *rt);
