#include "cli/output/output.h"

#include <stdio.h>

#include "sys/text/escape.h"

enum { COLUMN_GAP = 3 };

const struct name output_formats[] = { { "table", OUTPUT_TABLE }, { "json", OUTPUT_JSON }, { 0 } };

bool output_is_json(const struct name *choice)
{
	return choice && choice->value == OUTPUT_JSON;
}

void output_table(struct oci_arena *arena, struct oci_strings cells, size_t columns)
{
	const char **escaped = oci_new(arena, const char *, cells.count);
	size_t *widths = oci_new(arena, size_t, columns);
	for (size_t i = 0; i < cells.count; i++) {
		escaped[i] = text_escape(arena, cells.items[i] ? cells.items[i] : "");
		size_t length = text_length(escaped[i]);
		if (length > widths[i % columns])
			widths[i % columns] = length;
	}
	for (size_t i = 0; i < cells.count; i++) {
		size_t column = i % columns;
		if (column == columns - 1)
			puts(escaped[i]);
		else
			printf("%s%*s", escaped[i],
			       (int)(widths[column] - text_length(escaped[i]) + COLUMN_GAP), "");
	}
}

int output_flush(struct error *err)
{
	if (fflush(stdout) != 0 || ferror(stdout))
		return fail_errno(err, ERROR_SYSTEM, "cannot write to standard output");
	return 0;
}
