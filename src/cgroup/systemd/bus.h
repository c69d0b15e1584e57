/* Talks to systemd over D-Bus, through the sd-bus library, which is loaded on first use. */
#pragma once

#include "cgroup/systemd/scope.h"

struct systemd_bus;

/*
 * Connects to the system's bus or the calling user's, or failing that to the socket of that systemd itself.
 * Returns null on failure.
 */
struct systemd_bus *systemd_bus_open(struct oci_arena *arena, bool user, struct error *err);
void systemd_bus_close(struct systemd_bus **bus);
#define scoped_bus __attribute__((cleanup(systemd_bus_close))) struct systemd_bus *

/* Returns the cgroup below which this systemd keeps its units, or null on failure. */
const char *systemd_bus_cgroup(struct systemd_bus *bus, struct error *err);

/* These return when systemd is done. Stopping a unit that is not there succeeds. */
int systemd_bus_start(struct systemd_bus *bus, const struct systemd_scope *scope, pid_t pid,
		      struct error *err);
int systemd_bus_set(struct systemd_bus *bus, const char *unit, const struct systemd_properties *properties,
		    struct error *err);
int systemd_bus_stop(struct systemd_bus *bus, const char *unit, struct error *err);

/* Drops the unit if it has failed. */
void systemd_bus_forget(struct systemd_bus *bus, const char *unit);
