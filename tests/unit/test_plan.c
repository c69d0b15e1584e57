/* Planning a whole container: what converts, and the field that each refusal names. */
#include "tests/unit/support.h"

#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>

#include "config/plan.h"

#define PROCESS "'args':['sh'],'cwd':'/'"
#define BASE "'ociVersion':'1.3.0','root':{'path':'rootfs'}"
#define WITH(fields) "{" BASE ",'process':{" PROCESS "}," fields "}"
#define IN_PROCESS(fields) "{" BASE ",'process':{" PROCESS "," fields "}}"
#define IN_LINUX(fields) WITH("'linux':{" fields "}")
#define USERNS(maps) IN_LINUX("'namespaces':[{'type':'user'},{'type':'mount'}]," maps)
#define ROOT_MAP "[{'containerID':0,'hostID':1000,'size':10}]"

static const struct host root_host = { .capabilities = UINT64_MAX >> 23, .capability_count = 41 };
static const struct cgroup_host no_cgroups = { CGROUP_LAYOUT_NONE };

static char warnings[1024];

static void keep_warning(void *context, const struct log_entry *entry)
{
	(void)context;
	size_t used = strlen(warnings);
	if (entry->level == LOG_LEVEL_WARNING)
		snprintf(warnings + used, sizeof(warnings) - used, "%s: %s", entry->field, entry->text);
}

static int plan_on(struct oci_arena *arena, const struct host *host, const char *json, struct plan *plan,
		   struct error *err)
{
	static const struct log log = { keep_warning };
	struct plan_request request = {
		.arena = arena,
		.config = support_config(arena, json),
		.host = host,
		.log = &log,
		.id = "box",
		.bundle = "/bundle",
		.cgroup_manager = CGROUP_MANAGER_DISABLED,
		.cgroups = &no_cgroups,
	};
	warnings[0] = '\0';
	return plan_container(&request, plan, err);
}

static struct plan plan_of(struct oci_arena *arena, const char *json)
{
	struct plan plan;
	struct error err = { 0 };
	if (plan_on(arena, &root_host, json, &plan, &err) < 0)
		fail_msg("%s", err.message);
	return plan;
}

