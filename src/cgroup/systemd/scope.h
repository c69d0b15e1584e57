/* The scope unit that cleat asks systemd for, and the names of units and their cgroups. Pure. */
#pragma once

#include "cgroup/systemd/properties.h"

struct systemd_scope {
	const char *slice; /* null for the manager's default */
	const char *unit;
	struct systemd_properties properties;
};

/* Fills slice and unit from SLICE:PREFIX:NAME. */
int systemd_scope_name(struct oci_arena *arena, const char *cgroups_path, struct systemd_scope *scope,
		       struct error *err);

/*
 * Returns the name of a unit's cgroup. systemd puts an underscore before a name that could be taken for one
 * of the kernel's files.
 */
const char *systemd_folder_name(struct oci_arena *arena, const char *unit);

/* Returns a slice's cgroup: /a.slice/a-b.slice for a-b.slice, "" for -.slice, or null for a bad name. */
const char *systemd_slice_path(struct oci_arena *arena, const char *slice);
