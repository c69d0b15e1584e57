#include <string.h>

#include "cgroup/settings/settings.h"
#include "sys/text/names.h"

#include "cgroup/settings/cpu.h"
#include "cgroup/settings/io.h"
#include "support.h"

static struct cgroup_hierarchy hierarchies[] = {
	{ "/cg/memory", "memory", "/me" }, { "/cg/cpu", "cpu,cpuacct", "" },
	{ "/cg/cpuset", "cpuset", "" },    { "/cg/pids", "pids", "" },
	{ "/cg/blkio", "blkio", "" },      { "/cg/net", "net_cls,net_prio", "" },
	{ "/cg/devices", "devices", "" },  { "/cg/v2", "", "/user/me" },
};
static const struct cgroup_host v1 = { CGROUP_LAYOUT_V1, { hierarchies, 7 } };
static const struct cgroup_host hybrid = { CGROUP_LAYOUT_HYBRID, { hierarchies, 8 } };
static const struct cgroup_host v2 = { CGROUP_LAYOUT_V2, { hierarchies + 7, 1 } };
static const struct cgroup_host none = { CGROUP_LAYOUT_NONE };
static const struct host root = { 0 };

static const char *describe(struct oci_arena *arena, const struct cgroup_settings *settings)
{
	const char *text = "";
	for_each(s, *settings)
		text = oci_format(arena, "%s%s%s%s=%s%s%s", text, *text ? "; " : "",
				  s->need == CGROUP_NEED_NEVER ? "?" : "", s->file, s->value,
				  s->fallback_file ? "|" : "",
				  s->fallback_file
					  ? oci_format(arena, "%s=%s", s->fallback_file, s->fallback_value)
					  : "");
	return text;
}

static int plan_of(struct oci_arena *arena, struct cgroup_request request, const struct cgroup_host *host,
		   const char *linux_members, struct cgroup_plan *plan, struct error *err)
{
	request.id = "box";
	request.config = support_config(
		arena, oci_format(arena, "{'ociVersion':'1.2.1','linux':{%s}}", linux_members));
	if (!request.host)
		request.host = &root;
	return cgroup_plan(arena, &request, host, plan, err);
}

/* An outcome is settings, in which ? marks one that may be missing, or ! and a part of the error. */
static void check(const struct cgroup_host *host, const char *resources, const char *outcome)
{
	scoped_arena arena = { 0 };
	struct error err = { 0 };
	struct cgroup_plan plan;
	const char *members = oci_format(&arena, "'resources':{%s}", resources);
	int result = plan_of(&arena, (struct cgroup_request){ 0 }, host, members, &plan, &err);
	if (*outcome == '!') {
		assert_contains(err.message, outcome + 1);
		assert_contains(err.path, "linux.resources.");
		assert_int_equal(result, -1);
	} else {
		assert_string_equal(result < 0 ? err.message : describe(&arena, &plan.settings), outcome);
	}
}

/* Resources, the outcome on v1, and the outcome on v2 if it differs. */
static void check_both(const char *const (*cases)[3], size_t count)
{
	for (size_t i = 0; i < count; i++) {
		check(&v1, cases[i][0], cases[i][1]);
		check(&v2, cases[i][0], cases[i][2] ? cases[i][2] : cases[i][1]);
	}
}

static void memory(void **state)
{
	(void)state;
	static const char *const cases[][3] = {
		{ "'memory':{'limit':100,'swap':300,'reservation':50}",
		  "memory.limit_in_bytes=100; memory.memsw.limit_in_bytes=300; memory.soft_limit_in_bytes=50",
		  "memory.max=100; memory.swap.max=200; memory.low=50" },
		{ "'memory':{'limit':100,'swap':100}",
		  "memory.limit_in_bytes=100; memory.memsw.limit_in_bytes=100",
		  "memory.max=100; memory.swap.max=0" },
		{ "'memory':{'limit':-1}", "?memory.limit_in_bytes=-1; ?memory.memsw.limit_in_bytes=-1",
		  "?memory.max=max; ?memory.swap.max=max" },
		{ "'memory':{'limit':0,'swap':0,'reservation':0,'kernel':0,'kernelTCP':0}", "" },
		{ "'memory':{'kernel':-1,'swappiness':18446744073709551615,'useHierarchy':true}", "" },
		{ "'memory':{'disableOOMKiller':false}", "?memory.oom_control=0", "" },
		{ "'memory':{'disableOOMKiller':true}", "memory.oom_control=1", "" },
		{ "'memory':{'swappiness':0}", "memory.swappiness=0", "" },
		{ "'memory':{'swappiness':200}", "memory.swappiness=200", "" },
		{ "'memory':{'swappiness':201}", "!swappiness" },
		{ "'memory':{'kernelTCP':9}", "memory.kmem.tcp.limit_in_bytes=9", "!kernelTCP: cgroup v2" },
		{ "'memory':{'kernel':9}", "!memory.kernel: " },
		{ "'memory':{'kernel':9,'limit':-1}", "!memory.kernel: " },
		{ "'memory':{'kernel':9,'kernelTCP':8,'limit':100}",
		  "memory.limit_in_bytes=100; memory.kmem.tcp.limit_in_bytes=8", "memory.max=100" },
		{ "'memory':{'limit':100,'swap':99}", "!swap: 99 is below the memory limit of 100" },
		{ "'memory':{'swap':99}", "!swap: needs a memory limit" },
		{ "'memory':{'limit':-1,'swap':99}", "!swap: needs a memory limit",
		  "?memory.max=max; memory.swap.max=99" },
		{ "'memory':{'limit':-2}", "!memory.limit: expected bytes" },
	};
	check_both(cases, COUNT(cases));
}

