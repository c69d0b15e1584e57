#include "support.h"
#include "sys/text/path.h"

static void each_form_treats_dot_dot_in_its_own_way(void **state)
{
	(void)state;
	scoped_arena arena = { 0 };
	static const struct {
		const char *given, *tidy, *collapsed;
		bool leads_out;
	} cases[] = {
		{ "", "/", "/" },
		{ "//./", "/", "/" },
		{ "a//b/./", "/a/b", "/a/b" },
		{ "/a/long/../b", "/a/long/../b", "/a/b" },
		{ "/a/b/../..", "/a/b/../..", "/" },
		{ "/.../..a/a..", "/.../..a/a..", "/.../..a/a.." },
		{ "..", "/..", "/", true },
		{ "/a/../../b", "/a/../../b", "/b", true },
	};
	for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
		assert_string_equal(path_tidy(&arena, cases[i].given), cases[i].tidy);
		assert_string_equal(path_collapse(&arena, cases[i].given), cases[i].collapsed);
		const char *strict = path_collapse_strictly(&arena, cases[i].given);
		if (cases[i].leads_out)
			assert_null(strict);
		else
			assert_string_equal(strict, cases[i].collapsed);
	}
}

static void only_whole_components_are_below_a_folder(void **state)
{
	(void)state;
	assert_string_equal(path_below("/a/b", "/a"), "/b");
	assert_string_equal(path_below("/a", "/a"), "");
	assert_string_equal(path_below("/a", "/"), "/a");
	assert_null(path_below("/ab", "/a"));
	assert_null(path_below("/a", "/a/b"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_form_treats_dot_dot_in_its_own_way),
		cmocka_unit_test(only_whole_components_are_below_a_folder),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
