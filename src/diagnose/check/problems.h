/* The problems that `check --bundle` has found in a config. It collects all, where create stops at the first.
 */
#pragma once

#include "libocispec/list.h"
#include "sys/error.h"
#include "sys/log.h"

/* Problems beyond this many are dropped, which also bounds the time that a hostile config can take. */
enum { PROBLEMS_LIMIT = 200 };

struct problems {
	struct oci_arena *arena;
	struct OCI_LIST(struct error) list;
};

void problems_add(struct problems *problems, const struct error *err);

/* For a step that may find one fault twice. Drops err if a known problem has the same code, errno and path.
 */
void problems_add_once(struct problems *problems, const struct error *err);

/* A log that adds each warning as a problem. */
struct log problems_log(struct problems *problems);

/* Whether there is a problem with this field, with a field inside it, or with one that holds it. */
bool problems_touch(const struct problems *problems, const char *field);

/* If the JSON path is field or lies inside it, returns the rest of the path, such as "[2].type". Else null.
 */
const char *problems_path_within(const char *path, const char *field);
