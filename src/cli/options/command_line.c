#include "cli/options/command_line.h"

#include <stdlib.h>
#include <string.h>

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

/* For the unknown option that was read last. */
static void guess_option(const struct command_line *line, struct error *err)
{
	const char *word = line->reader.words[-1];
	const struct opt *global = options_find(global_options, word);
	const char *closest = options_closest(line->reader.arena,
					      line->command ? line->command->options : global_options, word);
	/* Whoever writes -v after a command does not mean the version. */
	if (global && global->letter != 'v')
		suggest(err, "put this global option before \"%s\"", line->name);
	else if (closest)
		suggest(err, "did you mean --%s?", closest);
}

static int refer_to_help(const struct command_line *line, struct error *err)
{
	if (!*err->remedy && !line->reader.unfinished)
		guess_option(line, err);
	if (*err->remedy)
		return -1;
	if (line->command)
		suggest(err, "see cleat %s --help", line->name);
	else
		suggest(err, "see cleat --help");
	return -1;
}

static int read_arguments(struct command_line *line, struct error *err)
{
	struct option_reader *reader = &line->reader;
	const struct command *command = line->command;
	size_t count = 0;
	while (reader->words[count])
		count++;
	line->operands.items = oci_new(reader->arena, const char *, count + 1);
	line->args = oci_alloc(reader->arena, 1, command->args_size);

	for (reader->ended = false;;) {
		if (options_read(reader, command->options, line->args, err) < 0)
			return refer_to_help(line, err);
		if (!*reader->words)
			return 0;
		line->operands.items[line->operands.count++] = *reader->words++;
		/* A "--" after an ID is ours. After a program's name it is the program's. */
		if (command->options_end_at_id && strncmp(command->operands, "ID", 2) == 0)
			options_end(reader);
		reader->ended |= command->options_end_at_id;
	}
}

int command_line_parse(struct oci_arena *arena, const char *const *words, struct command_line *line,
		       struct error *err)
{
	*line = (struct command_line){ .reader = { .arena = arena, .words = words } };
	if (options_read(&line->reader, global_options, &line->global, err) < 0)
		return refer_to_help(line, err);
	if (!*line->reader.words)
		return 0;
	line->name = *line->reader.words++;
	line->command = command_find(line->name, err);
	return line->command ? read_arguments(line, err) : -1;
}

int command_line_check(const struct command_line *line, struct error *err)
{
	const struct command *command = line->command;
	if (line->operands.count < command->min_operands)
		error_set(err, ERROR_BAD_USAGE, 0, NULL, "%s needs %s", command->name, command->operands);
	else if (line->operands.count > command->max_operands)
		error_set(err, ERROR_BAD_USAGE, 0, NULL, "unexpected argument \"%s\"",
			  line->operands.items[command->max_operands]);
	else
		return 0;
	suggest(err, "see cleat %s --help", command->name);
	return -1;
}

void command_line_configure(const struct command_line *line, struct runtime *rt)
{
	const struct global_args *global = &line->global;
	rt->arena = line->reader.arena;
	rt->root = global->root;
	rt->xdg_runtime_dir = getenv("XDG_RUNTIME_DIR");
	rt->rootless = global->rootless ? (enum rootless_mode)global->rootless->value : ROOTLESS_AUTO;
	/* Podman sends --systemd-cgroup even with --cgroup-manager disabled. */
	if (global->cgroup_manager)
		rt->cgroup_manager = (enum cgroup_manager)global->cgroup_manager->value;
	else
		rt->cgroup_manager =
			global->systemd_cgroup ? CGROUP_MANAGER_SYSTEMD : CGROUP_MANAGER_CGROUPFS;
}
