#include <stdio.h>

#include "cli/command.h"
#include "cli/text.h"
#include "diagnose/explain.h"
#include "lifecycle/create.h"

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

static void print_lines(struct oci_arena *arena, const char *label, const struct oci_strings *lines)
{
	for_each(line, *lines)
		print_row(arena, line == lines->items ? label : "", *line);
}

static void print_namespaces(struct oci_arena *arena, const struct explanation *plan)
{
	puts("Namespaces");
	for_each(entry, plan->namespaces)
		print_row(arena, entry->type,
			  entry->path ? oci_format(arena, "%s (%s)", entry->mode, entry->path) : entry->mode);
	print_lines(arena, "uids", &plan->uid_mappings);
	print_lines(arena, "gids", &plan->gid_mappings);
	print_lines(arena, "sysctls", &plan->sysctls);
}

static void print_files(struct oci_arena *arena, const struct explanation *plan)
{
	puts("\nMounts, in order");
	print_row(arena, "/",
		  oci_format(arena, "%s (%s)", plan->root, plan->root_readonly ? "read-only" : "writable"));
	for_each(mount, plan->mounts) {
		bool shows_source = mount->source && *mount->source == '/';
		printf("  %-22s %s%s%s", text_escape(arena, mount->destination),
		       text_escape(arena, mount->type), shows_source ? " of " : "",
		       shows_source ? text_escape(arena, mount->source) : "");
		for_each(option, mount->options)
			printf("%s%s", option == mount->options.items ? " (" : ",",
			       text_escape(arena, *option));
		puts(mount->options.count ? ")" : "");
	}
	print_lines(arena, "devices", &plan->devices);
	print_words(arena, "masked", &plan->masked_paths);
	print_words(arena, "read-only", &plan->readonly_paths);
}

static void print_process(struct oci_arena *arena, const struct explained_process *process)
{
	puts("\nProcess");
	print_words(arena, "command", &process->args);
	print_row(arena, "working folder", process->cwd);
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
	print_lines(arena, "limits (soft:hard)", &process->rlimits);
	print_row(arena, "AppArmor", process->apparmor_profile);
	print_row(arena, "SELinux", process->selinux_label);
}

static void print_cgroup(struct oci_arena *arena, const struct explained_cgroup *cgroup)
{
	puts("\nCgroup");
	print_row(arena, "manager", cgroup->manager);
	print_row(arena, "unit", cgroup->unit);
	print_lines(arena, "folders", &cgroup->folders);
	for_each(setting, cgroup->settings)
		print_row(arena, setting->file, setting->value);
	print_lines(arena, "devices (first match)", &cgroup->devices);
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

static void print_explanation(struct oci_arena *arena, const struct explanation *plan)
{
	print_namespaces(arena, plan);
	print_files(arena, plan);
	print_process(arena, &plan->process);
	print_cgroup(arena, &plan->cgroup);
	print_seccomp(arena, &plan->seccomp);
	puts(plan->hooks.count ? "\nHooks, in order" : "\nNo hooks");
	for_each(hook, plan->hooks)
		print_row(arena, hook->kind,
			  hook->timeout.set
				  ? oci_format(arena, "%s (at most %d s)", hook->path, hook->timeout.value)
				  : hook->path);
	puts(plan->weaknesses.count ? "\nWhat weakens the isolation"
				    : "\nNothing that cleat knows of weakens the isolation");
	for_each(weakness, plan->weaknesses)
		printf("  %s: %s\n", weakness->path, text_escape(arena, weakness->message));
}

static int run(const struct call *call, struct error *err)
{
	struct explain_args *args = call->args;
	struct oci_arena *arena = call->rt->arena;
	struct bundle bundle;
	struct plan plan;
	args->create.id = "ID";
	if (create_plan(call->rt, &args->create, &bundle, &plan, err) < 0)
		return -1;
	/*
	 * This finds a joined namespace that is the host's. One that is not there yet is still worth
	 * explaining.
	 */
	namespaces_open(&plan.namespaces, call->rt->proc, &(struct error){ 0 });
	namespaces_close(&plan.namespaces);

	struct explanation explanation;
	explain_plan(arena, &plan, &call->rt->host, &explanation);
	if (args->json)
		puts(oci_write(arena, &explanation_schema, &explanation, OCI_INDENTED).bytes);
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
