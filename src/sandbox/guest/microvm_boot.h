/*
 * The two files that the microVM boots from. They are cached in the state folder, which no sandbox can see.
 * Their name changes with cleat, its agent and the kernel, so a file never changes once it has one.
 */
#pragma once

#include "sandbox/guest/microvm_kernel.h"

struct microvm_boot {
	struct microvm_kernel source;
	const char *agent;
	const char *folder;
	const char *kernel, *initramfs; /* names in the folder */
};

/* Creates nothing. */
int microvm_boot_name(struct oci_arena *arena, const char *folder, const char *agent,
		      struct microvm_boot *boot, struct error *err);

/* Makes the files if they are missing, and removes all others that are not in use. Ours are, until we end. */
int microvm_boot_make(const struct microvm_boot *boot, struct error *err);
