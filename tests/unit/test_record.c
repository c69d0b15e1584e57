/* Records as each release stored them. These texts never change: containers outlive an upgrade. */
#include "tests/unit/support.h"

#include "container/state/record.h"

static const char version_1[] =
	"{'version':1,'ociVersion':'1.3.0','bundle':'/b','rootfs':'/b/rootfs',"
	"'created':'2026-12-25T14:18:38.377912139Z','annotations':{'a':'b'},'pid':31,'startTime':477395,"
	"'namespaces':1812070400,'stayedNamespaces':128,'ownsPids':true,'chrooted':true,'keepsKeyring':true,"
	"'hasLateHooks':true,'notifySocket':'/run/notify','rootlessCgroups':true,'devicesUpdated':true,"
	"'streams':['pipe:[1]','pipe:[2]','pipe:[3]'],"
	"'cgroup':{'manager':'systemd','dirs':[{'mount':'/sys/fs/cgroup','controllers':'',"
	"'path':'/sys/fs/cgroup/a.scope','made':1}],'unit':'a.scope','userManager':'/user@1.service',"
	"'unitMayLinger':true},"
	"'intelRdt':{'class':'/sys/fs/resctrl/a','monitor':'/sys/fs/resctrl/a/mon_groups/a','ownsClass':true}}";

static void version_1_opens_whole(void **state)
{
	(void)state;
	scoped_arena arena = { 0 };
	struct record record = { 0 };
	support_parse(&arena, &record_schema, version_1, &record);
	assert_int_equal(record.pid, 31);
	assert_int_equal(record.start_time, 477395);
	assert_string_equal(record.cgroup.dirs.items->path, "/sys/fs/cgroup/a.scope");
	/* A key that had been dropped or renamed would be missing here. */
	assert_string_equal(oci_write(&arena, &record_schema, &record, OCI_COMPACT).bytes,
			    support_json(&arena, version_1).bytes);
}

static void only_two_known_boots_can_differ(void **state)
{
	(void)state;
	scoped_arena arena = { 0 };
	const struct host host = { .boot_id = "b" };
	struct record record = { 0 };
	support_parse(&arena, &record_schema, version_1, &record);
	assert_false(record_is_from_earlier_boot(&record, &host));
	record.boot_id = "";
	assert_false(record_is_from_earlier_boot(&record, &host));
	record.boot_id = "b";
	assert_false(record_is_from_earlier_boot(&record, &host));
	record.boot_id = "a";
	assert_true(record_is_from_earlier_boot(&record, &host));
	assert_false(record_is_from_earlier_boot(&record, &(struct host){ 0 }));
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(version_1_opens_whole),
					    cmocka_unit_test(only_two_known_boots_can_differ) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
