#include "container/exec_spec.h"

#include <string.h>

#include "container/launch/launch.h"
#include "libocispec/list.h"
#include "sys/json_file.h"
#include "sys/text/strings.h"

static bool is_given(const char *text)
{
	return text && *text;
}

static bool has_rlimit(const struct oci_rlimits *limits, const char *type)
{
	for_each(limit, *limits)
		if (strcmp(limit->type, type) == 0)
			return true;
	return false;
}

static void inherit_rlimits(struct oci_arena *arena, const struct oci_rlimits *container,
			    struct oci_rlimits *own)
{
	struct oci_rlimits named = *own;
	for_each(limit, *container)
		if (!has_rlimit(&named, limit->type))
			list_add(arena, own, *limit);
}

/* A process file that is silent about a restriction does not lift it. */
static void inherit(struct oci_arena *arena, const struct oci_process *container, struct oci_process *process)
{
	if (!process->user.uid.set && !is_given(process->user.username))
		process->user.uid = container->user.uid;
	if (!process->user.gid.set)
		process->user.gid = container->user.gid;
	if (!process->user.umask.set)
		process->user.umask = container->user.umask;
	if (!process->capabilities.set)
		process->capabilities = container->capabilities;
	if (!process->no_new_privileges.set)
		process->no_new_privileges = container->no_new_privileges;
	inherit_rlimits(arena, &container->rlimits, &process->rlimits);
	if (!process->oom_score_adj.set)
		process->oom_score_adj = container->oom_score_adj;
	if (!process->scheduler.set)
		process->scheduler = container->scheduler;
	if (!process->io_priority.set)
		process->io_priority = container->io_priority;
	if (!process->exec_cpu_affinity.set)
		process->exec_cpu_affinity = container->exec_cpu_affinity;
	if (!is_given(process->apparmor_profile))
		process->apparmor_profile = container->apparmor_profile;
	if (!is_given(process->selinux_label))
		process->selinux_label = container->selinux_label;
}

static int read_process(struct oci_arena *arena, const char *path, const struct oci_process *container,
			struct oci_process *process, struct error *err)
{
	struct oci_text text;
	*process = (struct oci_process){ 0 };
	if (json_file_load(arena, path, &text, err) < 0)
		return -1;
	if (json_file_parse(arena, json_file_name(path), text, &oci_process_schema, process, err) < 0)
		return -1;
	inherit(arena, container, process);
	return 0;
}

/* The inheritable set gets none, as a file's capabilities would grant them from there to any user. */
static void add_capabilities(struct oci_arena *arena, struct oci_strings names, struct oci_capabilities *sets)
{
	sets->bounding = strings_join(arena, sets->bounding, names);
	sets->permitted = strings_join(arena, sets->permitted, names);
	sets->effective = strings_join(arena, sets->effective, names);
	if (sets->inheritable.count)
		sets->ambient = strings_join(arena, sets->ambient, names);
}

static void change_user(struct oci_arena *arena, const struct exec_options *options, struct oci_user *user)
{
	if (options->uid.set) {
		user->uid = options->uid;
		user->gid = (struct oci_u32){ true, options->gid.set ? options->gid.value : user->gid.value };
	}
	for_each(gid, options->additional_gids)
		list_add(arena, &user->additional_gids, *gid);
}

int exec_choose_process(struct oci_arena *arena, const struct exec_options *options,
			struct oci_config *config, struct error *err)
{
	struct oci_process process = config->process;
	process.terminal = false;
	if (options->process_file &&
	    read_process(arena, options->process_file, &config->process, &process, err) < 0)
		return -1;

	if (options->args.count)
		process.args = options->args;
	if (is_given(options->cwd))
		process.cwd = options->cwd;
	if (is_given(options->apparmor_profile))
		process.apparmor_profile = options->apparmor_profile;
	if (is_given(options->selinux_label))
		process.selinux_label = options->selinux_label;
	if (options->no_new_privileges.set)
		process.no_new_privileges = options->no_new_privileges;
	process.terminal |= options->terminal;
	process.env = strings_join(arena, process.env, options->env);
	add_capabilities(arena, options->capabilities, &process.capabilities);
	change_user(arena, options, &process.user);
	launch_add_listen_variables(arena, &options->launch, &process);
	config->process = process;
	return 0;
}
