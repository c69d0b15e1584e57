/* Runs compiled filters in an interpreter, against libseccomp's plain layout of the same profile. */
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/net.h>
#include <linux/seccomp.h>
#include <netinet/in.h>
#include <seccomp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "config/seccomp/cache.h"
#include "config/seccomp/compile.h"
#include "config/seccomp/seccomp.h"
#include "sandbox/backend/syscalls.h"
#include "sandbox/options.h"
#include "sandbox/why/observe_call.h"
#include "sys/fd.h"
#include "sys/file.h"
#include "tests/unit/support.h"

#define X32_BIT 0x40000000U
#define NOT_IMPLEMENTED SCMP_ACT_ERRNO(ENOSYS)

enum { NUMBERS = 1100, MAX_NAMES = 1024 };

static const struct abi {
	const char *name;
	uint32_t token, base;
} abis[] = {
	{ "SCMP_ARCH_X86_64", SCMP_ARCH_X86_64, 0 },    { "SCMP_ARCH_X86", SCMP_ARCH_X86, 0 },
	{ "SCMP_ARCH_X32", SCMP_ARCH_X32, X32_BIT },    { "SCMP_ARCH_AARCH64", SCMP_ARCH_AARCH64, 0 },
	{ "SCMP_ARCH_ARM", SCMP_ARCH_ARM, 0 },          { "SCMP_ARCH_PPC64LE", SCMP_ARCH_PPC64LE, 0 },
	{ "SCMP_ARCH_MIPSEL", SCMP_ARCH_MIPSEL, 4000 }, { "SCMP_ARCH_RISCV64", SCMP_ARCH_RISCV64, 0 },
};

static const uint64_t values[] = { 0, 1, 2, 3, 9, 16, 21, 0xffffffff, 0x100000000, 0x100000009, UINT64_MAX };

static uint32_t next_random(uint32_t *state, size_t below)
{
	*state = *state * 1664525 + 1013904223;
	return (uint32_t)((*state >> 8) % below);
}

static uint32_t audit_of(const struct abi *abi)
{
	return abi->token == SCMP_ARCH_X32 ? AUDIT_ARCH_X86_64 : abi->token;
}

static bool holds(struct sock_filter code, uint32_t a)
{
	switch (BPF_OP(code.code)) {
	case BPF_JEQ:
		return a == code.k;
	case BPF_JGT:
		return a > code.k;
	default:
		assert_int_equal(BPF_OP(code.code), BPF_JGE);
		return a >= code.k;
	}
}

static uint32_t interpret(const struct seccomp_filter *filter, const struct seccomp_data *data)
{
	uint32_t a = 0;
	for (size_t at = 0; at < filter->length; at++) {
		struct sock_filter code = filter->code[at];
		if (code.code == (BPF_RET | BPF_K))
			return code.k;
		if (code.code == (BPF_LD | BPF_W | BPF_ABS) && code.k <= sizeof(*data) - sizeof(a))
			memcpy(&a, (const char *)data + code.k, sizeof(a));
		else if (code.code == (BPF_ALU | BPF_AND | BPF_K))
			a &= code.k;
		else if (code.code == (BPF_JMP | BPF_JA))
			at += code.k;
		else if (BPF_CLASS(code.code) == BPF_JMP && BPF_SRC(code.code) == BPF_K)
			at += holds(code, a) ? code.jt : code.jf;
		else
			fail_msg("unexpected instruction %#x", code.code);
	}
	fail_msg("the filter ran past its end");
	return 0;
}

static uint32_t verdict_of(const struct seccomp_filter *filter, uint32_t audit, uint32_t number,
			   uint64_t first, uint64_t third)
{
	return interpret(filter, &(struct seccomp_data){ (int)number, audit, 0, { first, 0, third } });
}

static int build(struct oci_arena *arena, const struct oci_seccomp *spec, int state_root,
		 struct seccomp_filter *filter, struct error *err)
{
	struct seccomp_plan plan;
	assert_int_equal(seccomp_plan(arena, spec, NULL, &plan, err), 0);
	return seccomp_build(arena, &plan, state_root, filter, err);
}

static struct seccomp_filter compile(struct oci_arena *arena, const struct oci_seccomp *spec, int state_root)
{
	struct error err = { 0 };
	struct seccomp_filter filter;
	if (build(arena, spec, state_root, &filter, &err) < 0)
		fail_msg("%s", err.message);
	return filter;
}

