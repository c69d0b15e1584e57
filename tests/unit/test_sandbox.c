#include <sched.h>
#include <string.h>
#include <sys/ioctl.h>

#include "config/lsm/landlock.h"
#include "config/supervision.h"
#include "sandbox/backend/namespaces_config.h"
#include "sandbox/backend/syscalls.h"
#include "sys/text/names.h"
#include "tests/unit/support.h"

struct fixture {
	struct oci_arena arena;
	struct sandbox_settings flags;
	struct oci_config config;
	struct error err;
};

static void fixture_free(struct fixture *fixture)
{
	oci_arena_free(&fixture->arena);
}
#define scoped_fixture __attribute__((cleanup(fixture_free))) struct fixture

/* The config for the fixture's flags and a policy, for a caller with this uid. */
static int build(struct fixture *fixture, const char *policy_json, uint32_t uid)
{
	static const char *const environment[] = { "PATHS=other", "LANG=de_DE", "LATIN=\xe4", NULL };
	static const char *command[] = { "true" };
	struct sandbox_settings policy;
	if (sandbox_policy_parse(&fixture->arena, "p.json", support_json(&fixture->arena, policy_json),
				 &policy, &fixture->err) < 0)
		return -1;
	sandbox_settings_merge(&fixture->arena, &policy, &fixture->flags);
	struct sandbox_request request = {
		&fixture->arena, &fixture->flags, { command, 1 },       environment,
		.uid = uid,      .gid = uid,      .is_host_root = !uid,
	};
	return sandbox_spec(&request, &fixture->config, &fixture->err);
}

static const struct oci_mount *mount_at(const struct fixture *fixture, const char *destination)
{
	for_each(mount, fixture->config.mounts)
		if (strcmp(mount->destination, destination) == 0)
			return mount;
	return NULL;
}

static bool has(struct oci_strings list, const char *text)
{
	for_each(item, list)
		if (strcmp(*item, text) == 0)
			return true;
	return false;
}

static void test_wrong_policies(void **state)
{
	(void)state;
	static const struct oci_pair cases[] = {
		{ "{'cpu-time':'1s'}", "unknown key" },
		{ "{'timeout':5,'version':2,'later':true}", "reads version 1" },
		{ "{'timeout':2}", "timeout: " },
		{ "{'timeout':'2'}", "--timeout: invalid value" },
		{ "{'cpuTime':'0s'}", "--cpu-time: invalid value" },
		{ "{'memory':'64'}", "--memory: invalid value" },
		{ "{'outputLimit':'-1'}", "--output-limit: invalid value" },
		{ "{'pids':0}", "--pids: expected 1" },
		{ "{'pids':18446744073709551615}", "--pids: expected 1" },
		{ "{'network':'bridge'}", "--network: unknown value" },
		{ "{'requireIsolation':'hardware'}", "virtual machine" },
		{ "{'env':['=x']}", "name is missing" },
		{ "{'env':['LATIN']}", "LATIN is not valid UTF-8" },
		{ "{'ro':['']}", "--ro: cannot find" },
		{ "{'rw':['/usr:relative']}", "--rw: cannot find" },
		{ "{'ro':['/usr:/a/..']}", "cannot replace the sandbox's root" },
		{ "{'rw':['/usr:/w:ro']}", "may not hold a colon" },
		{ "{'deny':['/']}", "cannot hide the sandbox's root" },
	};
	for (size_t i = 0; i < COUNT(cases); i++) {
		scoped_fixture fixture = { 0 };
		assert_int_equal(build(&fixture, cases[i].key, 1000), -1);
		assert_contains(fixture.err.message, cases[i].value);
	}
}