static void cpu(void **state)
{
	(void)state;
	static const char *const cases[][3] = {
		{ "'cpu':{'shares':1024,'quota':5000,'period':20000,'burst':1000}",
		  "cpu.shares=1024; cpu.cfs_period_us=20000; cpu.cfs_quota_us=5000; cpu.cfs_burst_us=1000",
		  "cpu.weight=100; cpu.max=5000 20000; cpu.max.burst=1000" },
		{ "'cpu':{'shares':0,'quota':0,'period':0,'realtimeRuntime':0,'cpus':''}", "" },
		{ "'cpu':{'quota':-1}", "?cpu.cfs_quota_us=-1", "?cpu.max=max 100000" },
		{ "'cpu':{'shares':1}", "cpu.shares=2", "cpu.weight=1" },
		{ "'cpu':{'shares':300000}", "cpu.shares=262144", "cpu.weight=10000" },
		{ "'cpu':{'shares':2,'idle':0}", "?cpu.idle=0; cpu.shares=2", "?cpu.idle=0; cpu.weight=1" },
		{ "'cpu':{'shares':2,'idle':1}", "cpu.idle=1" },
		{ "'cpu':{'idle':2}", "!idle: expected 0 or 1" },
		{ "'cpu':{'quota':1000,'burst':1001}", "!burst: 1001 is above" },
		{ "'cpu':{'realtimePeriod':10,'realtimeRuntime':5}",
		  "cpu.rt_period_us=10; cpu.rt_runtime_us=5", "!realtimeRuntime: cgroup v2" },
		{ "'cpu':{'cpus':'0-3,7','mems':'0'}", "cpuset.cpus=0-3,7; cpuset.mems=0" },
		{ "'cpu':{'realtimePeriod':10}", "cpu.rt_period_us=10", "" },
		{ "'cpu':{'cpus':'0-N:1/2','mems':'0,'}", "cpuset.cpus=0-N:1/2; cpuset.mems=0," },
		{ "'cpu':{'cpus':'3-1'}", "!cpu.cpus: \"3-1\" is not a list" },
	};
	check_both(cases, COUNT(cases));
}

static void weights(void **state)
{
	(void)state;
	static const uint64_t known[][2] = { { 2, 1 },          { 3, 2 },         { 512, 59 },
					     { 1024, 100 },     { 1025, 101 },    { 2048, 174 },
					     { 262143, 10000 }, { 262144, 10000 } };
	for (size_t i = 0; i < COUNT(known); i++)
		assert_int_equal(cgroup_limits_cpu_weight(known[i][0]), known[i][1]);
	for (uint64_t shares = 2; shares < 262144; shares += 7)
		assert_in_range(cgroup_limits_cpu_weight(shares + 1) - cgroup_limits_cpu_weight(shares), 0,
				1);
	assert_int_equal(cgroup_limits_io_weight(10), 1);
	assert_int_equal(cgroup_limits_io_weight(1000), 10000);
}

