/* intelRdt against a model of resctrl's files: no test machine has the hardware. */
#include "tests/unit/scratch.h"
#include "tests/unit/support.h"

#include <fcntl.h>
#include <unistd.h>

#include "cgroup/stats/stats.h"
#include "config/rdt.h"
#include "libocispec/writer.h"
#include "sys/file.h"
#include "sys/text/names.h"

struct model {
	struct oci_arena arena;
	struct rdt_plan plan;
	struct rdt_record record;
	struct error err;
};

static void model_free(struct model *model)
{
	oci_arena_free(&model->arena);
}
#define scoped_model __attribute__((cleanup(model_free))) struct model

static int claim(struct model *model, const char *mount, const char *fields)
{
	struct oci_arena *arena = &model->arena;
	const struct oci_config *config =
		support_config(arena, oci_format(arena, "{'linux':{'intelRdt':{%s}}}", fields));
	assert_int_equal(rdt_plan(arena, &config->linux_.intel_rdt, "box", &model->plan, &model->err), 0);
	return rdt_claim(arena, &model->plan, mount, &model->record, &model->err);
}

static const char *contents(struct model *model, const char *path)
{
	struct oci_text text = { "(unreadable)" };
	file_read(&model->arena, AT_FDCWD, path, 4096, &text);
	return text.bytes;
}

static void a_class_of_its_own_is_made_joined_and_removed(void **state)
{
	scoped_model model = { 0 };
	assert_int_equal(
		claim(&model, *state,
		      "'schemata':['L2:0=f'],'memBwSchema':'MB:0=20','l3CacheSchema':'L3:0=7f','enableMonitoring':true"),
		0);
	assert_string_equal(model.plan.schemata, "L3:0=7f\nMB:0=20\nL2:0=f\n");
	assert_int_equal(access("box", F_OK), -1);

	/* The kernel would fill a new class with these. */
	static const char *const files[] = { "box/schemata", "box/tasks", "box/mon_groups/box/tasks" };
	for (size_t i = 0; i < 3; i++)
		scratch_write(files[i], "");
	assert_int_equal(rdt_create(&model.arena, &model.plan, &model.record, &model.err), 0);
	assert_int_equal(rdt_add(&model.arena, &model.record, 42, &model.err), 0);
	assert_contains(contents(&model, files[0]), "L2:0=f\n");
	assert_string_equal(contents(&model, files[1]), "42\n");
	assert_string_equal(contents(&model, files[2]), "42\n");

	assert_int_equal(rdt_update(&model.arena, &model.record,
				    &(struct oci_intel_rdt){ true, .mem_bw_schema = "MB:0=100" }, &model.err),
			 0);
	assert_string_equal(contents(&model, files[0]), "MB:0=100\n");

	/* And would take them away with their folders. */
	for (size_t i = 0; i < 3; i++)
		unlink(files[i]);
	assert_int_equal(rdt_remove(&(struct rdt_record){ .monitor = model.record.monitor }, &model.err), 0);
	assert_int_equal(rmdir("box/mon_groups"), 0);
	assert_int_equal(rdt_remove(&model.record, &model.err), 0);
	assert_int_equal(access("box", F_OK), -1);
}

static void a_named_class_must_match_and_is_kept(void **state)
{
	scoped_model model = { 0 };
	scratch_write("gold/schemata", "    L3:0=07f0;1=1f\n    MB:0= 20;1=100\n");
	assert_int_equal(claim(&model, *state,
			       "'closID':'gold','l3CacheSchema':'L3:0=7F0','memBwSchema':'MB:1=100;0=20'"),
			 0);
	assert_int_equal(rdt_remove(&model.record, &model.err), 0);
	assert_int_equal(access("gold", F_OK), 0);

	assert_int_equal(claim(&model, *state, "'closID':'gold','memBwSchema':'MB:1=10'"), -1);
	assert_contains(model.err.message, "without MB:1=10");
	assert_int_equal(claim(&model, *state, "'closID':'silver'"), -1);
	assert_contains(model.err.message, "there is no class");
	assert_int_equal(claim(&model, *state, "'closID':'/'"), 0);
	assert_string_equal(model.record.class, *state);
}

static void statistics_have_runcs_keys(void **state)
{
	static const char *const files[][2] = {
		{ "schemata", "    L3:0=fff\n    MB:0=100\n" },
		{ "info/L3/cbm_mask", "fff\n" },
		{ "info/L3/num_closids", "16\n" },
		{ "info/MB/min_bandwidth", "10\n" },
		{ "box/schemata", "    L3:0=7f\n    MB:0=20\n" },
		{ "box/mon_groups/box/mon_data/mon_L3_00/mbm_total_bytes", "5\n" },
		{ "box/mon_groups/box/mon_data/mon_L3_00/mbm_local_bytes", "4\n" },
		{ "box/mon_groups/box/mon_data/mon_L3_00/llc_occupancy", "3\n" },
		{ "box/mon_groups/box/mon_data/mon_L3_01/mbm_total_bytes", "2\n" },
		{ "box/mon_groups/box/mon_data/mon_L3_01/llc_occupancy", "Unavailable\n" },
	};
	scoped_model model = { 0 };
	for (size_t i = 0; i < COUNT(files); i++)
		scratch_write(files[i][0], files[i][1]);
	assert_int_equal(claim(&model, *state, "'enableMonitoring':true"), 0);
	struct oci_writer out = { .arena = &model.arena, .style = OCI_COMPACT };
	oci_write_begin_object(&out);
	cgroup_stats_write_rdt(&out, model.record.class, model.record.monitor);
	oci_write_end_object(&out);
	const char *expected =
		"{'l3_cache_info':{'cbm_mask':'fff','num_closids':16},"
		"'l3_cache_schema_root':'L3:0=fff','l3_cache_schema':'L3:0=7f',"
		"'mem_bw_info':{'min_bandwidth':10},'mem_bw_schema_root':'MB:0=100','mem_bw_schema':'MB:0=20',"
		"'schemata':['L3:0=7f','MB:0=20'],"
		"'mbm_stats':[{'mbm_total_bytes':5,'mbm_local_bytes':4},{'mbm_total_bytes':2}],"
		"'cmt_stats':[{'llc_occupancy':3},{}]}";
	assert_string_equal(oci_writer_text(&out).bytes, support_json(&model.arena, expected).bytes);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(a_class_of_its_own_is_made_joined_and_removed),
		scratch_test(a_named_class_must_match_and_is_kept),
		scratch_test(statistics_have_runcs_keys),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
