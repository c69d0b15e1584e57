/* Output is compared byte for byte: hooks and engines depend on it. */
#include "tests/unit/support.h"

#include <math.h>

#include "libocispec/schema.h"
#include "libocispec/state.h"
#include "libocispec/writer.h"

#define assert_json(arena, text, json) assert_string_equal((text).bytes, support_json(arena, json).bytes)

static void state_keeps_its_form(void **state)
{
	(void)state;
	scoped_arena arena = { 0 };
	struct oci_pair pairs[] = { { "z", "1" }, { "a", "" } };
	struct oci_state document = { "1.3.0", "web", 0, "stopped", "/b", .annotations = { pairs, 2 } };

	assert_json(&arena, oci_write(&arena, &oci_state_schema, &document, OCI_COMPACT),
		    "{'ociVersion':'1.3.0','id':'web','pid':0,'status':'stopped','bundle':'/b',"
		    "'annotations':{'z':'1','a':''}}");
	assert_json(&arena, oci_write(&arena, &oci_state_schema, &document, OCI_INDENTED),
		    "{\n  'ociVersion': '1.3.0',\n  'id': 'web',\n  'pid': 0,\n  'status': 'stopped',\n"
		    "  'bundle': '/b',\n  'annotations': {\n    'z': '1',\n    'a': ''\n  }\n}");
}

static void absent_is_left_out_but_empty_is_not(void **state)
{
	(void)state;
	scoped_arena arena = { 0 };
	const struct oci_config *config =
		support_config(&arena, "{'mounts':[],'hostname':'','root':{'readonly':false},'hooks':null,"
				       "'process':{'oomScoreAdj':0,'rlimits':[{'type':'T'}]}}");
	assert_json(&arena, oci_write(&arena, &oci_config_schema, config, OCI_COMPACT),
		    "{'process':{'rlimits':[{'type':'T','hard':0,'soft':0}],'oomScoreAdj':0},'root':{},"
		    "'hostname':'','mounts':[]}");
}

struct report {
	const char *name;
	struct oci_u64s counts;
	struct oci_map labels;
	struct oci_double ratio;
};
static const struct oci_field report_fields[] = {
	{ "name", OCI_VALUE(struct report, name), .always = true },
	{ "counts", OCI_VALUE(struct report, counts), .always = true },
	{ "labels", OCI_VALUE(struct report, labels), .always = true },
	{ "ratio", OCI_VALUE(struct report, ratio), .always = true },
};
static const struct oci_schema report_schema = OCI_SCHEMA(struct report, report_fields);

static void a_table_of_ones_own_is_read_and_written(void **state)
{
	(void)state;
	scoped_arena arena = { 0 };
	struct report report = { 0 };
	assert_json(&arena, oci_write(&arena, &report_schema, &report, OCI_COMPACT),
		    "{'name':'','counts':[],'labels':{},'ratio':null}");

	struct oci_error error;
	struct oci_text huge = support_json(&arena, "{'ratio':1e999}");
	assert_int_equal(oci_read(&arena, &report_schema, huge, &report, NULL, &error), -1);
	assert_string_equal(error.path, "ratio");

	support_parse(&arena, &report_schema, "{'ratio':15e-1,'counts':[1,2]}", &report);
	assert_json(&arena, oci_write(&arena, &report_schema, &report, OCI_COMPACT),
		    "{'name':'','counts':[1,2],'labels':{},'ratio':1.5}");
}

static void pieces_are_joined(void **state)
{
	(void)state;
	scoped_arena arena = { 0 };
	struct oci_writer out = { .arena = &arena, .style = OCI_INDENTED };
	assert_string_equal(oci_writer_text(&out).bytes, "");

	oci_write_begin_array(&out);
	oci_write_u64(&out, UINT64_MAX);
	oci_write_i64(&out, INT64_MIN);
	oci_write_double(&out, 0.1);
	oci_write_double(&out, 0.30000000000000004);
	oci_write_double(&out, NAN);
	oci_write_begin_object(&out);
	oci_write_key(&out, "a");
	oci_write_begin_array(&out);
	oci_write_end_array(&out);
	oci_write_key(&out, "b");
	oci_write_document(&out, &oci_config_schema, &(struct oci_config){ 0 });
	oci_write_end_object(&out);
	oci_write_bool(&out, false);
	oci_write_end_array(&out);

	assert_json(&arena, oci_writer_text(&out),
		    "[\n  18446744073709551615,\n  -9223372036854775808,\n  0.1,\n  0.30000000000000004,\n"
		    "  null,\n  {\n    'a': [],\n    'b': {}\n  },\n  false\n]");
}

static void any_bytes_make_a_valid_string(void **state)
{
	static const char *const cases[][2] = {
		{ "\"\\/", "'\\'\\\\/'" },
		{ "\n\r\t\x01\x1b[0m", "'\\n\\r\\t\\u0001\\u001b[0m'" },
		{ "\x7f\xc2\x80\xc2\x9f\xe2\x80\xa8", "'\\u007f\\u0080\\u009f\\u2028'" },
		{ "\xc2\xa0\xe6\x97\xa5\xf0\x9f\x98\x80", "'\xc2\xa0\xe6\x97\xa5\xf0\x9f\x98\x80'" },
		{ "caf\xe9\"", "'caf\\ufffd\\''" },
		{ "\x9b\xc0\xaf", "'\\ufffd\\ufffd\\ufffd'" },
		{ "\xed\xa0\x80", "'\\ufffd\\ufffd\\ufffd'" },
		{ "\xe6\x97", "'\\ufffd\\ufffd'" },
	};
	(void)state;
	scoped_arena arena = { 0 };
	for (size_t i = 0; i < OCI_COUNT(cases); i++) {
		struct oci_writer out = { .arena = &arena };
		oci_write_string(&out, cases[i][0]);
		assert_json(&arena, oci_writer_text(&out), cases[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(state_keeps_its_form),
		cmocka_unit_test(absent_is_left_out_but_empty_is_not),
		cmocka_unit_test(a_table_of_ones_own_is_read_and_written),
		cmocka_unit_test(pieces_are_joined),
		cmocka_unit_test(any_bytes_make_a_valid_string),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
