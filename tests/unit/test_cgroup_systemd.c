#include <inttypes.h>
#include <string.h>

#include "cgroup/devices/devices.h"
#include "cgroup/systemd/scope.h"
#include "sys/text/names.h"

#include "cgroup/settings/settings.h"
#include "support.h"

static const char *describe(struct oci_arena *arena, const struct systemd_properties *properties)
{
	const char *all = "";
	for_each(p, *properties) {
		const char *value = p->text ? p->text : "";
		if (!strchr("as", *p->type))
			value = oci_format(arena, "%" PRId64, (int64_t)p->number);
		for_each(text, p->texts)
			value = oci_format(arena, "%s<%s>", value, *text);
		for (size_t i = 0; i < p->bytes.length; i++)
			value = oci_format(arena, "%s%02x", value, (unsigned char)p->bytes.bytes[i]);
		all = oci_format(arena, "%s%s%s:%s=%s", all, *all ? " " : "", p->name, p->type, value);
	}
	return all;
}

static void names(void **state)
{
	(void)state;
	static const char *const bad[] = { "/a/b",      "a:b",          "a.slice:b:c:d",  "a.slice::",
					   "a:b:c",     "a-.slice:b:c", "a--b.slice:b:c", "../a.slice:b:c",
					   ".slice:b:c" };
	scoped_arena arena = { 0 };
	struct error err = { 0 };
	struct systemd_scope scope;
	assert_int_equal(systemd_scope_name(&arena, "a-b.slice:docker:c+d/e", &scope, &err), 0);
	assert_string_equal(scope.unit, "docker-c\\x2bd\\x2fe.scope");
	assert_string_equal(systemd_slice_path(&arena, scope.slice), "/a.slice/a-b.slice");
	assert_string_equal(systemd_slice_path(&arena, "-.slice"), "");
	assert_string_equal(systemd_slice_path(&arena, "cpu-a.slice"), "/_cpu.slice/cpu-a.slice");
	assert_int_equal(systemd_scope_name(&arena, ":b:", &scope, &err), 0);
	assert_string_equal(scope.unit, "b-.scope");
	assert_int_equal(systemd_scope_name(&arena, ":b:c.slice", &scope, &err), 0);
	assert_string_equal(scope.unit, "b-c.slice.scope");
	assert_int_equal(systemd_scope_name(&arena, "::c", &scope, &err), 0);
	assert_null(scope.slice);
	assert_string_equal(scope.unit, "c.scope");
	for (size_t i = 0; i < COUNT(bad); i++) {
		assert_int_equal(systemd_scope_name(&arena, bad[i], &scope, &err), -1);
		assert_string_equal(err.path, "linux.cgroupsPath");
	}
}

static void annotations(void **state)
{
	(void)state;
	static const char *const cases[][3] = {
		{ "A", "uint64 10000000", "A:t=10000000" },
		{ "A", " @u 7 ", "A:u=7" },
		{ "A", "-5", "A:i=-5" },
		{ "A", "true", "A:b=1" },
		{ "A", "false", "A:b=0" },
		{ "A", "'it\\'s'", "A:s=it's" },
		{ "A", "['a.service', \"b\",'']", "A:as=<a.service><b><>" },
		{ "A", "@as []", "A:as=" },
		{ "TimeoutStopSec", "3", "TimeoutStopUSec:t=3000000" },
		{ "TimeoutStopUSec", "uint64 3", "TimeoutStopUSec:t=3" },
		{ "TimeoutStopSec", "-3" },
		{ "TimeoutStopSec", "'3'" },
		{ "A.b", "1" },
		{ "A", "" },
		{ "A", "bare" },
		{ "A", "010", "A:i=8" },
		{ "A", "uint64 0x1f", "A:t=31" },
		{ "A", "08" },
		{ "A", "1.5" },
		{ "A", "uint64 18446744073709551616" },
		{ "TimeoutStopSec", "1.5", "TimeoutStopUSec:t=1500000" },
		{ "TimeoutStopSec", "1.5s" },
		{ "A", "2147483648" },
		{ "A", "uint32 -1" },
		{ "A", "'open\\" },
		{ "A", "['a',]" },
		{ "A", "true false" },
	};
	for (size_t i = 0; i < COUNT(cases); i++) {
		scoped_arena arena = { 0 };
		struct error err = { 0 };
		struct oci_pair pairs[] = { { "other", "x" },
					    { oci_format(&arena, "org.systemd.property.%s", cases[i][0]),
					      cases[i][1] } };
		struct systemd_properties properties = { 0 };
		int result =
			systemd_properties_annotate(&arena, &(struct oci_map){ pairs, 2 }, &properties, &err);
		assert_int_equal(result, cases[i][2] ? 0 : -1);
		if (cases[i][2])
			assert_string_equal(describe(&arena, &properties), cases[i][2]);
		else
			assert_contains(err.path, pairs[1].key);
	}
}

