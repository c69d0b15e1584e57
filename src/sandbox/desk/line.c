#include "sandbox/desk/line.h"

#include <string.h>

#include "protocol/desk.h"
#include "sys/text/escape.h"
#include "sys/text/names.h"

static const char *find_kind(const char *text)
{
	static const char *const kinds[] = { DESK_REQUEST_KINDS };
	for (size_t i = 0; i < COUNT(kinds); i++)
		if (strcmp(text, kinds[i]) == 0)
			return kinds[i];
	return NULL;
}

struct desk_line desk_line_parse(struct oci_arena *arena, const char *bytes, size_t length)
{
	char *rest = oci_copy(arena, bytes, length);
	if (strlen(rest) != length)
		return (struct desk_line){ "the line has a null byte" };
	if (strcmp(rest, DESK_STATUS) == 0)
		return (struct desk_line){ 0 };

	const char *verb = strsep(&rest, "\t");
	const char *kind = strsep(&rest, "\t");
	const char *target = strsep(&rest, "\t");
	if (strcmp(verb, DESK_REQUEST) != 0 || !rest)
		return (struct desk_line){ "the line is neither \"status\" nor a request" };
	kind = find_kind(kind);
	if (!kind)
		return (struct desk_line){ "there is no such kind of request" };
	if (!*target || strlen(target) > DESK_TARGET_LONGEST)
		return (struct desk_line){ "the target is empty or too long" };
	if (strlen(rest) > DESK_REASON_LONGEST)
		return (struct desk_line){ "the reason is too long" };
	return (struct desk_line){ .request = { kind, text_escape(arena, target),
						text_escape(arena, rest) } };
}