static struct seccomp_filter take_cached(struct oci_arena *arena, const struct oci_seccomp *spec,
					 int state_root)
{
	struct seccomp_plan plan;
	struct seccomp_filter filter;
	assert_int_equal(seccomp_plan(arena, spec, NULL, &plan, &(struct error){ 0 }), 0);
	struct seccomp_key key = seccomp_cache_key(arena, &plan);
	assert_true(seccomp_cache_read(arena, state_root, &key, &filter));
	return filter;
}

static struct oci_seccomp *parse(struct oci_arena *arena, const char *json)
{
	return &support_config(arena, oci_format(arena, "{'linux':{'seccomp':{%s}}}", json))->linux_.seccomp;
}

static uint32_t plain_action(const char *name, struct oci_u32 number)
{
	uint32_t action = (uint32_t)names_find(seccomp_actions, name)->value;
	return action | number.value;
}

static struct seccomp_filter compile_plain(struct oci_arena *arena, const struct oci_seccomp *spec,
					   unsigned listed)
{
	uint32_t fallback = plain_action(spec->default_action, spec->default_errno_ret);
	scmp_filter_ctx context = seccomp_init(fallback);
	for (size_t i = 0; i < COUNT(abis); i++)
		if ((listed >> i & 1) && abis[i].token != seccomp_arch_native())
			assert_int_equal(seccomp_arch_add(context, abis[i].token), 0);

	for_each(rule, spec->syscalls) {
		struct scmp_arg_cmp compared[SECCOMP_ARGUMENTS];
		for_each(arg, rule->args)
			compared[index_of(arg, rule->args)] =
				SCMP_CMP(arg->index, names_find(seccomp_operators, arg->op)->value,
					 arg->value, arg->value_two);
		uint32_t action = plain_action(rule->action, rule->errno_ret);
		int number = seccomp_syscall_resolve_name(rule->names.items[0]);
		if (action != fallback)
			assert_int_equal(seccomp_rule_add_array(context, action, number,
								(unsigned)rule->args.count, compared),
					 0);
	}

	struct oci_text code = { 0 };
	scoped_fd fd = memfd_create("plain", MFD_CLOEXEC);
	assert_int_equal(seccomp_export_bpf(context, fd), 0);
	seccomp_release(context);
	assert_int_equal(lseek(fd, 0, SEEK_SET), 0);
	assert_int_equal(file_read_fd(arena, fd, OCI_MAX_SIZE, &code), 0);
	return (struct seccomp_filter){ (void *)code.bytes,
					(uint16_t)(code.length / sizeof(struct sock_filter)) };
}

/* Every name that libseccomp has for an offset below limit, and one of ARM's private calls. */
static struct oci_strings known_names(struct oci_arena *arena, uint32_t limit)
{
	struct oci_strings names = { oci_new(arena, const char *, MAX_NAMES), 0 };
	names.items[names.count++] = "cacheflush";
	for (size_t i = 0; i < 2; i++) {
		for (uint32_t number = 0; number < limit; number++) {
			char *name = seccomp_syscall_resolve_num_arch(abis[i].token, (int)number);
			bool skipped = !name;
			/* Where libseccomp lacks a recent call, we number it and it does not. */
			for (size_t j = 0; name && number >= 440 && j < COUNT(abis); j++)
				skipped |= seccomp_syscall_resolve_name_arch(abis[j].token, name) < 0;
			for_each(old, names)
				skipped = skipped || strcmp(*old, name) == 0;
			if (!skipped)
				names.items[names.count++] = oci_copy(arena, name, strlen(name));
			free(name);
		}
	}
	return names;
}

static const struct oci_syscall actions[] = {
	{ .action = "SCMP_ACT_ERRNO", .errno_ret = { true, EPERM } },
	{ .action = "SCMP_ACT_ALLOW" },
	{ .action = "SCMP_ACT_KILL_PROCESS" },
	{ .action = "SCMP_ACT_LOG" },
	{ .action = "SCMP_ACT_ERRNO", .errno_ret = { true, ENOSYS } },
	{ .action = "SCMP_ACT_TRACE", .errno_ret = { true, 7 } },
	{ .action = "SCMP_ACT_TRAP" },
	{ .action = "SCMP_ACT_KILL" },
};