static void other_controllers(void **state)
{
	(void)state;
	static const char *const cases[][3] = {
		{ "'pids':{'limit':7}", "pids.max=7" },
		{ "'pids':{'limit':-1}", "?pids.max=max" },
		{ "'blockIO':{'weight':0}", "" },
		{ "'blockIO':{'weight':500}", "blkio.bfq.weight=500|blkio.weight=500",
		  "io.bfq.weight=500|io.weight=4950" },
		{ "'blockIO':{'weight':9}", "blkio.bfq.weight=9|blkio.weight=9",
		  "io.bfq.weight=9|io.weight=1" },
		{ "'blockIO':{'weight':1001}", "!weight: expected 1 to 1000" },
		{ "'blockIO':{'leafWeight':10}", "!blockIO.leafWeight", "" },
		{ "'blockIO':{'weightDevice':[{'major':8,'minor':0,'weight':10}]}",
		  "blkio.bfq.weight_device=8:0 10|blkio.weight_device=8:0 10",
		  "io.bfq.weight=8:0 10|io.weight=8:0 1" },
		{ "'blockIO':{'throttleReadBpsDevice':[{'major':8,'minor':0,'rate':5}],"
		  "'throttleWriteIOPSDevice':[{'major':8,'minor':16,'rate':0}]}",
		  "blkio.throttle.read_bps_device=8:0 5; blkio.throttle.write_iops_device=8:16 0",
		  "io.max=8:0 rbps=5; io.max=8:16 wiops=max" },
		{ "'blockIO':{'throttleReadBpsDevice':[{'major':4104,'minor':0,'rate':5}]}",
		  "!not a device number" },
		{ "'hugepageLimits':[{'pageSize':'2MB','limit':0}]", "!without a hugetlb cgroup",
		  "hugetlb.2MB.max=0; ?hugetlb.2MB.rsvd.max=0" },
		{ "'hugepageLimits':[{'pageSize':'2MB/../x','limit':0}]", "!hugepageLimits[0].pageSize" },
		{ "'network':{'classID':3,'priorities':[{'name':'lo','priority':2}]}",
		  "net_cls.classid=3; net_prio.ifpriomap=lo 2", "!classID: cgroup v2" },
		{ "'network':{'priorities':[{'name':'lo','priority':2}]}", "net_prio.ifpriomap=lo 2", "" },
		{ "'network':{'priorities':[{'name':'lo 9','priority':2}]}", "!priorities[0]" },
		{ "'rdma':{'mlx':{'hcaHandles':0,'hcaObjects':4}}", "!without a rdma cgroup",
		  "rdma.max=mlx hca_handle=0 hca_object=4" },
		{ "'rdma':{'mlx':{}}", "!rdma.mlx: needs" },
		{ "'pids':{'limit':7},'unified':{'pids.max':'8','io.max':'8:0 rbps=1\\n8:16 rbps=2\\n'}",
		  "!unified.pids.max: needs cgroup v2",
		  "pids.max=7; pids.max=8; io.max=8:0 rbps=1; io.max=8:16 rbps=2" },
		{ "'unified':{'../memory.max':'1'}", "!is not a file name" },
		{ "'unified':{'memory.max/x':'1'}", "!is not a file name" },
		{ "'unified':{'tasks':'1'}", "!is not a file name" },
		{ "'unified':{'cgroup.procs':'1'}", "!acts on processes" },
		{ "'unified':{'cgroup.freeze':'1'}", "!acts on processes" },
		{ "'unified':{'cgroup.freeze':'0'}", "!needs cgroup v2", "cgroup.freeze=0" },
	};
	check_both(cases, COUNT(cases));
	check(&hybrid, "'memory':{'limit':1},'hugepageLimits':[{'pageSize':'1GB','limit':2}]",
	      "memory.limit_in_bytes=1; hugetlb.1GB.max=2; ?hugetlb.1GB.rsvd.max=2");
	check(&hybrid, "'unified':{'cgroup.max.depth':'1'}", "cgroup.max.depth=1");
	check(&hybrid, "'unified':{'io.max':'1'}", "!needs cgroup v2");
	check(&none, "", "!devices: cannot be enforced");
}

