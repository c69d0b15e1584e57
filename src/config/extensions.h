/*
 * The annotations that crun defines. The module that an annotation concerns reads it, if cleat honours it.
 * This one sees to it that no other is ignored in silence. Both functions are pure and run in the runtime.
 */
#pragma once

#include "libocispec/arena.h"
#include "libocispec/config.h"
#include "sys/error.h"
#include "sys/log.h"

/* Refuses an annotation whose protection cleat cannot give, and warns of one that will have no effect. */
int extensions_check(const struct oci_config *config, const struct log *log, struct error *err);

/* linux.seccomp, with run.oci.seccomp.receiver standing in for a missing listenerPath. */
const struct oci_seccomp *extensions_seccomp(struct oci_arena *arena, const struct oci_config *config);