static void add_conditions(struct oci_arena *arena, struct oci_syscall *rule, uint32_t *random)
{
	rule->args.count = 1 + next_random(random, 2);
	rule->args.items = oci_new(arena, struct oci_syscall_arg, rule->args.count);
	uint32_t index = next_random(random, SECCOMP_ARGUMENTS);
	for_each(arg, rule->args)
		*arg = (struct oci_syscall_arg){ index++ % SECCOMP_ARGUMENTS,
						 values[next_random(random, COUNT(values))],
						 values[next_random(random, 4)],
						 seccomp_operators[next_random(random, 7)].name };
}

/* Runs of equal actions, with gaps, conditions, and second rules that contradict the first. */
static struct oci_seccomp generate(struct oci_arena *arena, uint32_t seed, unsigned listed)
{
	struct oci_strings names = known_names(arena, seed % 3 ? 512 : 300 + 5 * seed);
	struct oci_seccomp spec = {
		.default_action = actions[seed % COUNT(actions)].action,
		.default_errno_ret = actions[seed % COUNT(actions)].errno_ret,
		.architectures.items = oci_new(arena, const char *, COUNT(abis)),
		.syscalls.items = oci_new(arena, struct oci_syscall, 2 * names.count),
	};
	for (size_t i = 0; i < COUNT(abis); i++)
		if (listed >> i & 1)
			spec.architectures.items[spec.architectures.count++] = abis[i].name;

	uint32_t random = seed;
	size_t action = 0;
	for_each(name, names) {
		if (next_random(&random, 6) == 0)
			action = next_random(&random, COUNT(actions));
		bool multiplexer = strcmp(*name, "socketcall") == 0 || strcmp(*name, "ipc") == 0;
		if (multiplexer ? seed % 2 : name != names.items && next_random(&random, 10) == 0)
			continue;

		struct oci_syscall *rule = &spec.syscalls.items[spec.syscalls.count++];
		*rule = actions[action];
		rule->names = (struct oci_strings){ name, 1 };
		if (!multiplexer && next_random(&random, 16) == 0)
			add_conditions(arena, rule, &random);
		/* Under a multiplexer, libseccomp refuses a contradiction. */
		bool multiplexed = seccomp_syscall_resolve_name_arch(SCMP_ARCH_X86, *name) < 0;
		if (!multiplexed && next_random(&random, 8) == 0) {
			rule[1] = actions[next_random(&random, COUNT(actions))];
			rule[1].names = rule->names;
			if (!multiplexer && rule->args.count == 0 && next_random(&random, 2))
				add_conditions(arena, &rule[1], &random);
			spec.syscalls.count++;
		}
	}
	return spec;
}

/* The number of the newest call that spec names. */
static uint32_t newest_named(const struct oci_seccomp *spec, const struct abi *abi)
{
	for (uint32_t number = abi->base + 511;; number--) {
		char *name = seccomp_syscall_resolve_num_arch(abi->token, (int)number);
		bool named = false;
		for_each(rule, spec->syscalls)
			named = named || (name && strcmp(rule->names.items[0], name) == 0);
		free(name);
		if (named)
			return number;
	}
}

struct comparison {
	struct seccomp_filter plain, fresh, cached;
	uint32_t fallback, random;
};

/* unnamed stands in for the default verdict. */
static void compare(struct comparison *c, uint32_t audit, uint32_t number, uint32_t unnamed)
{
	for (size_t round = 0; round < 32; round++) {
		struct seccomp_data data = { .nr = (int)number, .arch = audit };
		for (size_t i = 0; i < SECCOMP_ARGUMENTS; i++)
			data.args[i] = values[next_random(&c->random, COUNT(values))];
		if (round < 25)
			data.args[0] = round; /* each call of a multiplexer */
		uint32_t expected = interpret(&c->plain, &data);
		if (expected == c->fallback)
			expected = unnamed;
		if (interpret(&c->fresh, &data) != expected || interpret(&c->cached, &data) != expected)
			fail_msg("architecture %#x, call %#x: expected %#x, got %#x fresh and %#x cached",
				 audit, number, expected, interpret(&c->fresh, &data),
				 interpret(&c->cached, &data));
	}
}

