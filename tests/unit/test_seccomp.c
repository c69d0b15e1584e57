#include <linux/seccomp.h>

#include "config/seccomp/seccomp.h"
#include "tests/unit/support.h"

#define ALLOW "'defaultAction':'SCMP_ACT_ALLOW',"
#define RULE(members) ALLOW "'syscalls':[{'names':['read']," members "}]"
#define NOTIFY "'listenerPath':'/agent'," RULE("'action':'SCMP_ACT_NOTIFY'")

static int plan_json(struct oci_arena *arena, const char *json, struct seccomp_plan *plan, struct error *err)
{
	struct oci_config *config =
		support_config(arena, oci_format(arena, "{'linux':{'seccomp':{%s}}}", json));
	return seccomp_plan(arena, &config->linux_.seccomp, NULL, plan, err);
}

static void test_bad_profiles_name_their_field(void **state)
{
	static const char *const cases[][2] = {
		{ "'defaultAction':'ALLOW'", "defaultAction" },
		{ "'defaultAction':'SCMP_ACT_NOTIFY','listenerPath':'/agent'", "defaultAction" },
		{ "'defaultAction':'SCMP_ACT_ERRNO','defaultErrnoRet':65537", "defaultErrnoRet" },
		{ ALLOW "'architectures':['SCMP_ARCH_X86','amd64']", "architectures[1]" },
		{ ALLOW "'flags':['SECCOMP_FILTER_FLAG_NEW_LISTENER']", "flags[0]" },
		{ RULE("'action':'deny'"), "syscalls[0].action" },
		{ RULE("'action':'SCMP_ACT_KILL','args':[{'index':6,'value':0,'op':'SCMP_CMP_EQ'}]"),
		  "syscalls[0].args[0].index" },
		{ RULE("'action':'SCMP_ACT_KILL','args':[{'index':0,'value':0,'op':'=='}]"),
		  "syscalls[0].args[0].op" },
		{ ALLOW
		  "'listenerPath':'/agent','syscalls':[{'names':['sendmsg','write'],'action':'SCMP_ACT_NOTIFY'}]",
		  "syscalls" },
	};
	(void)state;
	for (size_t i = 0; i < COUNT(cases); i++) {
		scoped_arena arena = { 0 };
		struct seccomp_plan plan;
		struct error err = { 0 };
		assert_int_equal(plan_json(&arena, cases[i][0], &plan, &err), -1);
		assert_int_equal(error_kind(&err), ERROR_KIND_CONFIG);
		assert_string_equal(err.path, oci_format(&arena, "linux.seccomp.%s", cases[i][1]));
	}
}

static void test_flags(void **state)
{
	enum { WAIT_KILLABLE = 1 << 5 };
	static const struct name cases[] = {
		{ ALLOW "'listenerPath':'/unused'", SECCOMP_FILTER_FLAG_SPEC_ALLOW },
		{ ALLOW "'flags':[]", 0 },
		{ ALLOW "'flags':['SECCOMP_FILTER_FLAG_LOG','SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV']",
		  SECCOMP_FILTER_FLAG_LOG },
		{ NOTIFY, SECCOMP_FILTER_FLAG_SPEC_ALLOW | SECCOMP_FILTER_FLAG_NEW_LISTENER },
		{ NOTIFY ",'flags':['SECCOMP_FILTER_FLAG_TSYNC','SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV']",
		  SECCOMP_FILTER_FLAG_NEW_LISTENER | WAIT_KILLABLE },
	};
	(void)state;
	for (size_t i = 0; i < COUNT(cases); i++) {
		scoped_arena arena = { 0 };
		struct seccomp_plan plan;
		struct error err = { 0 };
		assert_int_equal(plan_json(&arena, cases[i].name, &plan, &err), 0);
		assert_int_equal(plan.flags, cases[i].value);
		assert_int_equal(plan.notifies, !!(plan.flags & SECCOMP_FILTER_FLAG_NEW_LISTENER));
	}
}

static void test_empty_profile_is_none(void **state)
{
	scoped_arena arena = { 0 };
	struct seccomp_plan plan;
	struct error err = { 0 };
	(void)state;
	assert_int_equal(plan_json(&arena, "'defaultAction':''", &plan, &err), 0);
	assert_false(plan.enabled);
	assert_int_equal(
		plan_json(&arena,
			  "'defaultAction':'','syscalls':[{'names':['read'],'action':'SCMP_ACT_KILL'}]",
			  &plan, &err),
		-1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_bad_profiles_name_their_field),
		cmocka_unit_test(test_flags),
		cmocka_unit_test(test_empty_profile_is_none),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
