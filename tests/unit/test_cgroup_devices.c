/* Three readings of the same rules must agree: the plain one, the eBPF program's and the v1 list's. */
#include <string.h>

#include "cgroup/devices/bpf.h"
#include "cgroup/devices/v1.h"
#include "sys/text/names.h"

#include "support.h"

struct request {
	char type;
	uint32_t major, minor;
	unsigned access;
};

static bool is_default(struct request r)
{
	return r.type == 'c' && ((r.major == 1 && r.minor < 10 && strchr("35789", (int)('0' + r.minor))) ||
				 (r.major == 5 && (r.minor == 0 || r.minor == 2)) || r.major == 136);
}

static bool rules_allow(const struct oci_device_rules *rules, struct request r)
{
	for (const char *letter = cgroup_devices_letters(r.access); *letter; letter++) {
		bool allowed = false;
		bool free_tun = r.type == 'c' && r.major == 10 && r.minor == 200;
		for_each(rule, *rules)
			if ((*rule->type == 'a' || *rule->type == r.type) && strchr(rule->access, *letter) &&
			    (!rule->major.set || rule->major.value == r.major) &&
			    (!rule->minor.set || rule->minor.value == r.minor)) {
				allowed = rule->allow;
				free_tun &= rule->allow || (!rule->major.set && !rule->minor.set);
			}
		if (!allowed && !free_tun && *letter != 'm' && !is_default(r))
			return false;
	}
	return true;
}

/* As cgroup v1 decides: one exception must allow all of an access, and any can deny a part of it. */
static bool list_allows(const struct cgroup_device_list *list, struct request r)
{
	for_each(e, list->exceptions) {
		if (e->type != r.type || (e->major != DEVICE_ANY && e->major != r.major) ||
		    (e->minor != DEVICE_ANY && e->minor != r.minor))
			continue;
		if (list->allow_by_default ? (r.access & e->access) != 0 : !(r.access & ~e->access))
			return !list->allow_by_default;
	}
	return list->allow_by_default;
}

static uint32_t compute(uint8_t code, uint32_t left, uint32_t right)
{
	switch (BPF_OP(code)) {
	case BPF_MOV:
		return right;
	case BPF_AND:
		return left & right;
	case BPF_OR:
		return left | right;
	case BPF_XOR:
		return left ^ right;
	case BPF_SUB:
		return left - right;
	case BPF_LSH:
		return left << right;
	default:
		assert_int_equal(BPF_OP(code), BPF_RSH);
		return left >> right;
	}
}

static bool program_allows(const struct cgroup_program *program, struct request r)
{
	const struct bpf_cgroup_dev_ctx context = {
		r.access << 16 | (r.type == 'c' ? BPF_DEVCG_DEV_CHAR : BPF_DEVCG_DEV_BLOCK), r.major, r.minor
	};
	uint32_t registers[16] = { 0 };
	for (size_t next = 0;;) {
		assert_true(next < program->count);
		struct bpf_insn insn = program->items[next++];
		uint32_t *to = &registers[insn.dst_reg];
		uint32_t operand = BPF_SRC(insn.code) == BPF_X ? registers[insn.src_reg] : (uint32_t)insn.imm;
		if (insn.code == (BPF_JMP | BPF_EXIT)) {
			assert_in_range(registers[0], 0, 1);
			return registers[0];
		}
		if (insn.code == (BPF_LDX | BPF_MEM | BPF_W))
			memcpy(to, (const char *)&context + insn.off, sizeof(*to));
		else if (BPF_CLASS(insn.code) == BPF_ALU)
			*to = compute(insn.code, *to, operand);
		else if ((*to == operand) == (BPF_OP(insn.code) == BPF_JEQ))
			next += (size_t)insn.off;
	}
}

static uint32_t pick(uint64_t *seed, size_t count)
{
	*seed = *seed * 6364136223846793005U + 1442695040888963407U;
	return (uint32_t)((*seed >> 33) % count);
}

