/* Collecting every problem of a config, where create stops at the first. */
#pragma once

#include "container/bundle.h"
#include "diagnose/check/check.h"

enum { MAX_PROBLEMS = 200 };

struct collector {
	struct oci_arena *arena;
	struct problems *problems;
};

/* Both take a collector. A repeat is dropped. */
void problems_add(void *collector, const struct error *err);
void problems_add_warning(void *collector, const struct log_entry *entry);

/* Whether there is a problem with this field, within it or around it. */
bool problems_touch(const struct collector *collector, const char *path);

/* Parses as far as can be. False if nothing can be planned: every section depends on the namespaces. */
bool problems_parse(struct collector *collector, const char *name, struct bundle *bundle);

/* Plans again and again, each time without the parts found wrong. True if the rest has a plan. */
bool problems_plan(struct collector *collector, struct plan_request request, struct plan *plan);