static void compare_abi(struct comparison *c, const struct oci_seccomp *spec, const struct abi *abi,
			bool listed)
{
	uint32_t audit = audit_of(abi);
	bool denies = c->fallback < SCMP_ACT_NOTIFY || c->fallback == SCMP_ACT_KILL_PROCESS;
	uint32_t newer = denies && listed ? NOT_IMPLEMENTED : c->fallback;
	uint32_t newest = newest_named(spec, abi);

	for (uint32_t offset = 0; offset < NUMBERS; offset++) {
		bool old_x32 = abi->token == SCMP_ARCH_X32 && offset >= 512 && offset <= 547;
		compare(c, audit, abi->base + offset,
			abi->base + offset > newest && !old_x32 ? newer : c->fallback);
	}
	compare(c, audit, abi->base + 0x3fffffff, newer);
	if (abi->token == SCMP_ARCH_ARM) {
		compare(c, audit, 0xf0001, newer);
		compare(c, audit, 0xf0002, c->fallback); /* cacheflush */
	}
}

static void test_verdicts_match_libseccomp(void **state)
{
	static const unsigned lists[] = { 0x07, 0x01, 0x03, 0x18, 0x60, 0x84 }; /* bits index abis */
	char root[] = "/tmp/cleat-seccomp-XXXXXX";
	(void)state;
	if (!(seccomp_arch_native() & __AUDIT_ARCH_LE))
		skip(); /* libseccomp does not mix byte orders */
	assert_non_null(mkdtemp(root));
	scoped_fd dir = open(root, O_PATH | O_CLOEXEC);

	for (uint32_t seed = 0; seed < 17; seed++) {
		scoped_arena arena = { 0 };
		unsigned listed = lists[seed / 3 % COUNT(lists)];
		struct oci_seccomp spec = generate(&arena, seed, listed);
		struct comparison c = { .fallback =
						plain_action(spec.default_action, spec.default_errno_ret) };
		c.plain = compile_plain(&arena, &spec, listed);
		c.fresh = compile(&arena, &spec, dir);
		c.cached = take_cached(&arena, &spec, dir);
		for (size_t i = 0; i < COUNT(abis); i++)
			compare_abi(&c, &spec, &abis[i],
				    (listed >> i & 1) || abis[i].token == seccomp_arch_native());
	}
	assert_int_equal(file_remove_tree(AT_FDCWD, root), 0);
}

#define X86_FAMILY "'architectures':['SCMP_ARCH_X86_64','SCMP_ARCH_X86','SCMP_ARCH_X32'],"

static void test_conditions_on_one_argument_are_alternatives(void **state)
{
	scoped_arena arena = { 0 };
	(void)state;
	struct seccomp_filter filter = compile(
		&arena,
		parse(&arena, X86_FAMILY
		      "'defaultAction':'SCMP_ACT_ALLOW','syscalls':[{'names':['read'],'action':'SCMP_ACT_TRAP','args':["
		      "{'index':0,'value':3,'op':'SCMP_CMP_EQ'},{'index':0,'value':5,'op':'SCMP_CMP_EQ'}]}]"),
		-1);
	for (uint64_t first = 2; first <= 6; first++)
		assert_int_equal(verdict_of(&filter, AUDIT_ARCH_X86_64, 0, first, 0),
				 first % 2 ? SCMP_ACT_TRAP : SCMP_ACT_ALLOW);
}

/* Under socketcall the first argument is lost, and these two rules would contradict each other. */
#define SOCKET_RULES \
	"{'names':['socket'],'action':'SCMP_ACT_ERRNO','errnoRet':22,'args':[" \
	"{'index':0,'value':16,'op':'SCMP_CMP_EQ'},{'index':2,'value':9,'op':'SCMP_CMP_EQ'}]}," \
	"{'names':['socket'],'action':'SCMP_ACT_ALLOW','args':[{'index':0,'value':16,'op':'SCMP_CMP_NE'}]}"

