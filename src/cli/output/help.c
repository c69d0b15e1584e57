#include "cli/output/help.h"

#include <stdio.h>

#include "checkpoint/criu/criu.h"
#include "cli/options/command_line.h"
#include "commit.h"
#include "config/lsm/lsm.h"
#include "sandbox/egress/resolver.h"

enum { OPTION_WIDTH = 28, COMMAND_WIDTH = 11 };

static void print_option(struct oci_arena *arena, const struct opt *opt)
{
	const char *form = oci_format(arena, "%s %s", opt->name, opt->value ? opt->value : "");
	if (opt->letter)
		printf("  -%c, ", opt->letter);
	else
		printf("      ");
	printf("--%-*s %s", OPTION_WIDTH - 3, form, opt->help);
	for (const struct name *choice = opt->choices; choice && choice->name; choice++)
		printf("%s %s", choice == opt->choices ? ":" : ",", choice->name);
	putchar('\n');
}

static void print_options(struct oci_arena *arena, const char *heading, const struct opt *table)
{
	printf("\n%s:\n", heading);
	for (const struct opt *opt = table; opt && opt->name; opt++)
		print_option(arena, opt);
	print_option(arena, &(struct opt){ "help", 'h', NULL, "print this help" });
}

void help_print_command(struct oci_arena *arena, const struct command *command)
{
	printf("Usage: cleat [GLOBAL OPTION...] %s", command->name);
	if (command->options)
		printf(" [OPTION...]");
	if (command->operands)
		printf(" %s", command->operands);
	putchar('\n');
	if (command->summary)
		printf("\n%s.\n", command->summary);
	print_options(arena, "Options", command->options);
}

void help_print_overview(struct oci_arena *arena, const struct command *const *commands)
{
	puts("Usage: cleat [GLOBAL OPTION...] COMMAND [OPTION...] [ARG...]\n\n"
	     "An OCI container runtime. To try it, put a root file system in ./rootfs, then run\n"
	     "`cleat spec` (with --rootless, unless you are root) and `cleat run demo`.\n\n"
	     "Commands:");
	for (const struct command *const *each = commands; *each; each++)
		if ((*each)->summary)
			printf("  %-*s %s\n", COMMAND_WIDTH, (*each)->name, (*each)->summary);
	print_options(arena, "Global options", global_options);
	puts("\nSee `cleat COMMAND --help` and `man cleat` for more.");
}

static char sign(bool built)
{
	return built ? '+' : '-';
}

/* Docker takes the version from the last line with the word "version", so only the first line may have it. */
void help_print_version(void)
{
	printf("cleat version %s\ncommit: %s\nspec: %s\n", PACKAGE_VERSION, CLEAT_COMMIT, OCI_VERSION_MAX);
	printf("+SECCOMP %cSYSTEMD %cAPPARMOR %cSELINUX %cCRIU %cCARES\n", sign(cgroup_systemd_built),
	       sign(apparmor_built), sign(selinux_built), sign(criu_built), sign(resolver_built));
}