/* The last of each is in no rule. */
static const uint32_t majors[] = { 1, 10, 136, 4095, 77 };
static const uint32_t minors[] = { 0, 3, 200, 1048575, 78 };

static struct oci_device_rules random_rules(struct oci_arena *arena, uint64_t *seed)
{
	static const char *const types[] = { "a", "b", "c", "c" };
	struct oci_device_rules rules = { .count = pick(seed, 8) };
	rules.items = oci_new(arena, struct oci_device_rule, rules.count);
	for_each(rule, rules) {
		rule->allow = pick(seed, 3);
		rule->type = types[pick(seed, COUNT(types))];
		rule->major.set = pick(seed, 2);
		rule->major.value = majors[pick(seed, COUNT(majors) - 1)];
		rule->minor.set = pick(seed, 2);
		rule->minor.value = minors[pick(seed, COUNT(minors) - 1)];
		rule->access = pick(seed, 2) ? "rwm" : cgroup_devices_letters(1 + pick(seed, 7));
	}
	return rules;
}

static void random_rules_get_the_same_verdicts_everywhere(void **state)
{
	(void)state;
	uint64_t seed = 1;
	unsigned refused = 0;
	unsigned deny_lists = 0;
	for (int round = 0; round < 3000; round++) {
		scoped_arena arena = { 0 };
		struct error err = { 0 };
		struct oci_device_rules rules = random_rules(&arena, &seed);
		struct cgroup_devices table;
		struct cgroup_device_list list;
		assert_int_equal(cgroup_devices_reduce(&arena, &rules, &table, NULL, &err), 0);
		struct cgroup_program program = cgroup_devices_bpf_compile(&arena, &table);
		bool on_v1 = cgroup_devices_v1_list(&arena, &table, &list, &err) == 0;
		refused += !on_v1;
		deny_lists += on_v1 && list.allow_by_default && list.exceptions.count;

		for (unsigned i = 0; i < 2 * 5 * 5 * 8; i++) {
			struct request r = { "bc"[i % 2], majors[i / 2 % 5], minors[i / 10 % 5], i / 50 };
			bool expected = rules_allow(&rules, r);
			/* A v1 list of denied devices may catch a terminal by its minor number. */
			bool exempt = on_v1 && list.allow_by_default && r.type == 'c' && r.major == 136 &&
				      r.minor != 78;
			if (program_allows(&program, r) != expected ||
			    (on_v1 && !exempt && list_allows(&list, r) != expected))
				fail_msg("round %d: %c %u:%u %s", round, r.type, r.major, r.minor,
					 cgroup_devices_letters(r.access));
		}
	}
	/* Every kind of outcome has been met. */
	assert_in_range(refused, 10, 1000);
	assert_in_range(deny_lists, 10, 1000);
}

static int v1_list(struct oci_arena *arena, const char *rules, struct cgroup_device_list *list,
		   struct error *err)
{
	struct oci_resources resources = { 0 };
	struct cgroup_devices table;
	support_parse(arena, &oci_resources_schema, oci_format(arena, "{'devices':[%s]}", rules), &resources);
	if (cgroup_devices_reduce(arena, &resources.devices, &table, NULL, err) < 0)
		return -1;
	return cgroup_devices_v1_list(arena, &table, list, err);
}

