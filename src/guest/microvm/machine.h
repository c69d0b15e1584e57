/* The virtual machine that QEMU is to make. */
#pragma once

#include "libocispec/arena.h"
#include "sandbox/guest/spec.h"

/*
 * The link between the guest and QEMU's user networking, which dials each connection anew from the container.
 * The addresses are from the ranges for benchmarks, beside those of sandbox/network/layout.h.
 */
#define MACHINE_NET_V4 "198.18.255."
#define MACHINE_NET_V6 "2001:2:0:1::"
enum { MACHINE_PREFIX_V4 = 28, MACHINE_PREFIX_V6 = 64, MACHINE_GATEWAY = 2, MACHINE_GUEST = 8 };

#define MACHINE_VIEW_TAG "view"

/* The guest's kernel prints this first of all. */
#define MACHINE_BANNER "Linux version"

bool machine_has_kvm(const struct guest_spec *spec);

/* QEMU's sockets: to virtiofsd, for the agent's stream, and for its own control protocol, QMP. */
enum { MACHINE_FILES, MACHINE_STREAM, MACHINE_CONTROL, MACHINE_SOCKETS };

/* The last socket may be -1. The console is QEMU's standard output. */
struct oci_strings machine_arguments(struct oci_arena *arena, const struct guest_spec *spec,
				     const int sockets[static MACHINE_SOCKETS]);
