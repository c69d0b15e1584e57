#include "diagnose/check/check.h"

#include "sys/text/error_json.h"
#include "sys/text/json_member.h"

static void write_findings(struct oci_writer *out, const char *key, const struct findings *findings)
{
	member_array(out, key, true);
	for_each(finding, *findings) {
		oci_write_begin_object(out);
		member_text(out, "name", finding->name);
		member_text(out, "status", finding->status);
		member_text(out, "reason", finding->reason);
		member_text(out, "remedy", finding->remedy);
		oci_write_end_object(out);
	}
	oci_write_end_array(out);
}

static void write_problems(struct oci_writer *out, const struct problems *problems)
{
	if (!member_array(out, "problems", problems->items))
		return;
	for_each(problem, *problems) {
		oci_write_begin_object(out);
		member_text(out, "message", problem->message);
		error_json_members(out, problem, "check");
		oci_write_end_object(out);
	}
	oci_write_end_array(out);
}

const char *check_json(struct oci_arena *arena, const struct check *check)
{
	struct oci_writer out = { .arena = arena, .style = OCI_INDENTED };
	oci_write_begin_object(&out);
	member_bool(&out, "supported", check->supported);
	member_text(&out, "reason", check->reason);
	member_text(&out, "remedy", check->remedy);
	write_findings(&out, "backends", &check->backends);
	write_findings(&out, "capabilities", &check->capabilities);
	write_problems(&out, &check->problems);
	oci_write_end_object(&out);
	return oci_writer_text(&out).bytes;
}
