/* Enforces a table of device verdicts on cgroup v1. */
#pragma once

#include "cgroup/devices/devices.h"

/* v1 keeps a default and a list of exceptions to it. It has no exceptions to those exceptions. */
struct cgroup_exception {
	char type; /* 'b' or 'c' */
	uint32_t major, minor;
	unsigned access;
};
struct cgroup_device_list {
	bool allow_by_default;
	struct OCI_LIST(struct cgroup_exception) exceptions;
};

/* Pure. Converts the table into a list, and fails if no list gives the same verdicts. */
int cgroup_devices_v1_list(struct oci_arena *arena, const struct cgroup_devices *table,
			   struct cgroup_device_list *list, struct error *err);
/* Pure. Parses devices.list, which does not show the exceptions to "allow by default". */
struct cgroup_device_list cgroup_devices_v1_parse(struct oci_arena *arena, const char *text);

/* Sets the rules of a cgroup in which nothing runs. */
int cgroup_devices_v1_set(struct oci_arena *arena, const char *folder, const struct cgroup_devices *table,
			  struct error *err);
/* Replaces the rules of a live container. Its processes never lose what both the old and the new allow. */
int cgroup_devices_v1_change(struct oci_arena *arena, const struct cgroup_record *record,
			     const struct cgroup_devices *table, struct error *err);