static void v1_lists_are_short(void **state)
{
	(void)state;
	static const struct {
		const char *rules;
		bool allow_by_default;
		size_t exceptions;
	} cases[] = {
		{ "", false, 11 },
		{ "{'allow':false,'access':'rwm'}", false, 11 },
		{ "{'allow':true,'type':'c','major':10,'minor':229,'access':'mwr'}", false, 12 },
		{ "{'allow':false,'major':10,'minor':200}", false, 10 },
		{ "{'allow':true,'major':4096,'access':'r'}", false, 11 },
		{ "{'allow':true,'type':'c','major':1,'minor':-1,'access':'rwm'}", false, 7 },
		{ "{'allow':true,'access':'rwm'}", true, 0 },
		{ "{'allow':true,'access':'rwm'},{'allow':false,'access':'x'}", false, 11 },
		{ "{'allow':true,'access':'rwm'},{'allow':false,'type':'b','major':8}", true, 1 },
		{ "{'allow':true,'access':'rwm'},{'allow':false,'type':'c','minor':200,'access':'w'}", true,
		  1 },
		/* Only by turning the list round. */
		{ "{'allow':true,'type':'c','access':'rwm'},{'allow':false,'type':'c','major':10,'minor':200}",
		  true, 2 },
	};
	for (size_t i = 0; i < COUNT(cases); i++) {
		scoped_arena arena = { 0 };
		struct error err = { 0 };
		struct cgroup_device_list list = { 0 };
		assert_int_equal(v1_list(&arena, cases[i].rules, &list, &err), 0);
		assert_int_equal(list.allow_by_default, cases[i].allow_by_default);
		assert_int_equal(list.exceptions.count, cases[i].exceptions);
	}
}

static void bad_rules_are_refused(void **state)
{
	(void)state;
	static const char *const cases[][2] = {
		{ "{'allow':true,'type':'p','access':'rwm'}", "devices[0].type: expected a, b or c" },
		{ "{'allow':true,'type':'char','access':'rwm'}", "devices[0].type" },
		{ "{'allow':true,'access':'rwm'},{'allow':true,'access':'rx'}", "devices[1].access" },
		{ "{'allow':true,'major':4294967295,'access':'rwm'}",
		  "devices[0].major: expected 0 to 4294967294" },
		{ "{'allow':true,'minor':-2,'access':'rwm'}", "devices[0].minor" },
		{ "{'allow':true,'minor':4294967299,'access':'rwm'}", "devices[0].minor" },
		{ "{'allow':true,'type':'c','major':10,'access':'rwm'},{'allow':false,'type':'c','major':10,'minor':200}",
		  "cgroup v1 cannot deny \"c 10:200 rw\"" },
		{ "{'allow':true,'access':'rwm'},{'allow':false,'type':'c','major':1}",
		  "cgroup v1 cannot allow \"c 1:3 rw\"" },
	};
	for (size_t i = 0; i < COUNT(cases); i++) {
		scoped_arena arena = { 0 };
		struct error err = { 0 };
		struct cgroup_device_list list;
		assert_int_equal(v1_list(&arena, cases[i][0], &list, &err), -1);
		assert_contains(err.message, cases[i][1]);
		assert_int_equal(error_kind(&err), ERROR_KIND_CONFIG);
	}
}

static void the_kernels_list_is_read(void **state)
{
	(void)state;
	scoped_arena arena = { 0 };
	assert_true(cgroup_devices_v1_parse(&arena, "a *:* rwm\n").allow_by_default);
	struct cgroup_device_list list = cgroup_devices_v1_parse(&arena, "c 136:* rw\nc\nb 8\nb *:7 m\n");
	assert_false(list.allow_by_default);
	assert_int_equal(list.exceptions.count, 2);
	assert_true(list_allows(&list,
				(struct request){ 'c', 136, 9, BPF_DEVCG_ACC_READ | BPF_DEVCG_ACC_WRITE }));
	assert_false(list_allows(&list, (struct request){ 'c', 136, 9, BPF_DEVCG_ACC_MKNOD }));
	assert_true(list_allows(&list, (struct request){ 'b', 3, 7, BPF_DEVCG_ACC_MKNOD }));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_rules_get_the_same_verdicts_everywhere),
		cmocka_unit_test(v1_lists_are_short),
		cmocka_unit_test(bad_rules_are_refused),
		cmocka_unit_test(the_kernels_list_is_read),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