static void test_rules_under_a_multiplexer(void **state)
{
	enum { SOCKETCALL = 102, SOCKET = 359 };
	scoped_arena arena = { 0 };
	struct error err = { 0 };
	(void)state;
	struct seccomp_filter filter =
		compile(&arena,
			parse(&arena, X86_FAMILY "'defaultAction':'SCMP_ACT_TRAP','syscalls':[" SOCKET_RULES
						 ",{'names':['socketcall'],'action':'SCMP_ACT_LOG'}]"),
			-1);
	assert_int_equal(verdict_of(&filter, AUDIT_ARCH_I386, SOCKET, 16, 9), SCMP_ACT_ERRNO(22));
	assert_int_equal(verdict_of(&filter, AUDIT_ARCH_I386, SOCKET, 2, 9), SCMP_ACT_ALLOW);
	assert_int_equal(verdict_of(&filter, AUDIT_ARCH_I386, SOCKET, 16, 0), SCMP_ACT_TRAP);
	assert_int_equal(verdict_of(&filter, AUDIT_ARCH_I386, SOCKETCALL, 1, 9), SCMP_ACT_LOG);

	struct oci_seccomp *spec =
		parse(&arena, X86_FAMILY "'defaultAction':'SCMP_ACT_TRAP','syscalls':[" SOCKET_RULES "]");
	assert_int_equal(build(&arena, spec, -1, &filter, &err), -1);
	assert_contains(err.message,
			"linux.seccomp.syscalls[1]: an earlier rule gives socket another action");
}

static void test_names_that_libseccomp_may_lack(void **state)
{
	enum { MAP_SHADOW_STACK = 453, FILE_SETATTR = 469 };
	scoped_arena arena = { 0 };
	struct error err = { 0 };
	(void)state;
	struct oci_seccomp *spec = parse(
		&arena, X86_FAMILY
		"'defaultAction':'SCMP_ACT_ALLOW','syscalls':[{'names':['file_setattr','map_shadow_stack','no_such_call','vm86'],'action':'SCMP_ACT_TRAP'}]");
	struct seccomp_filter filter = compile(&arena, spec, -1);
	assert_int_equal(verdict_of(&filter, AUDIT_ARCH_X86_64, FILE_SETATTR, 0, 0), SCMP_ACT_TRAP);
	assert_int_equal(verdict_of(&filter, AUDIT_ARCH_X86_64, X32_BIT | FILE_SETATTR, 0, 0), SCMP_ACT_TRAP);
	assert_int_equal(verdict_of(&filter, AUDIT_ARCH_I386, FILE_SETATTR, 0, 0), SCMP_ACT_TRAP);
	assert_int_equal(verdict_of(&filter, AUDIT_ARCH_X86_64, X32_BIT | MAP_SHADOW_STACK, 0, 0),
			 SCMP_ACT_TRAP);
	assert_contains(filter.warning, "are not restricted: \"no_such_call\";");

	/* With a condition, the rule is enforced or refused. */
	spec->syscalls.items->args.items = &(struct oci_syscall_arg){ .op = "SCMP_CMP_EQ" };
	spec->syscalls.items->args.count = 1;
	if (build(&arena, spec, -1, &filter, &err) == 0)
		assert_int_equal(verdict_of(&filter, AUDIT_ARCH_X86_64, FILE_SETATTR, 0, 0), SCMP_ACT_TRAP);
	else
		assert_contains(err.message, "too old to check the arguments of ");

	/* The default covers an unknown call. */
	spec->default_action = "SCMP_ACT_ERRNO";
	assert_null(compile(&arena, spec, -1).warning);
}

static void test_skipped_call_is_not_x32(void **state)
{
	scoped_arena arena = { 0 };
	(void)state;
	struct seccomp_filter filter = compile(
		&arena,
		parse(&arena, "'architectures':['SCMP_ARCH_X86_64'],'defaultAction':'SCMP_ACT_ALLOW'"), -1);
	assert_int_equal(verdict_of(&filter, AUDIT_ARCH_X86_64, UINT32_MAX, 0, 0), SCMP_ACT_ALLOW);
	assert_int_equal(verdict_of(&filter, AUDIT_ARCH_X86_64, UINT32_MAX - 1, 0, 0), SCMP_ACT_KILL);
}

