/* Text that is not a JSON document gets the cause and its place; odd but valid text reads as clean text. */
#include "tests/unit/support.h"

#include <string.h>

/* "line:column: message", or "accepted". */
static const char *outcome(struct oci_arena *arena, struct oci_text text)
{
	struct oci_config config = { 0 };
	struct oci_error error;
	if (oci_read(arena, &oci_config_schema, text, &config, NULL, &error) == 0)
		return "accepted";
	assert_string_equal(error.path, "");
	return oci_format(arena, "%u:%u: %s", error.line, error.column, error.message);
}

static void syntax_errors_name_cause_and_place(void **state)
{
	static const char *const cases[][2] = {
		{ "", "0:0: the file is empty" },
		{ "\xef\xbb\xbf \r\n", "0:0: the file is empty" },
		{ "[]", "1:1: expected a JSON object, found \"[\"" },
		{ "null", "1:1: expected a JSON object, found \"null\"" },
		{ "// note\n{}", "1:1: JSON does not allow comments" },
		{ "{\n  # note\n}", "2:3: JSON does not allow comments" },
		{ "{'a': /* note */ 1}", "1:7: JSON does not allow comments" },
		{ "{'a':1 // note\n}", "1:8: JSON does not allow comments" },
		{ "{'a':1, // note\n'b':2}", "1:9: JSON does not allow comments" },
		{ "{} // note", "1:4: JSON does not allow comments" },
		{ "{\r\n'a':1,\r\n}", "2:6: JSON does not allow a trailing comma" },
		{ "{'a':[1, ]}", "1:8: JSON does not allow a trailing comma" },
		{ "\xef\xbb\xbf{'\xc3\xa9':1,}", "1:7: JSON does not allow a trailing comma" },
		{ "{}{}", "1:3: expected nothing after the document, found \"{\"" },
		{ "{}\n'open", "2:1: expected nothing after the document, found a string" },
		{ "{}\f", "1:3: expected nothing after the document, found the character U+000C" },
		{ "{'a':\v1}", "1:6: expected a value, found the character U+000B" },
		{ "{'a':\xc2\xa0\x31}", "1:6: expected a value, found the character U+00A0" },
		{ "{'a':\xff}", "1:6: expected a value, found the byte 0xFF, which is not UTF-8" },
		{ "{\xe2\x80\x9c", "1:2: expected a key in double quotes, found the curly quote U+201C" },
		{ "{a:1}", "1:2: expected a key in double quotes, found \"a\"" },
		{ "{'a' 1}", "1:6: expected \":\", found \"1\"" },
		{ "{'a':1\n'b':2}", "2:1: expected \",\" or \"}\", found a string" },
		{ "{'a':[1}", "1:8: expected \",\" or \"]\", found \"}\"" },
		{ "{'a':[,1]}", "1:7: expected a value, found \",\"" },
		{ "{'a':True}", "1:6: expected a value, found \"True\"" },
		{ "{'a':1.}", "1:6: expected a value, found \"1.\"" },
		{ "{'a':0644}", "1:6: a number cannot have a leading zero; write it in decimal" },
		{ "{'a':'C:\\dir'}", "1:9: invalid escape in a string; a backslash is written as \\\\" },
		{ "{'a':'\\u12'}", "1:7: invalid escape in a string; a backslash is written as \\\\" },
		{ "{'a':'\t'}", "1:7: a control character in a string must be written as \\u0009" },
		{ "{'a':'x,\n'b':1}", "1:6: this string is not closed on its line" },
		{ "{'a':'x", "1:6: the file ends inside this string" },
		{ "{'a':12", "1:8: expected the rest of the document, found the end of the file" },
		{ "{'a':{}", "1:8: expected \",\" or \"}\", found the end of the file" },
	};
	(void)state;
	scoped_arena arena = { 0 };
	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++)
		assert_string_equal(outcome(&arena, support_json(&arena, cases[i][0])), cases[i][1]);
	assert_contains(outcome(&arena, (struct oci_text){ "{'a':1}", 7 }), "found a single quote");
	assert_contains(outcome(&arena, (struct oci_text){ "{}\n\0", 4 }), "found the character U+0000");
}

