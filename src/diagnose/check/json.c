/* `cleat check --json`. Programs rely on these keys, so none may be renamed or removed. */
#include "diagnose/check/check.h"

#include "sys/text/error_json.h"
#include "sys/text/json_member.h"

const char *check_status_name(enum finding_status status)
{
	static const char *const names[] = {
		[FINDING_OK] = "ok",
		[FINDING_MISSING] = "missing",
		[FINDING_UNKNOWN] = "unknown",
	};
	return names[status];
}

static void write_code(struct oci_writer *out, const struct finding *finding)
{
	member_text(out, "code", finding->status == FINDING_MISSING ? error_code_name(finding->code) : NULL);
}

static void write_findings(struct oci_writer *out, const char *key, const struct findings *findings)
{
	member_array(out, key, true);
	for_each(finding, *findings) {
		oci_write_begin_object(out);
		member_text(out, "name", finding->name);
		member_text(out, "status", check_status_name(finding->status));
		member_text(out, "reason", finding->reason);
		member_text(out, "remedy", finding->remedy);
		write_code(out, finding);
		oci_write_end_object(out);
	}
	oci_write_end_array(out);
}

static void write_problems(struct oci_writer *out, const char *key, bool is_asked,
			   const struct problems *problems)
{
	if (!member_array(out, key, is_asked))
		return;
	for_each(problem, problems->list) {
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
	member_bool(&out, "supported", check->verdict.status == FINDING_OK);
	member_text(&out, "reason", check->verdict.reason);
	member_text(&out, "remedy", check->verdict.remedy);
	write_findings(&out, "backends", &check->backends);
	write_findings(&out, "capabilities", &check->capabilities);
	write_problems(&out, "problems", check->has_bundle, &check->problems);
	write_code(&out, &check->verdict);
	write_problems(&out, "policyProblems", check->has_policy, &check->policy_problems);
	oci_write_end_object(&out);
	return oci_writer_text(&out).bytes;
}
