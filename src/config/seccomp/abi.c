#include "config/seccomp/abi.h"

#include <ctype.h>
#include <linux/audit.h>
#include <seccomp.h>
#include <stdlib.h>
#include <string.h>

#include "config/seccomp/plan.h"

/* From this call on, Linux gives a call the same number on every architecture, counted from its base. */
#define FIRST_COMMON_NAME "pidfd_send_signal"
enum { FIRST_COMMON_NUMBER = 424 };

enum { ORDERED_NUMBERS = 1000 }; /* ARM's private calls lie far beyond */

/* A host's libseccomp is often years older than its kernel. These came after libseccomp 2.5.0. */
static const struct name recent_calls[] = {
	{ "process_madvise", 440 },
	{ "epoll_pwait2", 441 },
	{ "mount_setattr", 442 },
	{ "quotactl_fd", 443 },
	{ "landlock_create_ruleset", 444 },
	{ "landlock_add_rule", 445 },
	{ "landlock_restrict_self", 446 },
	{ "memfd_secret", 447 },
	{ "process_mrelease", 448 },
	{ "futex_waitv", 449 },
	{ "set_mempolicy_home_node", 450 },
	{ "cachestat", 451 },
	{ "fchmodat2", 452 },
	{ "map_shadow_stack", 453 },
	{ "futex_wake", 454 },
	{ "futex_wait", 455 },
	{ "futex_requeue", 456 },
	{ "statmount", 457 },
	{ "listmount", 458 },
	{ "lsm_get_self_attr", 459 },
	{ "lsm_set_self_attr", 460 },
	{ "lsm_list_modules", 461 },
	{ "mseal", 462 },
	{ "setxattrat", 463 },
	{ "getxattrat", 464 },
	{ "listxattrat", 465 },
	{ "removexattrat", 466 },
	{ "open_tree_attr", 467 },
	{ "file_getattr", 468 },
	{ "file_setattr", 469 },
	{ "listns", 470 },
	{ "rseq_slice_yield", 471 },
	{ 0 },
};

/* 0 if this libseccomp does not know the architecture. */
static uint32_t seccomp_abi_token(const char *spec_name)
{
	const char *upper = spec_name + strlen("SCMP_ARCH_");
	char lower[16] = "";
	for (size_t i = 0; upper[i] && i < sizeof(lower) - 1; i++)
		lower[i] = (char)tolower((unsigned char)upper[i]);
	return seccomp_arch_resolve_name(lower);
}

static struct seccomp_abi seccomp_abi_describe(uint32_t token)
{
	return (struct seccomp_abi){
		.token = token,
		.audit = token == SCMP_ARCH_X32 ? AUDIT_ARCH_X86_64 : token,
		.base = (uint32_t)(seccomp_syscall_resolve_name_arch(token, FIRST_COMMON_NAME) -
				   FIRST_COMMON_NUMBER),
	};
}

struct seccomp_abis seccomp_abi_list(struct oci_arena *arena, uint32_t native, uint32_t architectures)
{
	struct seccomp_abis abis = { 0 };
	list_add(arena, &abis, seccomp_abi_describe(native));

	/* Leaving one out is safe: a filter kills every call of an architecture that it does not list. */
	for (const struct name *entry = seccomp_architectures; entry->name; entry++) {
		uint32_t token = architectures & entry->value ? seccomp_abi_token(entry->name) : 0;
		bool same_byte_order = !((token ^ native) & __AUDIT_ARCH_LE);
		if (token && token != native && same_byte_order)
			list_add(arena, &abis, seccomp_abi_describe(token));
	}
	return abis;
}

/* libseccomp hides the number of a call that also has a multiplexer, except from a look-up by number. */
static int seccomp_abi_search(const struct seccomp_abi *abi, const char *name)
{
	/* Such calls got numbers of their own late, so search from the top. */
	for (int number = (int)abi->base + FIRST_COMMON_NUMBER; number >= (int)abi->base; number--) {
		char *found = seccomp_syscall_resolve_num_arch(abi->token, number);
		bool matches = found && strcmp(found, name) == 0;
		free(found);
		if (matches)
			return number;
	}
	return SECCOMP_NO_NUMBER;
}

struct seccomp_call seccomp_abi_resolve(const struct seccomp_abi *abi, const char *name)
{
	struct seccomp_call call = { .number = SECCOMP_NO_NUMBER, .multiplexer = SECCOMP_NO_NUMBER };
	int number = seccomp_syscall_resolve_name_arch(abi->token, name);
	if (number >= 0) {
		call.number = number;
		return call;
	}
	int multiplexer = seccomp_syscall_resolve_name_rewrite(abi->token, name);
	if (multiplexer >= 0) {
		bool is_ipc = multiplexer == seccomp_syscall_resolve_name_arch(abi->token, "ipc");
		call.number = seccomp_abi_search(abi, name);
		call.multiplexer = multiplexer;
		call.multiplexer_name = is_ipc ? "ipc" : "socketcall";
		return call;
	}
	/*
	 * Our table is asked even if libseccomp knows the name, as this architecture may have gained the call
	 * since.
	 */
	const struct name *recent = names_find(recent_calls, name);
	if (recent) {
		call.number = (int)(abi->base + recent->value);
		call.unknown_to_libseccomp = true;
	}
	return call;
}

bool seccomp_abi_in_order(const struct seccomp_abi *abi, uint32_t number)
{
	uint32_t offset = number - abi->base;
	return offset < ORDERED_NUMBERS && (offset < SECCOMP_X32_FIRST || offset > SECCOMP_X32_LAST);
}

bool seccomp_abi_knows(const char *name)
{
	return seccomp_syscall_resolve_name(name) != __NR_SCMP_ERROR ||
	       names_find(recent_calls, name) != NULL;
}
