/* The system call numbers of one architecture, for compiling a filter in the runtime. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "libocispec/list.h"

/* x32 shares x86-64's audit architecture, and marks its calls with this bit. */
#define SECCOMP_X32_BIT 0x40000000U

/* Numbers count from the ABI's base. x32 keeps some of its oldest calls out of order, in this block. */
enum { SECCOMP_X32_FIRST = 512, SECCOMP_X32_LAST = 547 };

enum { SECCOMP_NO_NUMBER = -1 };

struct seccomp_abi {
	uint32_t token; /* libseccomp's name for it */
	uint32_t audit; /* the kernel's name for it */
	uint32_t base;  /* the number from which its calls count */
};
struct seccomp_abis OCI_LIST(struct seccomp_abi);

/* Either number may be SECCOMP_NO_NUMBER. */
struct seccomp_call {
	int number;
	int multiplexer; /* where the call can be made through socketcall or ipc too */
	const char *multiplexer_name;
	bool unknown_to_libseccomp; /* we know its number, but libseccomp does not */
};

/* The native ABI, and then those in architectures that have the same byte order. */
struct seccomp_abis seccomp_abi_list(struct oci_arena *arena, uint32_t native, uint32_t architectures);

struct seccomp_call seccomp_abi_resolve(const struct seccomp_abi *abi, const char *name);

/* Whether the number lies in the range where a higher number means a newer call. */
bool seccomp_abi_in_order(const struct seccomp_abi *abi, uint32_t number);

/* Whether the name is that of a call, on any architecture. */
bool seccomp_abi_knows(const char *name);