static void updates_and_versions(void **state)
{
	(void)state;
	static const char *const cases[][3] = {
		{ "1.0.2-dev", "{'pids':{'limit':0}}", "?pids.max=max" },
		{ "1.3.0", "{'pids':{'limit':0}}", "pids.max=1" },
		{ "1.10.0", "{'pids':{'limit':0}}", "pids.max=1" },
		{ "1.3.0", "{'pids':{}}", "" },
		{ "1.3.0", "{'cpu':{'period':30000}}", "cpu.max=7000 30000" },
		{ "1.3.0", "{'cpu':{'quota':9000}}", "cpu.max=9000 50000" },
		{ "1.3.0", "{'memory':{'swap':1500}}", "memory.swap.max=500" },
		{ "1.3.0", "{'memory':{'limit':599}}", "memory.max=599" },
		{ "1.3.0", "{'memory':{'limit':600,'checkBeforeUpdate':true}}", "memory.max=600" },
		{ "1.3.0", "{'memory':{'limit':599,'checkBeforeUpdate':true}}",
		  "linux.resources.memory.limit: 599 is below the current usage of 600 bytes" },
	};
	for (size_t i = 0; i < COUNT(cases); i++) {
		scoped_arena arena = { 0 };
		struct error err = { 0 };
		struct oci_resources resources = { 0 };
		support_parse(&arena, &oci_resources_schema, cases[i][1], &resources);
		struct cgroup_dirs dirs = { &(struct cgroup_dir){ "/cg", "" }, 1 };
		struct cgroup_limits limits = { &arena, &dirs, cases[i][0], { 1000, 600, 7000, 50000 } };
		int result = cgroup_limits_convert(&limits, &resources, &err);
		assert_string_equal(result < 0 ? err.message : describe(&arena, &limits.settings),
				    cases[i][2]);
	}
}

static void paths(void **state)
{
	(void)state;
	static const char *const good[][3] = {
		{ "", "/cg/memory/me/box", "/cg/v2/user/box" },
		{ "a//./b/", "/cg/memory/me/a/b", "/cg/v2/user/a/b" },
		{ "/a/..b", "/cg/memory/a/..b", "/cg/v2/a/..b" },
		{ "/a/../b", "/cg/memory/b", "/cg/v2/b" },
		{ "/../../b", "/cg/memory/b", "/cg/v2/b" },
		{ "a/../../b", "/cg/memory/me/b", "/cg/v2/user/b" },
	};
	static const char *const bad[] = { "/", "//.", ".", "..", "/a/..", "a/../..", "/a\\nb" };
	scoped_arena arena = { 0 };
	struct error err = { 0 };
	struct cgroup_plan plan;
	const struct cgroup_request request = { 0 };
	for (size_t i = 0; i < COUNT(good); i++) {
		const char *members = oci_format(&arena, "'cgroupsPath':'%s'", good[i][0]);
		assert_int_equal(plan_of(&arena, request, &hybrid, members, &plan, &err), 0);
		assert_string_equal(plan.dirs.items[0].path, good[i][1]);
		assert_int_equal(plan_of(&arena, request, &v2, members, &plan, &err), 0);
		assert_string_equal(plan.dirs.items[0].path, good[i][2]);
	}
	for (size_t i = 0; i < COUNT(bad); i++) {
		const char *members = oci_format(&arena, "'cgroupsPath':'%s'", bad[i]);
		assert_int_equal(plan_of(&arena, request, &v2, members, &plan, &err), -1);
		assert_string_equal(err.path, "linux.cgroupsPath");
	}
}

static void leniency(void **state)
{
	(void)state;
	const char *harmless =
		"'resources':{'devices':[{'allow':false}],'pids':{'limit':0},'cpu':{'shares':0}}";
	const struct cgroup_request disabled = { .manager = CGROUP_MANAGER_DISABLED };
	const struct cgroup_request rootless = { .rootless = true,
						 .host = &(struct host){ .rootless = true } };
	scoped_arena arena = { 0 };
	struct error err = { 0 };
	struct cgroup_plan plan;
	assert_int_equal(plan_of(&arena, disabled, &v2, harmless, &plan, &err), 0);
	assert_int_equal(plan.dirs.count + plan.devices.count, 0);
	assert_int_equal(plan_of(&arena, rootless, &v2, harmless, &plan, &err), 0);
	assert_int_equal(plan.devices.count, 0);
	assert_int_equal(plan_of(&arena, rootless, &none, harmless, &plan, &err), 0);
	/* Root gets the device filter without asking. */
	assert_int_equal(plan_of(&arena, (struct cgroup_request){ 0 }, &v2, "", &plan, &err), 0);
	assert_int_not_equal(plan.devices.count, 0);

	assert_int_equal(plan_of(&arena, disabled, &v2, "'resources':{'pids':{'limit':9}}", &plan, &err), -1);
	assert_string_equal(err.message,
			    "linux.resources.pids.limit: cannot be enforced with cgroups disabled");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(memory),   cmocka_unit_test(cpu),
		cmocka_unit_test(weights),  cmocka_unit_test(other_controllers),
		cmocka_unit_test(paths),    cmocka_unit_test(updates_and_versions),
		cmocka_unit_test(leniency),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
