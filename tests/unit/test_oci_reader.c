/* Values reach their members, and wrong ones are refused with their JSON path. */
#include "tests/unit/support.h"

#include <string.h>

#include "libocispec/member.h"

#define check_refusals(cases) check_each(cases, sizeof(cases) / sizeof(*(cases)))

/* "path: message". */
static const char *refusal(struct oci_arena *arena, const char *json)
{
	struct oci_config config = { 0 };
	struct oci_error error;
	if (oci_read(arena, &oci_config_schema, support_json(arena, json), &config, NULL, &error) == 0)
		fail_msg("accepted %s", json);
	assert_int_equal(error.line, 0);
	return oci_format(arena, "%s: %s", error.path, error.message);
}

static void check_each(const char *const cases[][2], size_t count)
{
	scoped_arena arena = { 0 };
	for (size_t i = 0; i < count; i++)
		assert_contains(refusal(&arena, cases[i][0]), support_json(&arena, cases[i][1]).bytes);
}

static void values_reach_their_members(void **state)
{
	(void)state;
	scoped_arena arena = { 0 };
	const struct oci_config *config = support_config(
		&arena,
		"{'process':{'terminal':true,'args':['sh','-c'],'user':{'uid':0,'additionalGids':[4,5]}},"
		"'mounts':[{'destination':'/a'},{'destination':'/b','options':[]}],'windows':{'x':[1]},"
		"'linux':{'timeOffsets':{'boottime':{'secs':-5}},'resources':{'blockIO':{"
		"'throttleWriteIOPSDevice':[{'major':8,'rate':9}]},'memory':{'disableOOMKiller':false}}}}");

	assert_true(config->process.set && config->process.terminal);
	assert_int_equal(config->process.args.count, 2);
	assert_string_equal(config->process.args.items[1], "-c");
	assert_null(config->process.args.items[2]);
	assert_true(config->process.user.uid.set);
	assert_false(config->process.user.gid.set);
	assert_int_equal(config->process.user.additional_gids.items[1], 5);
	assert_null(config->mounts.items[0].options.items);
	assert_non_null(config->mounts.items[1].options.items);
	assert_true(config->windows.set);
	assert_false(config->root.set || config->solaris.set);
	assert_string_equal(config->linux_.time_offsets.items[0].key, "boottime");
	assert_int_equal(config->linux_.time_offsets.items[0].secs, -5);

	const struct oci_resources *resources = &config->linux_.resources;
	assert_int_equal(resources->block_io.write_iops.items[0].rate, 9);
	assert_true(resources->memory.disable_oom_killer.set);
	assert_false(resources->memory.disable_oom_killer.value);
}

static void integers_keep_their_whole_range(void **state)
{
	(void)state;
	scoped_arena arena = { 0 };
	const struct oci_config *config = support_config(
		&arena, "{'process':{'oomScoreAdj':-2147483648,'user':{'uid':4294967295},"
			"'rlimits':[{'type':'T','hard':18446744073709551615}]},'linux':{'resources':{"
			"'memory':{'limit':-9223372036854775808,'swap':9223372036854775807},"
			"'blockIO':{'weight':65535}}}}");
	assert_int_equal(config->process.oom_score_adj.value, INT32_MIN);
	assert_int_equal(config->process.user.uid.value, UINT32_MAX);
	assert_int_equal(config->process.rlimits.items[0].hard, UINT64_MAX);
	assert_int_equal(config->linux_.resources.memory.limit.value, INT64_MIN);
	assert_int_equal(config->linux_.resources.memory.swap.value, INT64_MAX);
	assert_int_equal(config->linux_.resources.block_io.weight.value, UINT16_MAX);
}

