#include "cgroup/fs/layout.h"
#include "cgroup/fs/path.h"
#include "cgroup/fs/text.h"

#include "support.h"
#include "sys/text/path.h"

static void memberships_and_mounts(void **state)
{
	(void)state;
	scoped_arena arena = { 0 };
	struct cgroup_memberships in = cgroup_layout_memberships(
		&arena, "3:cpuacct,cpu:/a:b\n2:name=systemd:/\nodd\n1:x:\n0::/../c d\n");
	assert_int_equal(in.count, 3);
	assert_string_equal(in.items[0].controllers, "cpuacct,cpu");
	assert_string_equal(in.items[0].path, "/a:b");
	assert_string_equal(in.items[1].path, "");
	assert_string_equal(in.items[2].controllers, "");
	assert_string_equal(in.items[2].path, "/../c d");

	struct mount_table table = mount_table_parse(
		&arena,
		"36 27 0:32 / /sys/fs/cgroup rw - tmpfs cgroup rw\n"
		"37 36 0:33 /a\\040b /sys/fs/cgroup/cpu rw shared:1 master:2 - cgroup none rw,cpu,cpuacct\n"
		"38 36 0:34 / /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"
		"39 36 0:35 /../.. /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw,nsdelegate\n"
		"x - cgroup \n",
		"cgroup");
	struct cgroup_mounts mounts = cgroup_layout_mounts(&arena, table);
	assert_int_equal(mounts.count, 3);
	assert_int_equal(mounts.items[0].id, 37);
	assert_string_equal(mounts.items[0].root, "/a b");
	assert_string_equal(mounts.items[0].point, "/sys/fs/cgroup/cpu");
	assert_string_equal(mounts.items[1].root, "");
	for (size_t m = 0; m < mounts.count; m++)
		for (size_t i = 0; i < in.count; i++)
			assert_int_equal(cgroup_layout_shows(&mounts.items[m], &in.items[i]),
					 m == i && m != 1);
}

static void control_files(void **state)
{
	(void)state;
	uint64_t value = 0;
	assert_true(cgroup_text_keyed("oom_kill_disable 1\noom 2\noom_kill 3\n", "oom_kill", &value));
	assert_int_equal(value, 3);
	assert_false(cgroup_text_keyed("under_oom 1\n", "oom", &value));
	assert_true(cgroup_text_number("max 100000", &value));
	assert_int_equal(value, UINT64_MAX);
	assert_false(cgroup_text_number("maximum", &value));
	assert_false(cgroup_text_number("-1", &value));
	assert_string_equal(cgroup_text_pair("some avg100=1 avg10=2.5", "avg10"), "2.5");
	assert_null(cgroup_text_pair("8:0 wbytes=1", "bytes"));
	assert_true(cgroup_text_has("cpuset cpu\n", "cpu.max", 3));
	assert_false(cgroup_text_has("cpuset,cpuacct", "cpu", 3));
}

static void paths_below(void **state)
{
	(void)state;
	assert_string_equal(path_below("/a/b", "/a"), "/b");
	assert_string_equal(path_below("/a", "/a"), "");
	assert_string_equal(path_below("/a", ""), "/a");
	assert_null(path_below("/ab", "/a"));
	assert_null(path_below("/a", "/a/b"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(memberships_and_mounts),
		cmocka_unit_test(control_files),
		cmocka_unit_test(paths_below),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
