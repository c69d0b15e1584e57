/* What we ask of systemd. Pure. */
#pragma once

#include "cgroup/settings/settings.h"

struct systemd_property {
	const char *name;
	const char *type; /* a D-Bus signature, which says which member holds the value */
	uint64_t number;  /* for booleans and integers of any width and sign */
	const char *text;
	struct oci_strings texts; /* for as; for a(ss), the pairs one after the other */
	struct oci_text bytes;
	bool recent;        /* a systemd that does not know it also leaves its file alone */
	bool only_at_start; /* a running unit refuses it */
};
struct systemd_properties OCI_LIST(struct systemd_property);

struct systemd_scope {
	const char *slice; /* null for the manager's default */
	const char *unit;
	struct systemd_properties properties;
};

/* Fills slice and unit from SLICE:PREFIX:NAME. */
int systemd_scope_name(struct oci_arena *arena, const char *cgroups_path, struct systemd_scope *scope,
		       struct error *err);

/* systemd puts an underscore before a unit's name that could be taken for one of the kernel's files. */
const char *systemd_folder_name(struct oci_arena *arena, const char *unit);

/* a-b.slice is /a.slice/a-b.slice, and -.slice is empty. Null if that is not a slice's name. */
const char *systemd_slice_path(struct oci_arena *arena, const char *slice);

/* The properties behind the files that systemd rewrites on a reload, with room for spare more. */
int systemd_properties_convert(const struct cgroup_limits *limits, const struct cgroup_devices *devices,
			       size_t spare, struct systemd_properties *properties, struct error *err);

/* Appends the org.systemd.property.* annotations. */
int systemd_properties_annotate(struct oci_arena *arena, const struct oci_map *annotations,
				struct systemd_properties *properties, struct error *err);

/* Sets type and value from GVariant text: a boolean, an integer, a string or an array of strings. */
bool systemd_variant_parse(struct oci_arena *arena, const char *text, struct systemd_property *property);
