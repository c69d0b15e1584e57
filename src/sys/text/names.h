/* Tables from the specification's names to numbers. The planner and `features` read the same ones. */
#pragma once

#include <stdint.h>

#include "libocispec/arena.h"
#include "libocispec/types.h"
#include "sys/error.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* A table ends with a null name. */
struct name {
	const char *name;
	uint64_t value;
};

/* Null if text is null or not in the table. */
const struct name *names_find(const struct name *table, const char *text);

/* The first name for value, or null. */
const char *names_text(const struct name *table, uint64_t value);

struct oci_strings names_list(struct oci_arena *arena, const struct name *table);

/* As names_find, but fails with 'FIELD: unknown value "TEXT"' and suggests the table's names. */
const struct name *names_convert(const struct name *table, const char *text, struct error *err,
				 const char *field, ...) __attribute__((format(printf, 4, 5)));