static void limits_become_properties(void **state)
{
	(void)state;
	static const char *const cases[][3] = {
		{ "", "'memory':{'limit':100,'swap':300},'pids':{'limit':-1}",
		  "TasksMax:t=-1 MemoryMax:t=100 MemorySwapMax:t=200" },
		{ "", "'cpu':{'shares':1024,'quota':1001,'cpus':'0,9'}",
		  "CPUWeight:t=100 AllowedCPUs:ay=0102 CPUQuotaPerSecUSec:t=20000 CPUQuotaPeriodUSec:t=100000" },
		{ "", "'cpu':{'quota':-1}", "CPUQuotaPerSecUSec:t=-1 CPUQuotaPeriodUSec:t=100000" },
		{ "", "'unified':{'memory.high':'2M','memory.oom.group':'1','io.max':'8:0 rbps=1'}",
		  "MemoryHigh:t=2097152 OOMPolicy:s=kill" },
		{ "", "'unified':{'memory.high':'lots'}", "unified.memory.high: cannot pass" },
		{ "", "'blockIO':{'weight':1000},'devices':[{'allow':false}]", "IOWeight:t=10000" },
		{ "memory,cpu", "'memory':{'limit':100},'cpu':{'shares':5,'quota':5000,'period':10000}",
		  "MemoryLimit:t=100 CPUShares:t=5 CPUQuotaPerSecUSec:t=500000 CPUQuotaPeriodUSec:t=10000" },
		{ "devices", "'devices':[{'allow':true,'type':'c','major':1,'access':'rwm'}]",
		  "DevicePolicy:s=strict DeviceAllow:a(ss)= DeviceAllow:a(ss)=<char-1><rwm></dev/char/5:0><rwm>"
		  "</dev/char/5:2><rwm></dev/char/10:200><rwm><char-136><rwm><char-*><m><block-*><m>" },
		{ "devices", "'devices':[{'allow':true,'access':'rwm'}]", "DevicePolicy:s=auto" },
		{ "devices", "'devices':[{'allow':true,'minor':1,'access':'rwm'}]",
		  "<char-136><rwm><char-*><m><block-*><m>" },
		{ "devices", "'devices':[{'allow':true,'access':'rwm'},{'allow':false,'major':8}]",
		  "cannot keep a list of denied" },
	};
	for (size_t i = 0; i < COUNT(cases); i++) {
		scoped_arena arena = { 0 };
		struct error err = { 0 };
		struct oci_resources resources = { 0 };
		support_parse(&arena, &oci_resources_schema, oci_format(&arena, "{%s}", cases[i][1]),
			      &resources);
		struct cgroup_dirs dirs = { &(struct cgroup_dir){ "/cg", cases[i][0] }, 1 };
		struct cgroup_limits limits = { &arena, &dirs, "1.3.0", CGROUP_CURRENT_NEW };
		struct cgroup_devices devices;
		struct systemd_properties properties;
		assert_int_equal(cgroup_limits_convert(&limits, &resources, &err), 0);
		assert_int_equal(cgroup_devices_reduce(&arena, &resources.devices, &devices, NULL, &err), 0);
		int result = systemd_properties_convert(&limits, &devices, &properties, &err);
		assert_contains(result < 0 ? err.message : describe(&arena, &properties), cases[i][2]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names),
		cmocka_unit_test(annotations),
		cmocka_unit_test(limits_become_properties),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
