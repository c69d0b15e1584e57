/* The distribution's kernel, as the microVM boots it. */
#pragma once

#include "libocispec/document.h"
#include "sys/error.h"

struct microvm_kernel {
	const char *version;
	const char *image;
	const char *modules; /* their folder */
};

/* Takes the newest that will do of those that contrib/install-deps has unpacked, or else of the host's own.
 */
int microvm_find_kernel(struct oci_arena *arena, struct microvm_kernel *kernel, struct error *err);

/* Writes the image without its compression, which spares the guest from unpacking it at each boot. */
int microvm_unpack_kernel(const struct microvm_kernel *kernel, int out, struct error *err);

struct microvm_module {
	const char *name;
	struct oci_text contents; /* unpacked */
};
struct microvm_modules OCI_LIST(struct microvm_module);

enum microvm_drivers { MICROVM_DRIVERS_BASE, MICROVM_DRIVERS_NETWORK };

/* Appends the drivers that are neither built in nor in the list yet, each after those that it depends on. */
int microvm_read_modules(struct oci_arena *arena, const struct microvm_kernel *kernel,
			 enum microvm_drivers drivers, struct microvm_modules *modules, struct error *err);
