#include <string.h>

#include "config/lsm/lsm.h"
#include "tests/unit/support.h"

/* A bad handle shows that no step touches procfs. */
static void test_empty_labels_ask_for_nothing(void **state)
{
	struct oci_process process = { .apparmor_profile = "", .selinux_label = "" };
	struct lsm_plan plan;
	struct error err = { 0 };
	(void)state;
	assert_int_equal(lsm_plan(&process, "", &plan, &err), 0);
	assert_int_equal(lsm_prepare(&plan, -1, &err), 0);
	assert_int_equal(lsm_label_keyring(&plan, -1, &err), 0);
	assert_int_equal(lsm_label_exec(&plan, -1, &err), 0);
	assert_null(plan.mount_label);
}

static void test_a_label_that_cannot_be_written_is_fatal(void **state)
{
	struct error err = { 0 };
	(void)state;
	assert_int_equal(lsm_label_exec(&(struct lsm_plan){ .apparmor_profile = "p" }, -1, &err), -1);
	assert_string_equal(err.path, "process.apparmorProfile");
	assert_int_equal(lsm_label_exec(&(struct lsm_plan){ .selinux_label = "u:r:t" }, -1, &err), -1);
	assert_string_equal(err.path, "process.selinuxLabel");
	assert_int_equal(lsm_label_keyring(&(struct lsm_plan){ .selinux_label = "u:r:t" }, -1, &err), -1);
}

static void test_labels_stay_text(void **state)
{
	char overlong[5000] = "";
	struct lsm_plan plan;
	struct error err = { 0 };
	(void)state;
	memset(overlong, 'a', sizeof(overlong) - 1);

	assert_int_equal(lsm_plan(&(struct oci_process){ .apparmor_profile = overlong }, NULL, &plan, &err),
			 -1);
	assert_string_equal(err.path, "process.apparmorProfile");
	assert_int_equal(lsm_plan(&(struct oci_process){ .selinux_label = "u:r:t\n" }, NULL, &plan, &err),
			 -1);
	assert_string_equal(err.path, "process.selinuxLabel");
	assert_int_equal(lsm_plan(&(struct oci_process){ 0 }, "u:r:t\",suid", &plan, &err), -1);
	assert_string_equal(err.path, "linux.mountLabel");
	assert_int_equal(lsm_plan(&(struct oci_process){ 0 }, "u:r:t:s0:c1,c2", &plan, &err), 0);
	assert_string_equal(plan.mount_label, "u:r:t:s0:c1,c2");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_empty_labels_ask_for_nothing),
		cmocka_unit_test(test_a_label_that_cannot_be_written_is_fatal),
		cmocka_unit_test(test_labels_stay_text),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
