#include "sys/text/mount_table.h"

#include <string.h>

#include "sys/text/number.h"

/* White space and backslashes come as \ooo. */
static const char *unescape(struct oci_arena *arena, const char *text)
{
	char *plain = oci_alloc(arena, strlen(text) + 1, 1);
	for (char *out = plain; *text; out++) {
		bool escaped = *text == '\\' && strspn(text + 1, "01234567") >= 3;
		*out = (char)(escaped ? (text[1] - '0') * 64 + (text[2] - '0') * 8 + (text[3] - '0') : *text);
		text += escaped ? 4 : 1;
	}
	return plain;
}

/* dash is where " - " parts the line, before the type. */
static bool parse_row(struct oci_arena *arena, char *line, char *dash, struct mount_row *row)
{
	enum { ID, PARENT, DEVICE, ROOT, POINT, FIELDS };
	const char *fields[FIELDS];
	char *rest = dash + strlen(" - ");
	const char *last = strrchr(rest, ' ');
	*dash = '\0';
	for (size_t i = 0; i < FIELDS; i++)
		fields[i] = strsep(&line, " ");
	if (!last || !fields[POINT])
		return false;
	*row = (struct mount_row){
		.device = fields[DEVICE],
		.root = unescape(arena, fields[ROOT]),
		.point = unescape(arena, fields[POINT]),
		.type = strsep(&rest, " "),
		.options = last + 1,
	};
	return number_parse(fields[ID], UINT64_MAX, &row->id);
}

struct mount_table mount_table_parse(struct oci_arena *arena, const char *text, const char *type)
{
	size_t lines = 1;
	for (const char *next = text; (next = strchr(next, '\n')); next++)
		lines++;
	struct mount_table table = { oci_new(arena, struct mount_row, lines), 0 };
	const char *marker = oci_format(arena, " - %s", type);
	for (char *rest = oci_copy(arena, text, strlen(text)); rest;) {
		char *line = strsep(&rest, "\n");
		char *dash = strstr(line, marker);
		table.count += dash && parse_row(arena, line, dash, &table.items[table.count]);
	}
	return table;
}
