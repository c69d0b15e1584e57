/* The guest's devices, as the agent brings them up. */
#pragma once

#include "libocispec/arena.h"
#include "sys/error.h"

/* Loads the drivers for the stream and the view, and returns the stream's port. */
int device_open_stream(struct oci_arena *arena, struct error *err);

/* Loads the network's driver, and sends all traffic to QEMU. The initramfs still has to be the root. */
int device_raise_network(struct oci_arena *arena, struct error *err);
