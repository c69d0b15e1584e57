#include "sandbox/policy.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "libocispec/schema.h"
#include "sys/json_file.h"
#include "sys/text/names.h"
#include "sys/text/path.h"
#include "sys/text/strings.h"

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
static const struct oci_schema only_version = { fields, 1, sizeof(struct sandbox_settings) };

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

static void suggest_type(const char *key, struct error *err)
{
	if (strcasecmp(key, "timeout") == 0 || strcasecmp(key, "cpuTime") == 0)
		suggest(err, "write it as a string with its unit, such as \"2s\"");
	else if (strcasecmp(key, "memory") == 0 || strcasecmp(key, "outputLimit") == 0)
		suggest(err, "write it as a string, such as \"64M\"");
	else if (strcasecmp(key, "pids") == 0)
		suggest(err, "give a whole number from 1 to %d", SANDBOX_MOST_PIDS);
}

int sandbox_policy_parse(struct oci_arena *arena, const char *name, struct oci_text text,
			 struct sandbox_settings *policy, struct error *err)
{
	struct unknown_key unknown = { arena };
	struct oci_observer observer = { .unknown_key = note_first, .context = &unknown };
	struct oci_error cause = { 0 };
	*policy = (struct sandbox_settings){ 0 };
	/* Another version may give the other keys other types. */
	if (json_file_parse(arena, name, text, &only_version, policy, err) < 0)
		return -1;
	if (policy->version.set && policy->version.value != POLICY_VERSION)
		return fail_at(err, ERROR_UNSUPPORTED, "version",
			       "this release reads version %d, not %u (in %s)", POLICY_VERSION,
			       policy->version.value, name);
	if (oci_read(arena, &schema, text, policy, &observer, &cause) < 0) {
		suggest_type(cause.path, err);
		return json_file_fail(err, name, &cause);
	}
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

static const char *name_of(const char *path)
{
	return strcmp(path, "-") == 0 ? "standard input" : path;
}

int sandbox_policy_load(struct oci_arena *arena, const char *path, struct sandbox_settings *policy,
			struct error *err)
{
	struct oci_text text;
	if (json_file_load(arena, path, &text, err) < 0)
		return fail_within_field(err, "--policy");
	if (sandbox_policy_parse(arena, name_of(path), text, policy, err) < 0)
		return -1;
	if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdin") == 0 || path_descriptor(path) >= 0)
		return 0;

	char real[PATH_MAX];
	if (!realpath(path, real))
		return fail_errno_at(err, ERROR_PATH_UNUSABLE, "--policy", "cannot find the folder of %s",
				     path);
	policy->folder = oci_format(arena, "%s", dirname(real));
	return 0;
}

void sandbox_policy_blame(const char *path, const struct sandbox_settings *policy,
			  const struct sandbox_settings *flags, struct error *err)
{
#define ONLY_IN_POLICY(member) (policy->member && !flags->member)
	const struct {
		const char *prefix, *key;
		bool at_fault;
	} rows[] = {
		{ "--ro: ", "ro", ONLY_IN_POLICY(ro.count) },
		{ "--rw: ", "rw", ONLY_IN_POLICY(rw.count) },
		{ "--deny: ", "deny", ONLY_IN_POLICY(deny.count) },
		{ "--rootfs: ", "rootfs", ONLY_IN_POLICY(rootfs) },
		{ "--cwd: ", "cwd", ONLY_IN_POLICY(cwd) },
		{ "--env: ", "env", ONLY_IN_POLICY(env.count) },
		{ "--network: ", "network", ONLY_IN_POLICY(network) },
		{ "--timeout: ", "timeout", ONLY_IN_POLICY(timeout) },
		{ "--cpu-time: ", "cpuTime", ONLY_IN_POLICY(cpu_time) },
		{ "--memory: ", "memory", ONLY_IN_POLICY(memory) },
		{ "--pids: ", "pids", ONLY_IN_POLICY(pids.set) },
		{ "--output-limit: ", "outputLimit", ONLY_IN_POLICY(output_limit) },
		{ "--require-isolation: ", "requireIsolation", ONLY_IN_POLICY(require_isolation) },
	};
	for (size_t i = 0; i < COUNT(rows); i++) {
		size_t length = strlen(rows[i].prefix);
		if (!rows[i].at_fault || strncmp(err->message, rows[i].prefix, length) != 0)
			continue;
		struct error old = *err;
		error_set(err, old.code, 0, NULL, "%s: %s (in %s)", rows[i].key, old.message + length,
			  name_of(path));
		err->number = old.number;
	}
}

static void fill(const char **flag, const char *from_policy)
{
	if (!*flag)
		*flag = from_policy;
}

void sandbox_settings_merge(struct oci_arena *arena, const struct sandbox_settings *policy,
			    struct sandbox_settings *flags)
{
	flags->policy = policy;
	flags->env = strings_join(arena, policy->env, flags->env);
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
