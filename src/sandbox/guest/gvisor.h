/* What the keeper and cleat-guest agree on for gVisor, beside the spec. */
#pragma once

#include "sandbox/guest/spec.h"

#define GVISOR_RUNSC GUEST_TOOLS "/runsc"

/* This key is in the spec's settings if the guest is to use the container's network stack. */
#define GVISOR_SHARES_NETWORK "sharesNetwork"

/*
 * Each key that is a path names a share that the guest has to mount, in the order of mounting. All else in
 * the view is read-only to it. The value is one of these.
 */
#define GVISOR_READ_ONLY "ro"
#define GVISOR_WRITABLE "rw"