static void numbers_that_do_not_fit_are_refused(void **state)
{
	static const char *const cases[][2] = {
		{ "{'process':{'user':{'uid':4294967296}}}",
		  "process.user.uid: expected an integer from 0 to 4294967295, found 4294967296" },
		{ "{'process':{'user':{'uid':-1}}}", "found -1" },
		{ "{'process':{'user':{'uid':1.0}}}", "found 1.0" },
		{ "{'process':{'user':{'uid':1e3}}}", "found 1e3" },
		{ "{'process':{'oomScoreAdj':-2147483649}}", "from -2147483648 to 2147483647" },
		{ "{'process':{'oomScoreAdj':2147483648}}", "found 2147483648" },
		{ "{'process':{'consoleSize':{'width':18446744073709551616}}}",
		  "found 18446744073709551616" },
		{ "{'process':{'consoleSize':{'width':-1}}}", "found -1" },
		{ "{'linux':{'resources':{'pids':{'limit':9223372036854775808}}}}", "pids.limit: expected" },
		{ "{'linux':{'resources':{'pids':{'limit':-9223372036854775809}}}}", "pids.limit: expected" },
		{ "{'linux':{'resources':{'blockIO':{'weight':65536}}}}", "from 0 to 65535" },
	};
	(void)state;
	check_refusals(cases);
}

static void wrong_types_are_refused(void **state)
{
	static const char *const cases[][2] = {
		{ "{'root':{'readonly':'true'}}",
		  "root.readonly: expected true or false, found the string 'true'" },
		{ "{'root':{'readonly':1}}", "found 1" },
		{ "{'root':[]}", "root: expected an object, found an array" },
		{ "{'vm':true}", "vm: expected an object, found true" },
		{ "{'mounts':{}}", "mounts: expected an array, found an object" },
		{ "{'mounts':[null]}", "mounts[0]: expected an object, found null" },
		{ "{'process':{'args':['a',null]}}", "process.args[1]: expected a string, found null" },
		{ "{'process':{'user':{'gid':'0'}}}", "found the string '0'" },
		{ "{'annotations':[]}", "annotations: expected an object, found an array" },
		{ "{'linux':{'sysctl':{'a.b':1}}}", "linux.sysctl['a.b']: expected a string, found 1" },
	};
	(void)state;
	check_refusals(cases);
}

static void members_without_a_safe_zero_are_required(void **state)
{
	static const char *const cases[][2] = {
		{ "{'linux':{'uidMappings':[{'containerID':0,'size':1}]}}",
		  "linux.uidMappings[0].hostID: required, but missing" },
		{ "{'mounts':[{'destination':null}]}", "mounts[0].destination: required, but null" },
		{ "{'linux':{'seccomp':{'syscalls':[{}]}}}", "linux.seccomp.syscalls[0].action: required" },
		{ "{'hooks':{'poststop':[{}]}}", "hooks.poststop[0].path: required" },
	};
	(void)state;
	check_refusals(cases);
}

static void null_is_absent(void **state)
{
	(void)state;
	scoped_arena arena = { 0 };
	const struct oci_config *config = support_config(
		&arena, "{'hostname':null,'root':null,'mounts':null,'process':{'oomScoreAdj':null},"
			"'annotations':{'a':null,'b':''}}");
	assert_null(config->hostname);
	assert_null(config->mounts.items);
	assert_false(config->root.set || config->process.oom_score_adj.set);
	assert_int_equal(config->annotations.count, 1);
	assert_null(oci_map_get(&config->annotations, "a"));
	assert_string_equal(oci_map_get(&config->annotations, "b"), "");
}

static void field_names_match_in_any_case_and_map_keys_exactly(void **state)
{
	(void)state;
	scoped_arena arena = { 0 };
	const struct oci_config *config = support_config(
		&arena, "{'PROCESS':{'nonewprivileges':true},'linux':{'ma\\u017f\\u212aedPaths':['/a']},"
			"'hostnam':'short','hostnames':'long','annotations':{'k':'1','K':'2'}}");
	assert_true(config->process.no_new_privileges.value);
	assert_int_equal(config->linux_.masked_paths.count, 1);
	assert_null(config->hostname);
	assert_string_equal(oci_map_get(&config->annotations, "k"), "1");
	assert_string_equal(oci_map_get(&config->annotations, "K"), "2");
}

static void duplicates_are_refused(void **state)
{
	static const char *const cases[][2] = {
		{ "{'root':{},'root':{}}", "root: duplicate key" },
		{ "{'root':null,'root':{}}", "root: duplicate key" },
		{ "{'root':{},'root':null}", "root: duplicate key" },
		{ "{'root':{'path':'a','Path':'b'}}",
		  "root.path: duplicate key: 'path' and 'Path' differ only" },
		{ "{'hostname':'a','ho\\u017ftname':'b'}", "hostname: duplicate key" },
		{ "{'annotations':{'a':'1','b':'2','\\u0061':'3'}}", "annotations.a: duplicate key" },
		{ "{'linux':{'netDevices':{'eth0':{},'eth0':null}}}",
		  "linux.netDevices.eth0: duplicate key" },
	};
	(void)state;
	check_refusals(cases);
}

