/* The properties of a systemd unit, made from a container's limits and annotations. Pure. */
#pragma once

#include "cgroup/settings/limits.h"

struct systemd_property {
	const char *name;
	const char *type; /* a D-Bus signature, which says which member holds the value */
	uint64_t number;  /* for booleans and integers of any width and sign */
	const char *text;
	struct oci_strings texts; /* for "as"; for "a(ss)", the pairs one after the other */
	struct oci_text bytes;
	/*
	 * An older systemd refuses this property. It is then left out, which is harmless because that systemd
	 * does not rewrite the property's file either.
	 */
	bool recent;
	bool only_at_start; /* a running unit refuses it */
};
struct systemd_properties OCI_LIST(struct systemd_property);

/*
 * On a reload, systemd rewrites some control files from the unit's properties. This sets *properties to those
 * that make it write the container's limits there.
 */
int systemd_properties_convert(const struct cgroup_limits *limits, const struct cgroup_devices *devices,
			       struct systemd_properties *properties, struct error *err);

/* Appends the org.systemd.property.* annotations. */
int systemd_properties_annotate(struct oci_arena *arena, const struct oci_map *annotations,
				struct systemd_properties *properties, struct error *err);

/* Sets type and value from GVariant text: a boolean, an integer, a string or an array of strings. */
bool systemd_variant_parse(struct oci_arena *arena, const char *text, struct systemd_property *property);
