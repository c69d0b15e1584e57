#include "sys/text/error_json.h"

#include "sys/text/json_member.h"

void error_json_members(struct oci_writer *out, const struct error *err, const char *operation)
{
	member_text(out, "kind", error_kind_name(err));
	member_text(out, "operation", operation);
	member_number(out, "errno", err->number, (uint64_t)err->number);
	member_text(out, "path", err->path);
	member_text(out, "remedy", err->remedy);
	member_text(out, "code", error_code_name(err->code));
}