static void test_unknown_call_on_s390(void **state)
{
	enum { EXIT = 1, FORK = 2, READ = 3, WRITE = 4 };
	static const uint32_t hosts[] = { SCMP_ARCH_S390X, SCMP_ARCH_S390 };
	scoped_arena arena = { 0 };
	struct error err = { 0 };
	struct seccomp_plan plan;
	struct seccomp_filter filter;
	(void)state;
	struct oci_seccomp *spec =
		parse(&arena, "'defaultAction':'SCMP_ACT_ERRNO','architectures':['SCMP_ARCH_S390'],"
			      "'syscalls':[{'names':['exit','read'],'action':'SCMP_ACT_ALLOW'}]");
	assert_int_equal(seccomp_plan(&arena, spec, NULL, &plan, &err), 0);
	assert_int_equal(seccomp_compile(&arena, &plan, SCMP_ARCH_S390X, &filter, &err), 0);
	for (size_t i = 0; i < COUNT(hosts); i++) {
		assert_int_equal(verdict_of(&filter, hosts[i], 0, 0, 0), NOT_IMPLEMENTED);
		assert_int_equal(verdict_of(&filter, hosts[i], EXIT, 0, 0), SCMP_ACT_ALLOW);
		assert_int_equal(verdict_of(&filter, hosts[i], FORK, 0, 0), SCMP_ACT_ERRNO(EPERM));
		assert_int_equal(verdict_of(&filter, hosts[i], READ, 0, 0), SCMP_ACT_ALLOW);
		assert_int_equal(verdict_of(&filter, hosts[i], WRITE, 0, 0), NOT_IMPLEMENTED);
	}

	/* Elsewhere 0 is an ordinary call, and a default that permits leaves the answer to the kernel. */
	assert_int_equal(seccomp_compile(&arena, &plan, SCMP_ARCH_PPC64, &filter, &err), 0);
	assert_int_equal(verdict_of(&filter, AUDIT_ARCH_PPC64, 0, 0, 0), SCMP_ACT_ERRNO(EPERM));
	plan.default_verdict = SCMP_ACT_LOG;
	assert_int_equal(seccomp_compile(&arena, &plan, SCMP_ARCH_S390X, &filter, &err), 0);
	assert_int_equal(verdict_of(&filter, AUDIT_ARCH_S390X, 0, 0, 0), SCMP_ACT_LOG);
}

static void check_sandbox_sockets(unsigned permits)
{
	enum { SOCKETCALL = 102 };
	static const struct {
		uint32_t token, socket;
		bool has_socketcall;
	} hosts[] = {
		{ SCMP_ARCH_X86_64, 41 },
		{ SCMP_ARCH_AARCH64, 198 },
		{ SCMP_ARCH_X86, 359, true },
		{ SCMP_ARCH_PPC64LE, 326, true },
	};
	static const struct {
		uint64_t family, type, protocol;
		bool allowed;
	} sockets[] = {
		{ AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, true },
		{ AF_INET6, SOCK_DGRAM, IPPROTO_UDP, true },
		{ AF_INET6, SOCK_DGRAM, IPPROTO_ICMPV6, true },
		{ AF_UNIX, SOCK_SEQPACKET, 0, true },
		{ AF_INET, SOCK_STREAM, IPPROTO_SCTP },
		{ AF_INET6, SOCK_STREAM, IPPROTO_MPTCP },
		{ AF_INET, SOCK_DGRAM, IPPROTO_UDPLITE },
		{ AF_INET, SOCK_SEQPACKET, 0 },
		{ AF_INET, SOCK_DCCP, 0 },
		{ AF_VSOCK, SOCK_STREAM, 0 },
	};
	scoped_arena arena = { 0 };
	struct error err = { 0 };
	struct seccomp_plan plan;
	struct seccomp_filter filter;
	struct oci_seccomp spec = sandbox_syscalls(&arena, false, permits);
	assert_int_equal(seccomp_plan(&arena, &spec, NULL, &plan, &err), 0);
	for (size_t i = 0; i < COUNT(hosts); i++) {
		assert_int_equal(seccomp_compile(&arena, &plan, hosts[i].token, &filter, &err), 0);
		for (size_t j = 0; j < COUNT(sockets); j++) {
			struct seccomp_data call = { (int)hosts[i].socket,
						     hosts[i].token,
						     0,
						     { sockets[j].family, sockets[j].type,
						       sockets[j].protocol } };
			assert_int_equal(interpret(&filter, &call),
					 sockets[j].allowed ? SCMP_ACT_ALLOW : SCMP_ACT_ERRNO(EPERM));
		}
		if (!hosts[i].has_socketcall)
			continue;
		/* Here the other arguments mean nothing, so the caller can make them look like a harmless
		 * socket's. */
		for (uint64_t type = 0; type <= SOCK_DGRAM; type++) {
			struct seccomp_data call = { SOCKETCALL, hosts[i].token, 0, { SYS_SOCKET, type } };
			assert_int_equal(interpret(&filter, &call), NOT_IMPLEMENTED);
		}
		assert_int_equal(verdict_of(&filter, hosts[i].token, SOCKETCALL, SYS_SOCKETPAIR, 0),
				 NOT_IMPLEMENTED);
		assert_int_equal(verdict_of(&filter, hosts[i].token, SOCKETCALL, SYS_SENDMSG, 0),
				 SCMP_ACT_ALLOW);
		assert_int_equal(verdict_of(&filter, hosts[i].token, SOCKETCALL, SYS_SETSOCKOPT, 0),
				 permits & PERMIT_NAMESPACES ? NOT_IMPLEMENTED : SCMP_ACT_ALLOW);
	}
}