static void test_flags_win(void **state)
{
	(void)state;
	const char *shared[] = { "/usr/bin:/a" };
	const char *variables[] = { "A=flag", "LANG", "PATH" };
	scoped_fixture fixture = {
		.flags = { .rw = { shared, 1 }, .env = { variables, 3 }, .memory = "2M", .tty.set = true }
	};
	assert_int_equal(
		build(&fixture,
		      "{'ro':['/usr:/a/b','/usr:/a'],'env':['A=policy'],'memory':'1G','pids':3,'tty':true}",
		      1000),
		0);

	const struct oci_config *config = &fixture.config;
	assert_string_equal(mount_at(&fixture, "/a")->source, "/usr/bin");
	assert_false(has(mount_at(&fixture, "/a")->options, "rro"));
	assert_true(has(mount_at(&fixture, "/a/b")->options, "rro"));
	assert_true(mount_at(&fixture, "/a") < mount_at(&fixture, "/a/b"));
	assert_true(has(config->process.env, "A=flag") && has(config->process.env, "LANG=de_DE"));
	assert_int_equal(config->process.env.count, 4);
	assert_false(config->process.terminal);
	assert_int_equal(config->linux_.resources.memory.swap.value, 2 << 20);
	assert_true(has(mount_at(&fixture, "/tmp")->options, "size=2097152"));
	assert_int_equal(config->linux_.resources.pids.limit.value, 4);
}

static void test_root_lends_its_files_only_where_needed(void **state)
{
	(void)state;
	scoped_fixture fixture = { 0 };
	assert_int_equal(build(&fixture, "{'ro':['/etc'],'rw':['/usr:/w']}", 0), 0);
	uint32_t stand_in = fixture.config.linux_.uid_mappings.items->host_id;
	assert_int_not_equal(stand_in, 0);
	assert_int_equal(mount_at(&fixture, "/w")->uid_mappings.items->host_id, stand_in);
	assert_int_equal(mount_at(&fixture, "/etc")->uid_mappings.count, 0);
	assert_null(mount_at(&fixture, "/etc/passwd"));
}

static void test_only_three_ioctls_are_refused(void **state)
{
	(void)state;
	scoped_arena arena = { 0 };
	struct oci_seccomp profile = sandbox_syscalls(&arena);
	for (uint64_t low = 0; low < 0x20000; low++) {
		uint64_t request = low | (low & 1) << 31 | UINT64_C(1) << 40;
		bool allowed = false;
		for_each(rule, profile.syscalls)
			if (rule->args.count && strcmp(*rule->names.items, "ioctl") == 0)
				allowed |= (request & rule->args.items->value) == rule->args.items->value_two;
		assert_int_equal(allowed, (uint32_t)request != TIOCSTI && (uint32_t)request != TIOCLINUX &&
						  (uint32_t)request != FIOASYNC);
	}
}

static void test_wrong_annotations(void **state)
{
	(void)state;
	static const struct {
		const char *annotations, *message;
		int namespaces;
	} cases[] = {
		{ "'run.cleat.timout':'1s'", "run.cleat.timout", CLONE_NEWPID },
		{ "'run.cleat.init':'1'", "invalid value", CLONE_NEWPID },
		{ "'run.cleat.init':'true'", "needs a new pid namespace" },
		{ "'run.cleat.timeout':'1s'", "needs a new pid namespace" },
		{ "'run.cleat.timeout':'0'", "invalid value", CLONE_NEWPID },
		{ "'run.cleat.output-limit':''", "invalid value", CLONE_NEWPID },
		{ "'run.cleat.die-with-caller':'true'", "needs run.cleat.init", CLONE_NEWPID },
		{ "'run.cleat.landlock':'true'", "invalid value" },
		{ "'run.cleat.landlock':'if-available'", "needs process.noNewPrivileges" },
	};
	for (size_t i = 0; i < COUNT(cases); i++) {
		scoped_arena arena = { 0 };
		struct error err = { 0 };
		const struct oci_config *config = support_config(
			&arena, oci_format(&arena, "{'annotations':{%s}}", cases[i].annotations));
		assert_true(supervision_plan(&config->annotations, cases[i].namespaces,
					     &(struct supervision_plan){ 0 }, &err) < 0 ||
			    landlock_plan(&arena, config, &(struct landlock_plan){ 0 }, &err) < 0);
		assert_contains(err.message, cases[i].message);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_wrong_policies),
		cmocka_unit_test(test_flags_win),
		cmocka_unit_test(test_root_lends_its_files_only_where_needed),
		cmocka_unit_test(test_only_three_ioctls_are_refused),
		cmocka_unit_test(test_wrong_annotations),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
