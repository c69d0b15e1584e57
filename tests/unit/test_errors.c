/* The error value, and the table of codes that docs/errors.md shows. */
#include "tests/unit/support.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "sys/error.h"
#include "sys/file.h"

static void field_heads_the_message_and_fills_the_path(void **state)
{
	(void)state;
	struct error err = { 0 };
	errno = ENOENT;
	assert_int_equal(fail_errno_at(&err, ERROR_PATH_UNUSABLE, FIELD("mounts[%d].source", 2),
				       "cannot use %s", "/a"),
			 -1);
	assert_int_equal(errno, ENOENT);
	assert_int_equal(err.number, ENOENT);
	assert_string_equal(err.path, "mounts[2].source");
	assert_string_equal(err.message, "mounts[2].source: cannot use /a: no such file or directory");
	assert_string_equal(error_cause(&err), "cannot use /a: no such file or directory");
	assert_string_equal(error_kind_name(&err), "config");
}

static void text_that_looks_like_a_field_is_not_one(void **state)
{
	(void)state;
	struct error err = { 0 };
	error_set(&err, ERROR_SYSTEM, 0, NULL, "%s: cannot read it", "process.cwd");
	assert_string_equal(err.path, "");
	error_set(&err, ERROR_BAD_USAGE, 0, "--pid-file", "a value is required");
	assert_string_equal(err.message, "--pid-file: a value is required");
	assert_string_equal(err.path, "");
}

static void callers_blame_and_relabel(void **state)
{
	(void)state;
	struct error err = { 0 };
	error_set(&err, ERROR_INVALID_VALUE, 0, NULL, "too long");
	error_blame(&err, "cpuTime");
	assert_string_equal(err.message, "cpuTime: too long");
	error_relabel(&err, "--cpu-time");
	assert_string_equal(err.message, "--cpu-time: too long");
	error_relabel(&err, NULL);
	assert_string_equal(err.message, "too long");
	assert_string_equal(err.path, "cpuTime");
	assert_int_equal(err.code, ERROR_INVALID_VALUE);
}

static void overlong_message_keeps_its_field_and_its_cause(void **state)
{
	(void)state;
	static const char cause[] = ": file name too long";
	struct error err = { 0 };
	error_set(&err, ERROR_PATH_UNUSABLE, ENAMETOOLONG, "cwd", "cannot enter %5000s", "/a");
	assert_memory_equal(err.message, "cwd: cannot enter", strlen("cwd: cannot enter"));
	assert_string_equal(err.message + strlen(err.message) - strlen(cause), cause);
	error_relabel(&err, "--a-longer-label");
	assert_memory_equal(err.message, "--a-longer-label: ", strlen("--a-longer-label: "));
	assert_string_equal(err.message + strlen(err.message) - strlen(cause), cause);
}

static void bytes_from_another_process_are_made_safe(void **state)
{
	(void)state;
	struct error sent;
	struct error err;
	memset(&sent, 0x7f, sizeof(sent));
	assert_int_equal(error_accept(&err, &sent), -1);
	assert_string_equal(error_code_name(err.code), "system-error");
	assert_int_equal(strlen(err.path), sizeof(err.path) - 1);
	assert_int_equal(strlen(err.message), sizeof(err.message) - 1);
	assert_int_equal(strlen(err.remedy), sizeof(err.remedy) - 1);
	assert_string_equal(error_cause(&err), "");
}

#define MEANING(constant, name, kind, meaning) meaning,

static void manual_ends_with_the_table_of_codes(void **state)
{
	(void)state;
	static const char *const meanings[] = { ERROR_CODES(MEANING) };
	struct oci_arena arena = { 0 };
	const char *table = "| Code | Kind | Meaning |\n|---|---|---|\n";
	for (enum error_code code = 0; code < ERROR_CODE_COUNT; code++) {
		enum error_code found = ERROR_CODE_COUNT;
		assert_true(error_code_find(error_code_name(code), &found));
		assert_int_equal(found, code);
		table = oci_format(&arena, "%s| `%s` | `%s` | %s |\n", table, error_code_name(code),
				   error_kind_name(&(struct error){ .code = code }), meanings[code]);
	}

	/* make check sets srcdir. */
	const char *path = oci_format(&arena, "%s/docs/errors.md", getenv("srcdir"));
	struct oci_text manual;
	assert_int_equal(file_read(&arena, AT_FDCWD, path, 1 << 20, &manual), 0);
	const char *shown = strstr(manual.bytes, "| Code |");
	assert_non_null(shown);
	assert_string_equal(shown, table);
	oci_arena_free(&arena);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(field_heads_the_message_and_fills_the_path),
		cmocka_unit_test(text_that_looks_like_a_field_is_not_one),
		cmocka_unit_test(callers_blame_and_relabel),
		cmocka_unit_test(overlong_message_keeps_its_field_and_its_cause),
		cmocka_unit_test(bytes_from_another_process_are_made_safe),
		cmocka_unit_test(manual_ends_with_the_table_of_codes),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
