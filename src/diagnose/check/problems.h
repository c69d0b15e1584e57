/* The problems that `check --bundle` has found in a config, where create would stop at the first. */
#pragma once

#include "libocispec/list.h"
#include "sys/error.h"
#include "sys/log.h"

/* Problems beyond this many are dropped. This also bounds the rounds of planning in pruning.c. */
enum { PROBLEMS_LIMIT = 200 };

struct problems {
	struct oci_arena *arena;
	struct OCI_LIST(struct error) list;
	struct OCI_LIST(struct log_entry) warnings; /* those that are in list, as they were logged */
};

/* Drops err if it calls a value missing that the reader has refused. */
void problems_add(struct problems *problems, const struct error *err);

/* For a step that may find one fault twice. Drops err if a problem has the same code, errno and path. */
void problems_add_once(struct problems *problems, const struct error *err);

/* Adds entry as a problem if it is a warning, and was not logged before. */
void problems_add_warning(struct problems *problems, const struct log_entry *entry);

/* A log that adds each warning as a problem. */
struct log problems_log(struct problems *problems);

/* Whether there is a problem with this field, with a field inside it, or with one that holds it. */
bool problems_touch(const struct problems *problems, const char *field);

/* Returns what follows field in a JSON path, such as "[2].type", or null if the path is not within it. */
const char *problems_path_within(const char *path, const char *field);
