/* The line that a program in a sandbox sends to the keeper's desk. */
#include "libocispec/unicode.h"
#include "protocol/desk.h"
#include "sandbox/desk/line.h"
#include "sandbox/desk/requests.h"
#include "tests/fuzz/fuzz.h"

/* A tab or a newline would forge a field or a line of the log. */
static void check_plain(const char *text)
{
	assert(oci_unicode_valid(text, strlen(text)));
	for (; *text; text++)
		assert((unsigned char)*text >= ' ' && *text != 0x7f);
}

static void fuzz(struct oci_arena *arena, struct oci_text input)
{
	struct desk_line line = desk_line_parse(arena, input.bytes, input.length);
	if (!line.request.kind) {
		assert(line.fault ||
		       (input.length == strlen(DESK_STATUS) && strcmp(input.bytes, DESK_STATUS) == 0));
		return;
	}
	assert(!line.fault && *line.request.target && input.length < DESK_LINE_LONGEST);
	check_plain(line.request.target);
	check_plain(line.request.reason);

	/* Any one request fits in a report. */
	struct requests requests = { 0 };
	struct oci_writer out = { .arena = arena, .style = OCI_COMPACT };
	requests_add(arena, &requests, &line.request);
	oci_write_begin_object(&out);
	requests_write_bounded(&out, &requests);
	assert(strstr(oci_writer_text(&out).bytes, "\"kind\":\"unlisted\"") == NULL);
}
