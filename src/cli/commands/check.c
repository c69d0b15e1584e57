#include <stdio.h>
#include <stdlib.h>

#include "cli/command.h"
#include "diagnose/check/check.h"
#include "sys/text/escape.h"

struct check_args {
	struct create_options create;
	struct oci_strings policies;
	bool json;
};

/* An empty DIR is the current folder, as it is for run, and not the absence of a bundle. */
static const struct opt options[] = {
	{ "bundle", 'b', "DIR", "also check this bundle's config, without running it",
	  OPT_WITH(struct check_args, create.bundle, opt_exact_text) },
	{ "policy", 0, "FILE", "start this policy's sandbox, without running its command",
	  OPT_WITH(struct check_args, policies, opt_texts) },
	{ "json", 0, NULL, "print JSON", OPT(struct check_args, json) },
	{ 0 },
};

static void print_findings(struct oci_arena *arena, const char *title, const struct findings *findings)
{
	if (findings->count)
		printf("%s\n", title);
	for_each(finding, *findings) {
		printf("  %-16s %-8s %s\n", finding->name, check_status_name(finding->status),
		       text_escape(arena, finding->reason));
		if (*finding->remedy)
			printf("  %-25s remedy: %s\n", "", text_escape(arena, finding->remedy));
	}
}

static void print_with_remedy(struct oci_arena *arena, const char *text, const char *remedy)
{
	printf("%s%s%s\n", text_escape(arena, text), *remedy ? "; " : "", text_escape(arena, remedy));
}

static void print_problems(struct oci_arena *arena, const char *subject, const struct problems *problems)
{
	printf("%s in the %s\n", problems->list.count ? "Problems" : "No problem", subject);
	for_each(problem, problems->list) {
		printf("  ");
		print_with_remedy(arena, problem->message, problem->remedy);
	}
}

static void print_check(struct oci_arena *arena, const struct check *check)
{
	print_findings(arena, "Backends", &check->backends);
	print_findings(arena, "Capabilities", &check->capabilities);
	if (check->has_bundle)
		print_problems(arena, "config", &check->problems);
	if (check->has_policy)
		print_problems(arena, "policy", &check->policy_problems);
	printf("\n%s: ", check->verdict.status == FINDING_OK ? "Supported" : "Not supported");
	print_with_remedy(arena, check->verdict.reason, check->verdict.remedy);
}

/* check has no launch options, but it starts containers, and so has to protect the executable. */
static struct launch_options *launch(void *args)
{
	return &((struct check_args *)args)->create.launch;
}

static int run(const struct call *call, struct error *err)
{
	struct check_args *args = call->args;
	struct check check;
	(void)err;
	check_host(call->rt, &check);
	/* A plan needs an id, which names the cgroups that are looked at. */
	args->create.id = "cleat-check";
	if (args->create.bundle)
		check_bundle(call->rt, &args->create, &check);
	if (args->policies.count)
		check_policy(call->rt, args->policies, &check);
	runtime_close(call->rt);

	if (args->json)
		puts(check_json(call->rt->arena, &check));
	else
		print_check(call->rt->arena, &check);
	return check.verdict.status == FINDING_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command check_command = {
	.name = "check",
	.summary = "Find out what this host can enforce, and what is wrong with a config or policy",
	.options = options,
	.args_size = sizeof(struct check_args),
	.standalone = true,
	.launch = launch,
	.run = run,
};