static void text_that_would_change_is_refused(void **state)
{
	static const char *const cases[][2] = {
		{ "{'root':{'path':'/a\\u0000/b'}}", "root.path: the string holds a NUL" },
		{ "{'root\\u0000x':{}}", "root: the key holds a NUL" },
		{ "{'annotations':{'a\\u0000':'b'}}", "annotations.a: the key holds a NUL" },
		{ "{'annotations':{'\xff':'b'}}", "annotations['\\ufffd']: the key is not valid UTF-8" },
		{ "{'hostname':'caf\xe9'}", "hostname: the string is not valid UTF-8" },
		{ "{'hostname':'a long enough prefix \xe9 and a suffix'}", "not valid UTF-8" },
		{ "{'hostname':'\xc0\xaf'}", "not valid UTF-8" },
		{ "{'hostname':'\xe0\x80\xaf'}", "not valid UTF-8" },
		{ "{'hostname':'\xed\xa0\x80'}", "not valid UTF-8" },
		{ "{'hostname':'\xf4\x90\x80\x80'}", "not valid UTF-8" },
		{ "{'hostname':'\\n\x80'}", "not valid UTF-8" },
		{ "{'hostname':'\\ud800'}", "hostname: the string holds half of a surrogate pair" },
		{ "{'hostname':'\\udc00'}", "surrogate" },
		{ "{'hostname':'\\ud800x'}", "surrogate" },
		{ "{'hostname':'\\ud800\\u0041'}", "surrogate" },
		{ "{'hostname':'\\ud800\\\\x'}", "surrogate" },
		{ "{'hostname':'\\ud800\\ud800\\udc00'}", "surrogate" },
	};
	(void)state;
	check_refusals(cases);
}

static void escapes_are_decoded(void **state)
{
	(void)state;
	scoped_arena arena = { 0 };
	assert_string_equal(
		support_config(&arena, "{'hostname':'\\ud83d\\uDE00\\u00e9\\/\\\\ud800\\n'}")->hostname,
		"\xf0\x9f\x98\x80\xc3\xa9/\\ud800\n");

	char *wide = memset(oci_alloc(&arena, 100001, 1), 'x', 100000);
	const char *json = oci_format(&arena, "{'hostname':'a\\t%s\\tb'}", wide);
	assert_string_equal(support_config(&arena, json)->hostname, oci_format(&arena, "a\t%s\tb", wide));
}

static void messages_are_short_and_safe_to_print(void **state)
{
	(void)state;
	scoped_arena arena = { 0 };
	assert_string_equal(
		refusal(&arena, "{'linux':{'netDevices':{'\\u001b[2J':'\\n\\u009b'}}}"),
		"linux.netDevices[\"\\u001b[2J\"]: expected an object, found the string \"\\n\\u009b\"");

	char *wide = memset(oci_alloc(&arena, 1001, 1), '1', 1000);
	const char *message = refusal(&arena, oci_format(&arena, "{'annotations':{'%s':%s}}", wide, wide));
	assert_contains(message, "1...\"]: expected a string, found 1");
	assert_in_range(strlen(message), 1, 200);
}

struct notes {
	struct oci_arena *arena;
	const char *text;
};

static void note_unknown(void *context, const char *path, const char *closest)
{
	struct notes *notes = context;
	notes->text = oci_format(notes->arena, "%s%s?%s ", notes->text, path, closest ? closest : "");
}

static void note_wrong(void *context, const struct oci_error *error)
{
	struct notes *notes = context;
	notes->text = oci_format(notes->arena, "%s%s! ", notes->text, error->path);
}

