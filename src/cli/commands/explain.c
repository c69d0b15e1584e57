#include <inttypes.h>
#include <stdio.h>
#include <sys/sysmacros.h>

#include "cli/command.h"
#include "container/create.h"
#include "diagnose/explain/explain.h"
#include "sys/text/escape.h"

struct explain_args {
	struct create_options create;
	bool json;
};

static const struct opt options[] = {
	{ "bundle", 'b', "DIR", "the bundle (default: the current folder)",
	  OPT(struct explain_args, create.bundle) },
	{ "json", 0, NULL, "print JSON", OPT(struct explain_args, json) },
	{ 0 },
};

static void print_row(struct oci_arena *arena, const char *label, const char *text)
{
	if (text)
		printf("  %-22s %s\n", text_escape(arena, label), text_escape(arena, text));
}

static void print_words(struct oci_arena *arena, const char *label, const struct oci_strings *words)
{
	printf("  %-22s", text_escape(arena, label));
	for_each(word, *words)
		printf(" %s", text_escape(arena, *word));
	puts(words->count ? "" : " none");
}

/* The label for the row of an item: only the first row of a list has one. */
#define LABEL(label, item, list) ((item) == (list).items ? (label) : "")

static const char *number_or(struct oci_arena *arena, uint64_t number, uint64_t special, const char *word)
{
	return number == special ? word : oci_format(arena, "%" PRIu64, number);
}

static void print_mappings(struct oci_arena *arena, const char *label, const struct oci_id_mappings *ranges)
{
	for_each(range, *ranges)
		print_row(arena, LABEL(label, range, *ranges),
			  oci_format(arena, "%u-%u is %u-%u on the host", range->container_id,
				     range->container_id + range->size - 1, range->host_id,
				     range->host_id + range->size - 1));
}

static void print_namespaces(struct oci_arena *arena, const struct explanation *explanation)
{
	puts("Namespaces");
	for_each(entry, explanation->namespaces)
		print_row(arena, entry->type,
			  entry->path ? oci_format(arena, "%s (%s)", entry->mode, entry->path) : entry->mode);
	print_mappings(arena, "uids", &explanation->uid_mappings);
	print_mappings(arena, "gids", &explanation->gid_mappings);
	for_each(setting, explanation->sysctls)
		print_row(arena, LABEL("sysctls", setting, explanation->sysctls),
			  oci_format(arena, "%s=%s", setting->key, setting->value));
}

static void print_files(struct oci_arena *arena, const struct explanation *explanation)
{
	puts("\nMounts, in order");
	print_row(arena, "/",
		  oci_format(arena, "%s (%s)", explanation->root,
			     explanation->root_readonly ? "read-only" : "writable"));
	for_each(mount, explanation->mounts) {
		bool shows_source = mount->source && *mount->source == '/';
		printf("  %-22s %s%s%s", text_escape(arena, mount->destination),
		       text_escape(arena, mount->type), shows_source ? " of " : "",
		       shows_source ? text_escape(arena, mount->source) : "");
		for_each(option, mount->options)
			printf("%s%s", option == mount->options.items ? " (" : ",",
			       text_escape(arena, *option));
		puts(mount->options.count ? ")" : "");
		for_each(entry, mount->contents)
			print_row(arena, "",
				  oci_format(arena, "with the %s %s %04o", entry->text ? "file" : "folder",
					     entry->path, entry->mode));
	}
	for_each(device, explanation->devices.listed)
		print_row(arena, LABEL("devices", device, explanation->devices.listed),
			  oci_format(arena, "%s %s %u:%u %04o%s", device->path, explain_device_type(device),
				     major(device->number), minor(device->number), device->mode & ACCESSPERMS,
				     device->wants_own_node ? " (a node of its own)" : ""));
	print_words(arena, "masked", &explanation->masked_paths);
	print_row(arena, "masked files are", explanation->regular_masks ? "empty regular files" : NULL);
	print_words(arena, "read-only", &explanation->readonly_paths);
}

static void print_process(struct oci_arena *arena, const struct explained_process *process)
{
	puts("\nProcess");
	print_words(arena, "command", &process->args);
	print_row(arena, "working folder", process->cwd);
	print_row(arena, "processors", process->cpus);
	print_words(arena, "environment", &process->environment);
	print_row(arena, "terminal", process->terminal ? "yes" : "no");
	printf("  %-22s uid %u, gid %u", "user", process->uid, process->gid);
	for_each(gid, process->groups)
		printf("%s %u", gid == process->groups.items ? ", groups" : "", *gid);
	putchar('\n');
	print_words(arena, "bounding", &process->bounding);
	print_words(arena, "permitted", &process->permitted);
	print_words(arena, "effective", &process->effective);
	print_words(arena, "inheritable", &process->inheritable);
	print_words(arena, "ambient", &process->ambient);
	print_row(arena, "no new privileges", process->no_new_privileges ? "yes" : "no");
	for_each(limit, process->rlimits)
		print_row(arena, LABEL("limits (soft:hard)", limit, process->rlimits),
			  oci_format(arena, "%s=%s:%s", limit->name,
				     number_or(arena, limit->value.rlim_cur, RLIM_INFINITY, "unlimited"),
				     number_or(arena, limit->value.rlim_max, RLIM_INFINITY, "unlimited")));
	print_row(arena, "AppArmor", process->apparmor_profile);
	print_row(arena, "SELinux", process->selinux_label);
}

