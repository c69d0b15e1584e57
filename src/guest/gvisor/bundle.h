/* The OCI bundle that runsc runs. Its root is the agent's alone: commands get BUNDLE_VIEW as theirs. */
#pragma once

#include "libocispec/arena.h"
#include "sandbox/guest/spec.h"
#include "sys/error.h"

#define BUNDLE_FOLDER "/tmp"

/* Paths in the guest. runsc serves the container's view twice, and the agent combines the two. */
#define BUNDLE_READ_ONLY "/read-only"
#define BUNDLE_WRITABLE "/writable"

/* These are empty folders. */
#define BUNDLE_VIEW "/view"
#define BUNDLE_SCRATCH "/scratch"
#define BUNDLE_CGROUPS "/cgroups"
#define BUNDLE_REPAIRS "/repairs"

/* Mounts a tmpfs on BUNDLE_FOLDER, and fills that. */
int bundle_make(struct oci_arena *arena, const struct guest_spec *spec, struct error *err);
