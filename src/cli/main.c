/* Parses the command line, prepares the process, runs the command, and chooses the exit status. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/descriptors.h"
#include "cli/foreground.h"
#include "cli/memory.h"
#include "cli/options/command_line.h"
#include "cli/output/help.h"
#include "cli/output/output.h"
#include "sys/self/self.h"

static struct logger logger_for(const struct command_line *line)
{
	const struct global_args *global = &line->global;
	enum logger_level level =
		global->log_level ? (enum logger_level)global->log_level->value : LOGGER_WARNING;
	return (struct logger){
		.arena = line->reader.arena,
		.path = global->log,
		.format = global->log_format ? (enum logger_format)global->log_format->value : LOGGER_TEXT,
		.level = global->debug ? LOGGER_DEBUG : level,
		.operation = line->command ? line->command->name : NULL,
		.quiet_stderr = line->command && line->command->output_is_parsed,
		.fd = -1,
	};
}

/* Returns the exit status, or -1. */
static int execute(char *const argv[], const struct command_line *line, struct logger *logger,
		   struct error *err)
{
	const struct command *command = line->command;
	struct runtime rt = { .deferred_close = -1 };

	/* self_protect may execute a copy of cleat, so nothing costly or visible may come before it. */
	if (command->launch && self_protect(argv, &rt.deferred_close, err) < 0)
		return -1;
	if (descriptors_settle(line, &rt.deferred_close, err) < 0)
		return -1;
	/* Opened any earlier, the log could take the number of a descriptor that the container is to get. */
	if (logger_open(logger, err) < 0)
		return -1;
	/* A closed pipe must not end us half-way through an operation. */
	signal(SIGPIPE, SIG_IGN);
	/* If our caller left SIGCHLD ignored, we could wait for no child. */
	signal(SIGCHLD, SIG_DFL);

	struct log log = logger_log(logger);
	rt.log = &log;
	rt.rescue = memory_reserve(logger, command->failure_status);
	rt.claims_root_later = command->claims_root_later;
	command_line_configure(line, &rt);
	log_debug(&log, "cleat %s: %s %s", PACKAGE_VERSION, command->name,
		  line->operands.count ? line->operands.items[0] : "");
	if (!command->standalone && runtime_open(&rt, err) < 0)
		return -1;
	int status = command->run(
		&(struct call){ &rt, logger, line->operands, line->args, commands_table, argv }, err);
	foreground_end();
	if (!command->standalone)
		runtime_close(&rt);
	return status;
}

/* Prints the error. Returns the exit status, which is status unless that is 0. */
static int report_failure(struct logger *logger, const struct error *err, int status)
{
	logger_error(logger, err);
	return status ? status : EXIT_FAILURE;
}

static int usage_status(const struct command_line *line)
{
	if (line->command)
		return line->command->usage_status;
	return line->name ? STATUS_UNKNOWN_COMMAND : EXIT_FAILURE;
}

/* Prints the version or the help if asked to, or if there is no command. Returns whether it did. */
static bool print_information(struct oci_arena *arena, const struct command_line *line)
{
	if (line->global.version)
		help_print_version();
	else if (!line->command)
		help_print_overview(arena, commands_table);
	else if (line->reader.help)
		help_print_command(arena, line->command);
	else
		return false;
	return true;
}

static int run(struct oci_arena *arena, int argc, char *argv[])
{
	struct error err = { 0 };
	struct command_line line;
	/* A caller can leave out even the program's name. */
	const char *const *words = (const char *const *)argv + (argc > 0);
	int status = command_line_parse(arena, commands_table, words, &line, &err);
	struct logger logger = logger_for(&line);
	if (status < 0)
		return report_failure(&logger, &err, usage_status(&line));

	if (!print_information(arena, &line)) {
		if (command_line_check(&line, &err) < 0)
			return report_failure(&logger, &err, usage_status(&line));
		status = execute(argv, &line, &logger, &err);
		if (status < 0)
			return report_failure(&logger, &err, line.command->failure_status);
	}
	if (output_flush(&err) < 0)
		return report_failure(&logger, &err, EXIT_FAILURE);
	logger_flush_warnings(&logger);
	return status;
}

int main(int argc, char *argv[])
{
	int status = run(&(struct oci_arena){ 0 }, argc, argv);
	/* Freeing memory and running the libraries' finalisers would only add page faults. */
	fflush(stdout);
	_exit(status);
}