static void each_refusal_names_its_field(void **state)
{
	static const struct oci_pair cases[] = {
		{ WITH("'vm':{}"), "vm" },
		{ WITH("'windows':{}"), "windows" },
		{ "{'ociVersion':'1.0.0','process':{" PROCESS "}}", "root.path" },
		{ "{" BASE "}", "process.args" },
		{ "{" BASE ",'process':{'args':['sh'],'cwd':''}}", "process.cwd" },
		{ IN_PROCESS("'user':{'username':'web'}"), "process.user.uid" },
		{ IN_PROCESS("'user':{'uid':4294967295,'gid':0}"), "process.user.uid" },
		{ IN_PROCESS("'rlimits':[{'type':'RLIMIT_X','soft':1,'hard':1}]"),
		  "process.rlimits[0].type" },
		{ IN_PROCESS("'rlimits':[{'type':'RLIMIT_AS','soft':2,'hard':1}]"),
		  "process.rlimits[0].soft" },
		{ IN_PROCESS("'oomScoreAdj':1001"), "process.oomScoreAdj" },
		{ IN_PROCESS("'scheduler':{'policy':'SCHED_FIFO'}"), "process.scheduler.priority" },
		{ IN_PROCESS("'ioPriority':{'class':'IOPRIO_CLASS_BE','priority':8}"),
		  "process.ioPriority.priority" },
		{ IN_PROCESS("'execCPUAffinity':{'final':'3-1'}"), "process.execCPUAffinity.final" },
		{ WITH("'hostname':'box'"), "hostname" },
		{ WITH("'hooks':{'createContainer':[{'path':'true'}]}"), "hooks.createContainer[0].path" },
		{ WITH("'hooks':{'prestart':[{'path':'/t','timeout':-1}]}"), "hooks.prestart[0].timeout" },
		{ WITH("'mounts':[{'destination':'/a'}]"), "mounts[0].type" },
		{ WITH("'mounts':[{'destination':'/a','source':'s','options':['bind','RO']}]"),
		  "mounts[0].options" },
		{ WITH("'mounts':[{'destination':'/a','options':['bind']}]"), "mounts[0].source" },
		{ WITH("'mounts':[{'destination':'/a','source':'s','options':['bind','idmap']}]"),
		  "mounts[0].options" },
		{ WITH("'mounts':[{'destination':'/a','source':'s','options':['bind','idmap=uids=0-1']}]"),
		  "mounts[0].options" },
		{ WITH("'annotations':{'run.oci.mount_context_type':'label'}"),
		  "annotations[\"run.oci.mount_context_type\"]" },
		{ WITH("'mounts':[{'destination':'/','options':['remount','size=1m']}]"),
		  "mounts[0].options" },
		{ IN_LINUX("'namespaces':[{'type':'net'}]"), "linux.namespaces[0].type" },
		{ IN_LINUX("'namespaces':[{'type':'pid'},{'type':'pid'}]"), "linux.namespaces[1]" },
		{ IN_LINUX("'timeOffsets':{'boottime':{'secs':1}}"), "linux.timeOffsets" },
		{ IN_LINUX("'uidMappings':" ROOT_MAP), "linux.uidMappings" },
		{ USERNS("'uidMappings':" ROOT_MAP), "linux.gidMappings" },
		{ USERNS("'gidMappings':" ROOT_MAP ",'uidMappings':[{'containerID':1,'hostID':1,'size':1}]"),
		  "process.user.uid" },
		{ USERNS("'gidMappings':" ROOT_MAP
			 ",'uidMappings':[{'containerID':0,'hostID':1,'size':5},{'containerID':9,'hostID':5,'size':1}]"),
		  "linux.uidMappings[1]" },
		{ IN_LINUX("'sysctl':{'net.ipv4.ip_forward':'1'}"), "linux.sysctl" },
		{ IN_LINUX("'namespaces':[{'type':'network'}],'sysctl':{'net/../kernel/panic':'1'}"),
		  "linux.sysctl" },
		{ IN_LINUX("'namespaces':[{'type':'ipc'}],'sysctl':{'kernel.semx':'1'}"), "linux.sysctl" },
		{ IN_LINUX("'devices':[{'path':'/dev/x','type':'c'}]"), "linux.devices[0]" },
		{ IN_LINUX("'rootfsPropagation':'ro'"), "linux.rootfsPropagation" },
		{ IN_LINUX("'netDevices':{'eth0':{}}"), "linux.netDevices" },
		{ IN_LINUX("'memoryPolicy':{'mode':'MPOL_BIND'}"), "linux.memoryPolicy.nodes" },
		{ IN_LINUX("'intelRdt':{'closID':'../x'}"), "linux.intelRdt.closID" },
	};
	(void)state;
	for (size_t i = 0; i < COUNT(cases); i++) {
		scoped_arena arena = { 0 };
		struct plan plan;
		struct error err = { 0 };
		if (plan_on(&arena, &root_host, cases[i].key, &plan, &err) == 0)
			fail_msg("accepted: %s", cases[i].key);
		assert_string_equal(err.path, cases[i].value);
		assert_int_equal(error_kind(&err), ERROR_KIND_CONFIG);
		assert_null(strstr(err.message, "SECRET"));
	}
}

static void an_unprivileged_caller_needs_a_user_namespace(void **state)
{
	(void)state;
	scoped_arena arena = { 0 };
	const struct host user = { .uid = 1000, .gid = 1000, .rootless = true, .capability_count = 41 };
	struct plan plan;
	struct error err = { 0 };
	assert_int_equal(plan_on(&arena, &user, IN_LINUX(""), &plan, &err), -1);
	assert_contains(err.remedy, "--rootless");
	assert_int_equal(plan_on(&arena, &user, USERNS("'uidMappings':" ROOT_MAP ",'gidMappings':" ROOT_MAP),
				 &plan, &err),
			 0);
}

static void capabilities_are_only_those_named_and_grantable(void **state)
{
	(void)state;
	scoped_arena arena = { 0 };
	struct capabilities_plan none = plan_of(&arena, IN_LINUX("")).process.capabilities;
	assert_int_equal(none.bounding | none.permitted | none.effective | none.inheritable | none.ambient,
			 0);

	struct capabilities_plan some =
		plan_of(&arena,
			IN_PROCESS(
				"'capabilities':{'bounding':['CAP_KILL','CAP_NOPE','21','CAP_CHOWN,CAP_KILL'],'permitted':['CAP_KILL'],'ambient':['CAP_KILL']}"))
			.process.capabilities;
	assert_int_equal(some.bounding, 1 << CAP_KILL);
	assert_int_equal(some.permitted, 1 << CAP_KILL);
	assert_int_equal(some.effective | some.inheritable | some.ambient, 0);
	assert_contains(warnings, "unknown capability CAP_NOPE");
	assert_contains(warnings, "ambient: cannot grant CAP_KILL");
}

