/* Standard output. Commands need not check each write, because output_flush notices any that failed. */
#pragma once

#include "libocispec/document.h"
#include "sys/error.h"
#include "sys/text/names.h"

enum output_format { OUTPUT_TABLE, OUTPUT_JSON };
extern const struct name output_formats[];

/* choice is a row of output_formats, or null for the default. */
bool output_is_json(const struct name *choice);

/* cells holds the rows one after another. They are escaped and aligned. */
void output_table(struct oci_arena *arena, struct oci_strings cells, size_t columns);

int output_flush(struct error *err);