static void unknown_keys_are_reported_with_a_guess(void **state)
{
	(void)state;
	scoped_arena arena = { 0 };
	struct notes notes = { &arena, "" };
	struct oci_observer observer = { .unknown_key = note_unknown, .context = &notes };
	struct oci_config config = { 0 };
	struct oci_error error;
	struct oci_text text =
		support_json(&arena, "{'process':{'no_new_privileges':true,'cdw':'/','arg':[]},'$schema':1,"
				     "'mounts':[{'destination':'/','option':[]}],'zos':{'other':1}}");

	assert_int_equal(oci_read(&arena, &oci_config_schema, text, &config, &observer, &error), 0);
	assert_string_equal(notes.text, "process.no_new_privileges?noNewPrivileges process.cdw?cwd "
					"process.arg?args [\"$schema\"]? mounts[0].option?options ");
}

static void an_observer_hears_every_wrong_value(void **state)
{
	(void)state;
	scoped_arena arena = { 0 };
	struct notes notes = { &arena, "" };
	struct oci_observer observer = { .wrong_value = note_wrong, .context = &notes };
	struct oci_config config = { 0 };
	struct oci_error error;
	struct oci_text text = support_json(
		&arena, "{'process':{'oomScoreAdj':'1','cwd':'/','args':[1,'a',2]},'mounts':[{}],"
			"'linux':{'personality':{'domain':1},'sysctl':{'a':1}},'hostname':'h'}");

	assert_int_equal(oci_read(&arena, &oci_config_schema, text, &config, &observer, &error), -1);
	assert_string_equal(notes.text, "process.oomScoreAdj! process.args[0]! process.args[2]! "
					"mounts[0].destination! linux.personality.domain! linux.sysctl.a! ");
	assert_string_equal(error.path, "process.oomScoreAdj");
	assert_string_equal(config.process.cwd, "/");
	assert_string_equal(config.hostname, "h");
	assert_false(config.process.oom_score_adj.set || config.linux_.personality.set);
	assert_null(config.process.args.items);
	assert_null(config.mounts.items);
	assert_null(config.linux_.sysctl.items);
}

static void a_member_is_removed_from_a_copy_alone(void **state)
{
	(void)state;
	scoped_arena arena = { 0 };
	const struct oci_config *config = support_config(
		&arena, "{'process':{'env':['a','b','c','d'],'oomScoreAdj':-1,'cwd':'/'},"
			"'linux':{'sysctl':{'x':'1','y':'2'},'resources':{'pids':{'limit':3}}}}");
	struct oci_config copy = *config;
	oci_member_remove(&arena, oci_member_find(&oci_config_schema, &copy, "process.env"), 1, 2);
	oci_member_remove(&arena, oci_member_find(&oci_config_schema, &copy, "linux.sysctl"), 0, 1);
	oci_member_clear(oci_member_find(&oci_config_schema, &copy, "process.oomScoreAdj"));
	oci_member_clear(oci_member_find(&oci_config_schema, &copy, "linux.resources"));

	const char *expected = "{'process':{'env':['a','d'],'cwd':'/'},'linux':{'sysctl':{'y':'2'}}}";
	assert_string_equal(oci_write(&arena, &oci_config_schema, &copy, OCI_COMPACT).bytes,
			    support_json(&arena, expected).bytes);
	assert_null(copy.process.env.items[2]);
	assert_int_equal(copy.process.oom_score_adj.value, 0);
	assert_string_equal(config->process.env.items[1], "b");
	assert_string_equal(config->linux_.sysctl.items[0].key, "x");

	assert_null(oci_member_find(&oci_config_schema, &copy, "process.en").field);
	assert_null(oci_member_find(&oci_config_schema, &copy, "mounts.type").field);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(values_reach_their_members),
		cmocka_unit_test(integers_keep_their_whole_range),
		cmocka_unit_test(numbers_that_do_not_fit_are_refused),
		cmocka_unit_test(wrong_types_are_refused),
		cmocka_unit_test(members_without_a_safe_zero_are_required),
		cmocka_unit_test(null_is_absent),
		cmocka_unit_test(field_names_match_in_any_case_and_map_keys_exactly),
		cmocka_unit_test(duplicates_are_refused),
		cmocka_unit_test(text_that_would_change_is_refused),
		cmocka_unit_test(escapes_are_decoded),
		cmocka_unit_test(messages_are_short_and_safe_to_print),
		cmocka_unit_test(unknown_keys_are_reported_with_a_guess),
		cmocka_unit_test(an_observer_hears_every_wrong_value),
		cmocka_unit_test(a_member_is_removed_from_a_copy_alone),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