static void the_last_of_a_variable_holds(void **state)
{
	(void)state;
	scoped_arena arena = { 0 };
	struct oci_strings env =
		plan_of(&arena, IN_PROCESS("'env':['A=1','AB=2','A=3=4','B=']")).process.environment;
	assert_int_equal(env.count, 3);
	assert_string_equal(env.items[0], "AB=2");
	assert_string_equal(env.items[1], "A=3=4");
	assert_string_equal(env.items[2], "B=");
	assert_null(env.items[3]);
}

static void mount_options_become_flags_and_parameters(void **state)
{
	(void)state;
	scoped_arena arena = { 0 };
	const struct mount_plan *mounts =
		plan_of(&arena,
			WITH("'mounts':[{'destination':'a//b/','source':'data','options':['rw','rbind','ro','exec','rnosuid','noatime','rslave','size=1m']},"
			     "{'destination':'/t','type':'tmpfs','options':['mode=700,sync','context=\\'s0:c1,c2\\'','strictatime','atime']}]"))
			.rootfs.mounts.items;
	assert_int_equal(mounts[0].kind, MOUNT_BIND);
	assert_true(mounts[0].recursive);
	assert_string_equal(mounts[0].destination, "/a/b");
	assert_string_equal(mounts[0].source, "/bundle/data");
	assert_int_equal(mounts[0].top.set, MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOATIME);
	assert_int_equal(mounts[0].top.clear, MOUNT_ATTR_NOEXEC | MOUNT_ATTR__ATIME);
	assert_int_equal(mounts[0].tree.set, MOUNT_ATTR_NOSUID);
	assert_int_equal(mounts[0].propagation.items->type, MS_SLAVE);
	assert_int_equal(mounts[0].parameters.count, 0);

	assert_int_equal(mounts[1].top.set, MOUNT_ATTR_STRICTATIME);
	assert_int_equal(mounts[1].parameters.count, 3);
	assert_string_equal(oci_map_get(&mounts[1].parameters, "mode"), "700");
	assert_string_equal(oci_map_get(&mounts[1].parameters, "context"), "s0:c1,c2");
	assert_true(mount_has_parameter(&mounts[1], "sync"));
}

static void a_sysctl_may_name_an_interface_with_a_dot(void **state)
{
	(void)state;
	scoped_arena arena = { 0 };
	struct sysctl_plan plan =
		plan_of(&arena,
			IN_LINUX(
				"'namespaces':[{'type':'network'}],'sysctl':{'net.ipv4.conf.e/1.forwarding':'1','net/ipv4/conf/e.2/forwarding':'1'}"))
			.sysctl;
	assert_string_equal(plan.items[0].path, "sys/net/ipv4/conf/e.1/forwarding");
	assert_string_equal(plan.items[1].path, "sys/net/ipv4/conf/e.2/forwarding");
}

static void a_shared_mount_namespace_is_never_pivoted(void **state)
{
	(void)state;
	scoped_arena arena = { 0 };
	assert_int_equal(plan_of(&arena, IN_LINUX("'namespaces':[{'type':'mount'}]")).rootfs.entry,
			 ROOT_PIVOT);
	assert_int_equal(plan_of(&arena, IN_LINUX("")).rootfs.entry, ROOT_CHROOT);
	assert_int_equal(
		plan_of(&arena, IN_LINUX("'namespaces':[{'type':'mount','path':'/n'}]")).rootfs.entry,
		ROOT_CHROOT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_refusal_names_its_field),
		cmocka_unit_test(an_unprivileged_caller_needs_a_user_namespace),
		cmocka_unit_test(capabilities_are_only_those_named_and_grantable),
		cmocka_unit_test(the_last_of_a_variable_holds),
		cmocka_unit_test(mount_options_become_flags_and_parameters),
		cmocka_unit_test(a_sysctl_may_name_an_interface_with_a_dot),
		cmocka_unit_test(a_shared_mount_namespace_is_never_pivoted),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
