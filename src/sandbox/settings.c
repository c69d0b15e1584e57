#include "sandbox/settings.h"

#include <stdio.h>

#include "libocispec/schema.h"
#include "lifecycle/launch.h"
#include "sys/json_file.h"

enum { POLICY_VERSION = 1 };

#define SETTING(member) OCI_VALUE(struct sandbox_settings, member)
static const struct oci_field fields[] = {
	{ "version", SETTING(version) },
	{ "ro", SETTING(ro) },
	{ "rw", SETTING(rw) },
	{ "deny", SETTING(deny) },
	{ "rootfs", SETTING(rootfs) },
	{ "cwd", SETTING(cwd) },
	{ "env", SETTING(env) },
	{ "network", SETTING(network) },
	{ "tty", SETTING(tty) },
	{ "timeout", SETTING(timeout) },
	{ "cpuTime", SETTING(cpu_time) },
	{ "memory", SETTING(memory) },
	{ "pids", SETTING(pids) },
	{ "outputLimit", SETTING(output_limit) },
	{ "requireIsolation", SETTING(require_isolation) },
};
static const struct oci_schema schema = OCI_SCHEMA(struct sandbox_settings, fields);

struct unknown_key {
	struct oci_arena *arena;
	const char *path, *closest;
};

static void note_first(void *context, const char *path, const char *closest)
{
	struct unknown_key *first = context;
	if (first->path)
		return;
	first->path = oci_format(first->arena, "%s", path);
	first->closest = closest;
}

int sandbox_policy_parse(struct oci_arena *arena, const char *name, struct oci_text text,
			 struct sandbox_settings *policy, struct error *err)
{
	struct unknown_key unknown = { arena };
	struct oci_observer observer = { .unknown_key = note_first, .context = &unknown };
	struct oci_error cause = { 0 };
	*policy = (struct sandbox_settings){ 0 };
	if (oci_read(arena, &schema, text, policy, &observer, &cause) < 0)
		return json_file_fail(err, name, &cause);
	if (policy->version.set && policy->version.value != POLICY_VERSION)
		return fail_config(err, "version: this release reads version %d, not %u (in %s)",
				   POLICY_VERSION, policy->version.value, name);
	if (!unknown.path)
		return 0;

	if (unknown.closest)
		suggest(err, "did you mean \"%s\"?", unknown.closest);
	else
		suggest(err, "the keys are the options of cleat sandbox, written like cpuTime");
	snprintf(cause.path, sizeof(cause.path), "%s", unknown.path);
	snprintf(cause.message, sizeof(cause.message), "unknown key");
	return json_file_fail(err, name, &cause);
}

static void fill(const char **flag, const char *from_policy)
{
	if (!*flag)
		*flag = from_policy;
}

void sandbox_settings_merge(struct oci_arena *arena, const struct sandbox_settings *policy,
			    struct sandbox_settings *flags)
{
	flags->policy_ro = policy->ro;
	flags->policy_rw = policy->rw;
	flags->deny = strings_join(arena, policy->deny, flags->deny);
	flags->env = strings_join(arena, policy->env, flags->env);
	fill(&flags->rootfs, policy->rootfs);
	fill(&flags->cwd, policy->cwd);
	fill(&flags->network, policy->network);
	fill(&flags->require_isolation, policy->require_isolation);
	fill(&flags->timeout, policy->timeout);
	fill(&flags->cpu_time, policy->cpu_time);
	fill(&flags->memory, policy->memory);
	fill(&flags->output_limit, policy->output_limit);
	if (!flags->tty.set)
		flags->tty = policy->tty;
	if (!flags->pids.set)
		flags->pids = policy->pids;
}
