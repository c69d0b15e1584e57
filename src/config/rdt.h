/*
 * linux.intelRdt: cache and memory bandwidth classes, through the resctrl filesystem. Everything here runs in
 * the runtime. rdt_plan is pure.
 */
#pragma once

#include <sys/types.h>

#include "libocispec/config.h"
#include "libocispec/document.h"
#include "sys/error.h"

struct rdt_plan {
	bool enabled;
	const char *class;    /* a folder of resctrl; "/" for its root */
	bool named;           /* closID chose it, so others may share it */
	const char *schemata; /* lines to write, or empty */
	const char *monitor;  /* the monitoring group's name, or null */
};

/* Part of the container's stored state. */
struct rdt_record {
	bool set;
	const char *class, *monitor; /* folders; the second may be null */
	bool owns_class;
};
extern const struct oci_schema rdt_record_schema;

int rdt_plan(struct oci_arena *arena, const struct oci_intel_rdt *spec, const char *id, struct rdt_plan *plan,
	     struct error *err);

/* Where resctrl is mounted, or null. */
const char *rdt_find_mount(struct error *err);

/*
 * Fills the record with the folders that rdt_create will use, so that it can be stored first. Makes nothing.
 */
int rdt_claim(struct oci_arena *arena, const struct rdt_plan *plan, const char *mount,
	      struct rdt_record *record, struct error *err);

/* Makes the folders and writes the schemata. This and the next do nothing for an empty record. */
int rdt_create(struct oci_arena *arena, const struct rdt_plan *plan, const struct rdt_record *record,
	       struct error *err);
int rdt_add(struct oci_arena *arena, const struct rdt_record *record, pid_t pid, struct error *err);

/* For `update`: writes the schemata of spec to the class. */
int rdt_update(struct oci_arena *arena, const struct rdt_record *record, const struct oci_intel_rdt *spec,
	       struct error *err);

/* Removes the monitoring group, and the class if it is the container's own. It can be repeated. */
int rdt_remove(const struct rdt_record *record, struct error *err);
