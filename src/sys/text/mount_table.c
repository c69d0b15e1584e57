#include "sys/text/mount_table.h"

#include <string.h>

#include "libocispec/list.h"
#include "sys/text/number.h"

/* The kernel writes white space and backslashes in a path as a backslash and three octal digits. */
static const char *unescape(struct oci_arena *arena, const char *text)
{
	char *plain = oci_alloc(arena, strlen(text) + 1, 1);
	for (char *out = plain; *text; out++) {
		if (*text == '\\' && strspn(text + 1, "01234567") >= 3) {
			*out = (char)((text[1] - '0') * 64 + (text[2] - '0') * 8 + (text[3] - '0'));
			text += 4;
		} else {
			*out = *text++;
		}
	}
	return plain;
}

/*
 * A line is "ID PARENT DEVICE ROOT POINT ... - TYPE SOURCE OPTIONS". dash points at its " - ". The line is
 * cut up in place.
 */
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

struct mount_table mount_table_parse(struct oci_arena *arena, const char *text, const char *type_prefix)
{
	struct mount_table table = { 0 };
	const char *marker = oci_format(arena, " - %s", type_prefix);
	char *rest = oci_copy(arena, text, strlen(text));
	while (rest) {
		char *line = strsep(&rest, "\n");
		char *dash = strstr(line, marker);
		struct mount_row row;
		if (dash && parse_row(arena, line, dash, &row))
			list_add(arena, &table, row);
	}
	return table;
}