static void wide_encodings_are_named(void **state)
{
	static const struct oci_text utf16[] = {
		{ "\xff\xfe{\0}\0", 6 }, { "\xfe\xff\0{\0}", 6 }, { "{\0}\0", 4 }, { "\0{\0}", 4 }
	};
	static const struct oci_text utf32[] = {
		{ "\xff\xfe\0\0{\0\0\0", 8 }, { "\0\0\xfe\xff\0\0\0{", 8 }, { "{\0\0\0", 4 }, { "\0\0\0{", 4 }
	};
	(void)state;
	scoped_arena arena = { 0 };
	for (size_t i = 0; i < 4; i++) {
		assert_string_equal(outcome(&arena, utf16[i]),
				    "0:0: the file is in UTF-16; save it as UTF-8");
		assert_string_equal(outcome(&arena, utf32[i]),
				    "0:0: the file is in UTF-32; save it as UTF-8");
	}
}

static void every_truncation_is_refused(void **state)
{
	(void)state;
	scoped_arena arena = { 0 };
	struct oci_text text =
		support_json(&arena, "{'a':[-1.5e3,true,null,{'\\ud83d\\ude00':'\xc3\xa9\\n'}], 'b':0}");
	assert_string_equal(outcome(&arena, text), "accepted");
	for (size_t length = 1; length < text.length; length++) {
		/* Unterminated and of exact size, so that the sanitizer sees any read past the end. */
		const char *cut = memcpy(oci_alloc(&arena, length, 1), text.bytes, length);
		assert_memory_equal(outcome(&arena, (struct oci_text){ cut, length }), "1:", 2);
	}
}

static void bom_and_crlf_change_nothing(void **state)
{
	(void)state;
	scoped_arena arena = { 0 };
	struct oci_config *config =
		support_config(&arena, "\xef\xbb\xbf\r\n{\r\n\t'hostname' :\r\n'caf\xc3\xa9'\r\n}\r\n");
	assert_string_equal(config->hostname, "caf\xc3\xa9");
}

static struct oci_text nested(struct oci_arena *arena, size_t depth)
{
	char *open = memset(oci_alloc(arena, depth, 1), '[', depth - 1);
	char *close = memset(oci_alloc(arena, depth, 1), ']', depth - 1);
	return support_json(arena, oci_format(arena, "{'a':%s%s}", open, close));
}

static void depth_is_capped(void **state)
{
	(void)state;
	scoped_arena arena = { 0 };
	assert_string_equal(outcome(&arena, nested(&arena, OCI_MAX_DEPTH)), "accepted");
	assert_string_equal(outcome(&arena, nested(&arena, OCI_MAX_DEPTH + 1)),
			    "1:69: nested deeper than the limit of 64 levels");
}

static void size_is_capped(void **state)
{
	(void)state;
	scoped_arena arena = { 0 };
	char *bytes = memset(oci_alloc(&arena, OCI_MAX_SIZE + 1, 1), ' ', OCI_MAX_SIZE + 1);
	bytes[0] = '{';
	bytes[OCI_MAX_SIZE - 1] = '}';
	assert_string_equal(outcome(&arena, (struct oci_text){ bytes, OCI_MAX_SIZE }), "accepted");
	assert_contains(outcome(&arena, (struct oci_text){ bytes, OCI_MAX_SIZE + 1 }), "limit of 16 MiB");
}

static void values_are_capped(void **state)
{
	(void)state;
	scoped_arena arena = { 0 };
	size_t count = OCI_MAX_VALUES - 3; /* beside the object, the array and its last item */
	char *items = oci_alloc(&arena, 2 * count + 1, 1);
	for (size_t i = 0; i < 2 * count; i++)
		items[i] = "0,"[i % 2];
	assert_string_equal(outcome(&arena, support_json(&arena, oci_format(&arena, "{'a':[%s0]}", items))),
			    "accepted");
	assert_contains(outcome(&arena, support_json(&arena, oci_format(&arena, "{'a':[%s0,0]}", items))),
			"limit of 1000000 values");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(syntax_errors_name_cause_and_place),
		cmocka_unit_test(wide_encodings_are_named),
		cmocka_unit_test(every_truncation_is_refused),
		cmocka_unit_test(bom_and_crlf_change_nothing),
		cmocka_unit_test(depth_is_capped),
		cmocka_unit_test(size_is_capped),
		cmocka_unit_test(values_are_capped),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
