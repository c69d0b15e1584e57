/*
 * Warnings about values that the specification forbids, but that runc or crun starts a container with. The
 * planners give such a value the same meaning. These functions warn where that meaning leaves out or guesses
 * a part of the config. They are part of planning, in the runtime.
 */
#pragma once

#include "libocispec/config.h"
#include "sys/log.h"

void leniency_warn_container(const struct oci_config *config, const struct log *log);
void leniency_warn_process(const struct oci_process *process, const struct log *log);
