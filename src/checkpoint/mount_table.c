#include "checkpoint/mount_table.h"

#include <string.h>

#include "cgroup/text.h"
#include "sys/number.h"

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

struct mount_table mount_table_parse(struct oci_arena *arena, const char *text)
{
	enum { ID = 0, DEVICE = 2, ROOT = 3, POINT = 4 };
	struct oci_strings lines = cgroup_text_split(arena, text, "\n");
	struct mount_table table = { oci_new(arena, struct mount_row, lines.count), 0 };
	for_each(line, lines) {
		struct oci_strings fields = cgroup_text_split(arena, *line, " ");
		const char *dash = strstr(*line, " - ");
		uint64_t id = 0;
		if (!dash || fields.count <= POINT || !number_parse(fields.items[ID], UINT64_MAX, &id))
			continue;
		const char *type = dash + strlen(" - ");
		table.items[table.count++] = (struct mount_row){
			.id = id,
			.device = fields.items[DEVICE],
			.point = unescape(arena, fields.items[POINT]),
			.deleted = strstr(fields.items[ROOT], "//deleted"),
			.type = oci_copy(arena, type, strcspn(type, " ")),
		};
	}
	return table;
}
