#include "cli/options/command_line.h"

#include <stdlib.h>
#include <string.h>

#include "libocispec/list.h"

static const struct name log_formats[] = { { "text", LOGGER_TEXT }, { "json", LOGGER_JSON }, { 0 } };
static const struct name log_levels[] = {
	{ "error", LOGGER_ERROR },
	{ "warning", LOGGER_WARNING },
	{ "debug", LOGGER_DEBUG },
	{ 0 },
};
static const struct name rootless_modes[] = {
	{ "auto", ROOTLESS_AUTO },
	{ "true", ROOTLESS_YES },
	{ "false", ROOTLESS_NO },
	{ 0 },
};

/* An unset shell variable must not select the default folder, and with it other people's containers. */
static bool opt_root(const struct opt_value *value, void *member, struct error *err)
{
	if (*value->text)
		return opt_text(value, member, err);
	suggest(err, "name a folder, or leave the option out");
	return false;
}

#define ARG(member) OPT(struct global_args, member)
const struct opt global_options[] = {
	{ "root", 0, "DIR", "keep the state of containers in DIR",
	  OPT_WITH(struct global_args, root, opt_root) },
	{ "log", 0, "FILE", "append errors, warnings and debug lines to FILE", ARG(log) },
	{ "log-format", 0, "FORMAT", "how to write the log", ARG(log_format), log_formats },
	{ "log-level", 0, "LEVEL", "how much to log", ARG(log_level), log_levels },
	{ "debug", 0, NULL, "the same as --log-level debug", ARG(debug) },
	{ "cgroup-manager", 0, "NAME", "who makes cgroups", ARG(cgroup_manager), cgroup_managers },
	{ "systemd-cgroup", 0, NULL, "the same as --cgroup-manager systemd", ARG(systemd_cgroup) },
	{ "rootless", 0, "MODE", "do without cgroups that may not be made", ARG(rootless), rootless_modes },
	{ "version", 'v', NULL, "print the version", ARG(version) },
	{ 0 },
};

static void suggest_help(const struct command_line *line, struct error *err)
{
	if (line->command)
		suggest(err, "see cleat %s --help", line->command->name);
	else
		suggest(err, "see cleat --help");
}

static void suggest_for_unknown(const struct command_line *line, const struct opt *table, const char *word,
				struct error *err)
{
	const struct opt *global = options_find(global_options, word);
	const char *closest = options_closest(line->reader.arena, table, word);
	/* Whoever writes -v after a command does not mean the version. */
	if (global && global->letter != 'v')
		suggest(err, "put this global option before \"%s\"", line->name);
	else if (closest)
		suggest(err, "did you mean --%s?", closest);
	else
		suggest_help(line, err);
}

static int read_options(struct command_line *line, const struct opt *table, void *args, struct error *err)
{
	if (options_read(&line->reader, table, args, err) == 0)
		return 0;
	/* Any other fault is a wrong value, for which the option's parser has suggested a right one. */
	if (line->reader.unknown)
		suggest_for_unknown(line, table, line->reader.unknown, err);
	else if (line->reader.unfinished)
		suggest_help(line, err);
	return -1;
}

/* Reads what follows the command's name. Options and operands may alternate. */
static int read_arguments(struct command_line *line, struct error *err)
{
	struct option_reader *reader = &line->reader;
	const struct command *command = line->command;
	line->args = oci_alloc(reader->arena, 1, command->args_size);
	/* Even with no operands, there is a null pointer to end them. */
	line->operands.items = oci_new(reader->arena, const char *, 1);
	/* A "--" before the command's name has ended only the global options. */
	reader->ended = false;

	for (;;) {
		if (read_options(line, command->options, line->args, err) < 0)
			return -1;
		if (!*reader->words)
			return 0;
		list_add(reader->arena, &line->operands, *reader->words++);
		if (!command->options_end_at_id)
			continue;
		/* A "--" after an ID is for cleat. After a program's name, it is for that program. */
		if (strncmp(command->operands, "ID", 2) == 0)
			options_end(reader);
		reader->ended = true;
	}
}

int command_line_parse(struct oci_arena *arena, const struct command *const *commands,
		       const char *const *words, struct command_line *line, struct error *err)
{
	*line = (struct command_line){ .reader = { .arena = arena, .words = words } };
	if (read_options(line, global_options, &line->global, err) < 0)
		return -1;
	if (!*line->reader.words)
		return 0;
	line->name = *line->reader.words++;
	line->command = command_find(commands, line->name, err);
	if (!line->command)
		return -1;
	return read_arguments(line, err);
}

int command_line_check(const struct command_line *line, struct error *err)
{
	const struct command *command = line->command;
	if (line->operands.count < command->min_operands) {
		suggest_help(line, err);
		return fail(err, ERROR_BAD_USAGE, "%s needs %s", command->name, command->operands);
	}
	if (line->operands.count > command->max_operands) {
		suggest_help(line, err);
		return fail(err, ERROR_BAD_USAGE, "unexpected argument \"%s\"",
			    line->operands.items[command->max_operands]);
	}
	return 0;
}

void command_line_configure(const struct command_line *line, struct runtime *rt)
{
	const struct global_args *global = &line->global;
	rt->arena = line->reader.arena;
	rt->root = global->root;
	rt->xdg_runtime_dir = getenv("XDG_RUNTIME_DIR");
	rt->rootless = global->rootless ? (enum rootless_mode)global->rootless->value : ROOTLESS_AUTO;
	/* --cgroup-manager wins, because Podman sends --systemd-cgroup even when that is disabled. */
	if (global->cgroup_manager)
		rt->cgroup_manager = (enum cgroup_manager)global->cgroup_manager->value;
	else
		rt->cgroup_manager =
			global->systemd_cgroup ? CGROUP_MANAGER_SYSTEMD : CGROUP_MANAGER_CGROUPFS;
}