static const char *seconds_text(struct oci_arena *arena, uint64_t nanoseconds)
{
	return nanoseconds ? oci_format(arena, "%.15g s", (double)nanoseconds / 1e9) : NULL;
}

static void print_supervision(struct oci_arena *arena, const struct supervision_plan *plan)
{
	if (!plan->tiny_init && !plan->needs_caller)
		return;
	puts("\nSupervision");
	print_row(arena, "tiny init", plan->tiny_init ? "yes" : NULL);
	print_row(arena, "dies with its caller", plan->die_with_caller ? "yes" : NULL);
	print_row(arena, "dies with the parent", plan->die_with_parent ? "yes" : NULL);
	print_row(arena, "killed after", seconds_text(arena, plan->kill_after));
	print_row(arena, "relays output files", plan->relay_files ? "yes" : NULL);
	print_row(arena, "relays all streams", plan->relay_streams ? "yes" : NULL);
	print_row(arena, "ends on an OOM kill", plan->end_on_oom ? "yes" : NULL);
	print_row(arena, "timeout", seconds_text(arena, plan->timeout));
	print_row(arena, "CPU time", seconds_text(arena, plan->cpu_time));
	if (plan->output_limit.set)
		print_row(arena, "output limit",
			  oci_format(arena, "%" PRIu64 " bytes", plan->output_limit.value));
}

static const char *access_text(unsigned access)
{
	return access & DEVICE_ACCESS ? cgroup_devices_letters(access) : "none";
}

static void print_cgroup(struct oci_arena *arena, const struct explained_cgroup *cgroup)
{
	puts("\nCgroup");
	print_row(arena, "manager", cgroup->manager);
	print_row(arena, "unit", cgroup->unit);
	for_each(folder, cgroup->folders)
		print_row(arena, LABEL("folders", folder, cgroup->folders), *folder);
	for_each(setting, cgroup->settings)
		print_row(arena, setting->file, setting->value);
	for_each(device, cgroup->devices)
		print_row(arena, LABEL("devices (first match)", device, cgroup->devices),
			  oci_format(arena, "%s:%s char %s, block %s",
				     number_or(arena, device->major, DEVICE_ANY, "*"),
				     number_or(arena, device->minor, DEVICE_ANY, "*"),
				     access_text(device->allowed >> DEVICE_CHAR_SHIFT),
				     access_text(device->allowed >> DEVICE_BLOCK_SHIFT)));
}

static void print_seccomp(struct oci_arena *arena, const struct explained_seccomp *seccomp)
{
	puts("\nSeccomp");
	print_row(arena, "default", seccomp->set ? seccomp->default_action : "no filter");
	if (seccomp->architectures.count)
		print_words(arena, "architectures", &seccomp->architectures);
	for_each(total, seccomp->actions)
		print_row(
			arena, total->action,
			oci_format(arena, "%u listed, %u with conditions", total->calls, total->conditional));
	print_row(arena, "listener", seccomp->listener_path);
}

static void print_explanation(struct oci_arena *arena, const struct explanation *explanation)
{
	print_namespaces(arena, explanation);
	print_files(arena, explanation);
	print_process(arena, &explanation->process);
	print_supervision(arena, &explanation->supervision);
	print_cgroup(arena, &explanation->cgroup);
	print_seccomp(arena, &explanation->seccomp);
	if (explanation->landlock.enabled) {
		puts("\nLandlock, if the kernel has it");
		print_words(arena, "writable", &explanation->landlock.writable);
	}
	puts(explanation->hooks.count ? "\nHooks, in order" : "\nNo hooks");
	for_each(hook, explanation->hooks)
		print_row(arena, hook->kind,
			  hook->timeout.set
				  ? oci_format(arena, "%s (at most %d s)", hook->path, hook->timeout.value)
				  : hook->path);
	puts(explanation->weaknesses.count ? "\nWhat weakens the isolation"
					   : "\nNothing that cleat knows of weakens the isolation");
	for_each(weakness, explanation->weaknesses)
		printf("  %s: %s\n", weakness->path, text_escape(arena, weakness->message));
}

static int run(const struct call *call, struct error *err)
{
	struct explain_args *args = call->args;
	struct oci_arena *arena = call->rt->arena;
	struct bundle bundle;
	/* The id appears in the names of cgroups, and no container has been named. */
	args->create.id = "ID";
	const struct plan *plan = create_plan(call->rt, &args->create, PLAN_TO_SHOW, &bundle, err);
	if (!plan)
		return -1;
	plan_close(plan);

	struct explanation explanation;
	explain_plan(arena, plan, &call->rt->host, &explanation);
	if (args->json)
		puts(explain_json(arena, &explanation));
	else
		print_explanation(arena, &explanation);
	return 0;
}

const struct command explain_command = {
	.name = "explain",
	.summary = "Print what a bundle's container would be, and what weakens it",
	.options = options,
	.args_size = sizeof(struct explain_args),
	.run = run,
};