static void test_the_sandboxes_sockets(void **state)
{
	(void)state;
	check_sandbox_sockets(0);
	check_sandbox_sockets(PERMIT_DEBUGGING | PERMIT_NAMESPACES);
}

static void test_filter_too_long(void **state)
{
	scoped_arena arena = { 0 };
	struct error err = { 0 };
	struct seccomp_filter filter;
	(void)state;
	struct oci_seccomp *spec = parse(&arena, "'defaultAction':'SCMP_ACT_ALLOW'");
	struct oci_strings names = known_names(&arena, 512);
	spec->architectures = names_list(&arena, seccomp_architectures);
	spec->syscalls.items = oci_new(&arena, struct oci_syscall, names.count);
	for_each(name, names) {
		uint32_t i = (uint32_t)spec->syscalls.count++;
		spec->syscalls.items[i] = (struct oci_syscall){ { name, 1 }, "SCMP_ACT_ERRNO", { true, i } };
	}
	assert_int_equal(build(&arena, spec, -1, &filter, &err), -1);
	assert_contains(err.message, "longer than the kernel's limit of 4096 instructions");
}

/* What the watcher answers has to be what the kernel would have, and no other verdict may change. */
static void test_watching_changes_no_verdict(void **state)
{
	static const uint64_t samples[] = {
		0, 1, 2, 16, 0x1000, 02755, 04755, 0x5412, 0x10000000, UINT64_MAX
	};
	scoped_arena arena = { 0 };
	struct oci_seccomp spec = sandbox_syscalls(&arena, false, PERMIT_DEBUGGING | PERMIT_NAMESPACES);
	struct seccomp_filter plain = compile(&arena, &spec, -1);
	struct seccomp_filter watched = seccomp_watch_filter(&arena, &plain, observed_calls(&arena, 0));
	uint32_t seed = 1;
	(void)state;
	for (int turn = 0; turn < 200000; turn++) {
		struct seccomp_data call = { turn % 600,
					     turn % 7 ? seccomp_arch_native() : AUDIT_ARCH_SPARC };
		for (size_t i = 0; i < SECCOMP_ARGUMENTS; i++)
			call.args[i] = samples[next_random(&seed, COUNT(samples))];
		uint32_t verdict = interpret(&plain, &call);
		uint32_t instead = seccomp_filter_run(&watched, &call);
		assert_int_equal(seccomp_filter_run(&plain, &call), verdict);
		if (verdict == SCMP_ACT_ERRNO(EPERM))
			assert_int_equal(instead, SCMP_ACT_NOTIFY);
		else if (instead == SECCOMP_RET_TRACE)
			assert_int_equal(verdict, SCMP_ACT_ALLOW);
		else if (instead != SCMP_ACT_NOTIFY ||
			 (verdict & SECCOMP_RET_ACTION_FULL) != SECCOMP_RET_ERRNO)
			assert_int_equal(instead, verdict);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_verdicts_match_libseccomp),
		cmocka_unit_test(test_conditions_on_one_argument_are_alternatives),
		cmocka_unit_test(test_rules_under_a_multiplexer),
		cmocka_unit_test(test_names_that_libseccomp_may_lack),
		cmocka_unit_test(test_skipped_call_is_not_x32),
		cmocka_unit_test(test_unknown_call_on_s390),
		cmocka_unit_test(test_the_sandboxes_sockets),
		cmocka_unit_test(test_filter_too_long),
		cmocka_unit_test(test_watching_changes_no_verdict),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
