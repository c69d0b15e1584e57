#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "config/lsm/landlock.h"
#include "config/supervision.h"
#include "libocispec/list.h"
#include "sandbox/backend/choose.h"
#include "sandbox/backend/namespaces_config.h"
#include "sandbox/backend/namespaces_errors.h"
#include "sandbox/backend/syscalls.h"
#include "sandbox/locate.h"
#include "sandbox/policy.h"
#include "sys/fd.h"
#include "sys/procfs.h"
#include "tests/unit/scratch.h"
#include "tests/unit/support.h"

struct fixture {
	struct oci_arena arena;
	struct sandbox_origin policy, flags;
	const char *state_folder; /* or null */
	const struct sandbox_plan *plan;
	struct oci_config config;
	struct error err;
};

static void fixture_free(struct fixture *fixture)
{
	oci_arena_free(&fixture->arena);
}
#define scoped_fixture __attribute__((cleanup(fixture_free))) struct fixture

/* The plan and the config for a policy and the fixture's flags, for a caller with this uid. */
static int build(struct fixture *fixture, const char *policy_json, uint32_t uid)
{
	static const char *const environment[] = { "PATHS=other", "LANG=de_DE", "LATIN=\xe4", NULL };
	static const char *command[] = { "true" };
	struct oci_arena *arena = &fixture->arena;
	if (sandbox_policy_parse(arena, environment, "p.json", support_json(arena, policy_json),
				 &fixture->policy, &fixture->err) < 0)
		return -1;
	struct runtime rt = { arena, .root = fixture->state_folder ? fixture->state_folder : "/run/cleat" };
	scoped_fd proc = procfs_open_root(&fixture->err);
	rt.proc = proc;
	struct sandbox_request request = { .command = { command, 1 },
					   .environment = environment,
					   .report = -1 };
	list_add(arena, &request.origins, &fixture->policy);
	list_add(arena, &request.origins, &fixture->flags);
	fixture->plan = sandbox_plan(&rt, &request, &fixture->err);
	if (!fixture->plan || backend_choose(&rt, fixture->plan, &(struct sandbox){ 0 }, &fixture->err) < 0)
		return -1;
	fixture->config =
		namespaces_config(arena, fixture->plan, &(struct namespaces_caller){ uid, uid, !uid });
	return 0;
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

static void make_link(const char *target, const char *path)
{
	assert_int_equal(symlink(target, path), 0);
}

/* The absolute path of a file in the test's folder. */
static const char *in_scratch(struct oci_arena *arena, const char *path)
{
	char here[PATH_MAX];
	assert_non_null(getcwd(here, sizeof(here)));
	return oci_format(arena, "%s/%s", here, path);
}

#define ROW(member, flag, key, ...) { flag, key },
static const struct oci_pair flags_and_keys[] = { SANDBOX_OPTIONS(ROW) };

static void test_a_key_is_its_flag_in_camel_case(void **state)
{
	(void)state;
	scoped_arena arena = { 0 };
	for (size_t i = 0; i < COUNT(flags_and_keys); i++) {
		const char *key = flags_and_keys[i].value;
		const char *flag = "--";
		for (const char *letter = key; *letter; letter++)
			flag = oci_format(&arena, "%s%s%c", flag, *letter < 'a' ? "-" : "",
					  *letter | ('a' - 'A'));
		assert_string_equal(sandbox_option_find(key)->flag, flag);
	}
	assert_null(sandbox_option_find("version"));
}

static void test_a_policy_reads_every_option(void **state)
{
	(void)state;
	for (size_t i = 0; i < COUNT(flags_and_keys); i++) {
		scoped_fixture fixture = { 0 };
		const char *key = flags_and_keys[i].value;
		assert_int_equal(build(&fixture,
				       oci_format(&fixture.arena, "{'%s':%s}", key,
						  strcmp(key, "env") == 0 ? "1" : "{}"),
				       1000),
				 -1);
		assert_int_equal(fixture.err.code, ERROR_INVALID_VALUE);
		assert_string_equal(fixture.err.path, key);
	}
}

static void test_wrong_policies(void **state)
{
	(void)state;
	static const struct {
		const char *policy, *path, *message;
		enum error_code code;
	} cases[] = {
		{ "{'cputimes':'1s'}", "cputimes", "unknown key", ERROR_UNKNOWN_KEY },
		{ "{'timeout':5,'version':2,'later':true}", "version", "reads version 1", ERROR_UNSUPPORTED },
		{ "{'timeout':true}", "timeout", "timeout: ", ERROR_INVALID_VALUE },
		{ "{'timeout':-1}", "timeout", "timeout: invalid value", ERROR_INVALID_VALUE },
		{ "{'timeout':1e999}", "timeout", "timeout: invalid value", ERROR_INVALID_VALUE },
		{ "{'memory':64}", "memory", "memory: invalid value", ERROR_INVALID_VALUE },
		{ "{'outputLimit':1.5}", "outputLimit", "outputLimit: invalid value", ERROR_INVALID_VALUE },
		{ "{'command':[]}", "command", "program is missing", ERROR_MISSING_VALUE },
		{ "{'env':{'A':null}}", "env.A", "or true", ERROR_INVALID_VALUE },
		{ "{'env':{'A=B':true}}", "env[\"A=B\"]", "may not hold", ERROR_INVALID_VALUE },
		{ "{'env':{'A':'1','A':true}}", "env.A", "duplicate key", ERROR_INVALID_VALUE },
		{ "{'env':{'':'x'}}", "env", "name is missing", ERROR_MISSING_VALUE },
		{ "{'deny':['~/.ssh']}", "deny", "HOME is not set", ERROR_PATH_UNUSABLE },
		{ "{'timeout':'2'}", "timeout", "timeout: invalid value", ERROR_INVALID_VALUE },
		{ "{'cpuTime':'0s'}", "cpuTime", "cpuTime: invalid value", ERROR_INVALID_VALUE },
		{ "{'memory':'64'}", "memory", "memory: invalid value", ERROR_INVALID_VALUE },
		{ "{'outputLimit':'-1'}", "outputLimit", "outputLimit: invalid value", ERROR_INVALID_VALUE },
		{ "{'pids':0}", "pids", "pids: expected 1", ERROR_INVALID_VALUE },
		{ "{'pids':18446744073709551615}", "pids", "pids: expected 1", ERROR_INVALID_VALUE },
		{ "{'network':'bridge'}", "network", "network: unknown value", ERROR_INVALID_VALUE },
		{ "{'requireIsolation':'hardware','backend':'namespaces'}", "requireIsolation",
		  "does not give hardware", ERROR_NO_ISOLATION },
		{ "{'env':['=x']}", "env", "name is missing", ERROR_MISSING_VALUE },
		{ "{'env':['LATIN']}", "env", "env: LATIN is not valid UTF-8", ERROR_INVALID_VALUE },
		{ "{'ro':['']}", "ro", "ro: cannot find", ERROR_PATH_UNUSABLE },
		{ "{'rw':['/usr:relative']}", "rw", "rw: cannot find", ERROR_PATH_UNUSABLE },
		{ "{'ro':['/usr:/a/..']}", "ro", "cannot replace the sandbox's root", ERROR_UNSAFE },
		{ "{'rw':['/usr:/w:ro']}", "rw", "may not hold a colon", ERROR_INVALID_VALUE },
		{ "{'deny':['/']}", "deny", "cannot hide the sandbox's root", ERROR_UNSAFE },
		{ "{'rootfs':'/dev/null'}", "rootfs", "cannot list", ERROR_PATH_UNUSABLE },
		{ "{'cwd':'/absent'}", "cwd", "has no folder", ERROR_PATH_UNUSABLE },
	};
	for (size_t i = 0; i < COUNT(cases); i++) {
		scoped_fixture fixture = { 0 };
		assert_int_equal(build(&fixture, cases[i].policy, 1000), -1);
		assert_contains(fixture.err.message, cases[i].message);
		assert_contains(fixture.err.message, " (in p.json)");
		assert_string_equal(fixture.err.path, cases[i].path);
		assert_int_equal(fixture.err.code, cases[i].code);
	}
}

static void test_the_origin_of_the_wrong_value_is_blamed(void **state)
{
	(void)state;
	const char *good[] = { "/usr" };
	const char *bad[] = { "/absent" };
	scoped_fixture in_policy = { .flags.settings.ro = { good, 1 } };
	assert_int_equal(build(&in_policy, "{'ro':['/absent']}", 1000), -1);
	assert_string_equal(in_policy.err.message,
			    "ro: cannot find \"/absent\": no such file or directory (in p.json)");
	assert_int_equal(in_policy.err.number, ENOENT);

	scoped_fixture in_flags = { .flags.settings.ro = { bad, 1 } };
	assert_int_equal(build(&in_flags, "{'ro':['/usr']}", 1000), -1);
	assert_string_equal(in_flags.err.message, "ro: cannot find \"/absent\": no such file or directory");
}

static void test_the_plan_is_typed(void **state)
{
	(void)state;
	scoped_fixture fixture = { .flags.settings.timeout = "1m30s" };
	assert_int_equal(build(&fixture,
			       "{'timeout':'overridden','outputLimit':'0','memory':'1.5G','network':'host'}",
			       1000),
			 0);
	const struct sandbox_limits *limits = &fixture.plan->limits;
	assert_int_equal(limits->timeout.value, UINT64_C(90000000000));
	assert_int_equal(limits->memory.value, UINT64_C(3) << 29);
	assert_int_equal(limits->scratch_size, limits->memory.value);
	assert_true(limits->output.set && limits->output.value == 0);
	assert_false(limits->cpu_time.set || limits->pids.set);
	assert_int_equal(fixture.plan->network, NETWORK_HOST);
	assert_string_equal(fixture.plan->command.cwd, "/tmp");
}

static void test_a_missing_state_folder_is_hidden_but_not_made(void **state)
{
	(void)state;
	scoped_fixture fixture = { 0 };
	fixture.state_folder = in_scratch(&fixture.arena, "new/state");
	assert_int_equal(build(&fixture, "{'rw':['.:/w']}", 1000), 0);
	assert_true(fixture.plan->lacks_state_folder);
	assert_true(has(fixture.plan->view.masks, "/w/new/state"));
	assert_non_null(mount_at(&fixture, "/w/new"));
	assert_int_equal(access("new", F_OK), -1);
}

static void test_the_host_is_resolved_as_by_realpath(void **state)
{
	(void)state;
	static const char *const paths[] = {
		".",     "a/b/file", "a/./b//",  "a/b/..",      "down",   "down/..",   "down/up/b/file",
		"chain", "absolute", "dangling", "loop",        "absent", "a/b/file/", "absent/..",
		"top",   "top/..",   "/",        "down/absent", "",
	};
	scoped_arena arena = { 0 };
	scratch_write("a/b/file", "");
	make_link("a/b", "down");
	make_link("..", "a/b/up");
	make_link("down/file", "chain");
	make_link(in_scratch(&arena, "chain"), "absolute");
	make_link("absent", "dangling");
	make_link("loop", "loop");
	make_link("/", "top");
	for (size_t i = 0; i < COUNT(paths); i++) {
		char real[PATH_MAX];
		int expected = realpath(paths[i], real) ? 0 : errno;
		struct location found = locate_on_host(&(struct locator){ &arena }, paths[i]);
		assert_int_equal(found.error, expected);
		if (!expected)
			assert_string_equal(found.host_path, real);
	}
	assert_int_equal(locate_on_host(&(struct locator){ &arena }, "absolute").links.count, 3);
}

static void make_project(void)
{
	scratch_write("project/real/key", "");
	scratch_write("private/key", "");
	make_link("real", "project/inward");
	make_link("../private", "project/outward");
	make_link("project/outward", "chain");
	make_link("../../private", "project/real/upward");
	make_link("project", "alias");
}

static void test_links_in_a_writable_share_are_refused(void **state)
{
	(void)state;
	static const struct oci_pair cases[] = {
		{ "ro", "{'rw':['project'],'ro':['project/inward']}" },
		{ "ro", "{'rw':['project'],'ro':['project/inward/key']}" },
		{ "ro", "{'rw':['project:/w'],'ro':['private:/w/inward']}" },
		{ "ro", "{'rw':['project'],'ro':['project/outward:/v']}" },
		{ "ro", "{'rw':['project'],'ro':['chain:/v']}" },
		{ "ro", "{'rw':['project'],'ro':['chain:/v','project/outward:/u']}" },
		{ "ro", "{'rw':['project:/w'],'ro':['project/real:/w/real','project/real/upward:/v']}" },
		{ "rw", "{'rw':['project','project/inward:/v']}" },
		{ "rw", "{'rw':['project','project/outward:/v'],'ro':['private']}" },
		{ "deny", "{'rw':['project'],'deny':['project/inward']}" },
		{ "deny", "{'rw':['project:/w'],'deny':['project/inward/key']}" },
		{ "deny", "{'rw':['project:/w'],'deny':['/w/inward/key']}" },
		{ "rootfs", "{'rw':['project'],'rootfs':'project/outward'}" },
	};
	make_project();
	for (size_t i = 0; i < COUNT(cases); i++) {
		scoped_fixture fixture = { 0 };
		assert_int_equal(build(&fixture, cases[i].value, 1000), -1);
		assert_int_equal(fixture.err.code, ERROR_UNSAFE);
		assert_string_equal(fixture.err.path, cases[i].key);
		assert_contains(fixture.err.message, "ward, which is in a writable share");
	}
}

static void test_harmless_links_are_followed(void **state)
{
	(void)state;
	static const char *const policies[] = {
		"{'rw':['alias'],'ro':['alias/real'],'deny':['alias/real/key']}",
		"{'ro':['project','project/outward:/v'],'deny':['project/inward/key']}",
		"{'rw':['project'],'ro':['project/inward:/v']}",
		"{'rw':['project'],'ro':['private','project/outward:/v']}",
		"{'rw':['project:/w'],'cwd':'/w/inward'}",
	};
	make_project();
	for (size_t i = 0; i < COUNT(policies); i++) {
		scoped_fixture fixture = { 0 };
		if (build(&fixture, policies[i], 1000) < 0)
			fail_msg("%s: %s", policies[i], fixture.err.message);
	}
}

static void test_links_of_a_rootfs_lead_into_the_sandbox(void **state)
{
	(void)state;
	scratch_write("image/srv/x/key", "");
	scratch_write("work/deep/hooks/file", "");
	make_link("/srv/x", "image/data");
	make_link("/w", "image/project");
	make_link("/usr", "image/only-on-host");

	scoped_fixture in_image = { 0 };
	assert_int_equal(build(&in_image, "{'rootfs':'image','cwd':'/data','deny':['/data/key']}", 1000), 0);
	assert_true(has(in_image.plan->view.masks, "/srv/x/key"));

	scoped_fixture in_share = { 0 };
	assert_int_equal(
		build(&in_share,
		      "{'rootfs':'image','rw':['work:/w'],'ro':['work/deep/hooks:/project/deep/hooks'],"
		      "'cwd':'/project/deep'}",
		      1000),
		0);
	assert_non_null(mount_at(&in_share, "/w/deep"));

	scoped_fixture on_host = { 0 };
	assert_int_equal(build(&on_host, "{'rootfs':'image','cwd':'/only-on-host'}", 1000), -1);
	assert_string_equal(on_host.err.path, "cwd");
}

static void test_the_runtimes_errors_name_the_option(void **state)
{
	(void)state;
	static const struct {
		enum error_code code;
		const char *field, *path, *message, *remedy;
	} cases[] = {
		{ ERROR_NO_CGROUP, "linux.resources.memory.limit", "memory", "memory: no (in p.json)",
		  "needs a cgroup" },
		{ ERROR_NO_CGROUP, "linux.resources.memory.swap", "memory", "memory: no (in p.json)",
		  "its own" },
		{ ERROR_NOT_DELEGATED, "linux.resources.pids.limit", "pids", "pids: no", "its own" },
		{ ERROR_NO_IDMAPPED_MOUNT, "mounts[8]", "rw", "no", "as an ordinary user" },
		{ ERROR_PROC_REFUSED, "mounts[1]", "", "no", "may be covered" },
		{ ERROR_PROGRAM_NOT_FOUND, "process.args[0]", "", "no", "if it is outside" },
		{ ERROR_SCRIPT_HAS_CRLF, "process.args[0]", "", "no", "its own" },
	};
	scoped_fixture fixture = { .flags.settings.pids = { true, 3 } };
	assert_int_equal(build(&fixture, "{'memory':'2M','rw':['/usr:/w']}", 1000), 0);
	for (size_t i = 0; i < COUNT(cases); i++) {
		struct error err = { .remedy = "its own" };
		error_set(&err, cases[i].code, 0, cases[i].field, "no");
		assert_int_equal(namespaces_reword(fixture.plan, &fixture.config, &err), -1);
		assert_string_equal(err.path, cases[i].path);
		assert_string_equal(err.message, cases[i].message);
		assert_contains(err.remedy, cases[i].remedy);
	}
}

static void test_flags_win(void **state)
{
	(void)state;
	const char *shared[] = { "/usr/bin:/a" };
	const char *variables[] = { "A=flag", "LANG", "PATH" };
	scoped_fixture fixture = { .flags.settings = { .rw = { shared, 1 },
						       .env = { variables, 3 },
						       .memory = "2M",
						       .tty.set = true } };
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
	assert_int_equal(config->process.env.count, 7);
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
	assert_null(mount_at(&fixture, "/etc/hosts"));
	assert_null(fixture.plan->account.name);
}

static void test_only_three_ioctls_are_refused(void **state)
{
	(void)state;
	scoped_arena arena = { 0 };
	struct oci_seccomp profile = sandbox_syscalls(&arena, false, 0);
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
		cmocka_unit_test(test_a_key_is_its_flag_in_camel_case),
		cmocka_unit_test(test_a_policy_reads_every_option),
		cmocka_unit_test(test_wrong_policies),
		cmocka_unit_test(test_the_origin_of_the_wrong_value_is_blamed),
		cmocka_unit_test(test_the_plan_is_typed),
		scratch_test(test_a_missing_state_folder_is_hidden_but_not_made),
		scratch_test(test_the_host_is_resolved_as_by_realpath),
		scratch_test(test_links_in_a_writable_share_are_refused),
		scratch_test(test_harmless_links_are_followed),
		scratch_test(test_links_of_a_rootfs_lead_into_the_sandbox),
		cmocka_unit_test(test_the_runtimes_errors_name_the_option),
		cmocka_unit_test(test_flags_win),
		cmocka_unit_test(test_root_lends_its_files_only_where_needed),
		cmocka_unit_test(test_only_three_ioctls_are_refused),
		cmocka_unit_test(test_wrong_annotations),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
