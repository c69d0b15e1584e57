/* From a sandbox's plan to the config of the container around its guest. Nothing here looks at the host. */
#pragma once

#include "sandbox/guest/kind.h"

/* Fills in what the plan decides of the spec. */
void guest_describe(struct oci_arena *arena, const struct box *box, struct guest_spec *spec);

struct oci_config guest_config(struct oci_arena *arena, const struct guest_outfit *outfit);
