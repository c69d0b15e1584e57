#include "doctor/exam_json.h"

#include "sys/text/json_member.h"
#include "sys/text/names.h"

/* Writes the key, and "unknown" unless the value is known. Returns whether the caller has to write it. */
static bool begin_known(struct oci_writer *out, const char *key, bool is_known)
{
	oci_write_key(out, key);
	if (!is_known)
		oci_write_string(out, "unknown");
	return is_known;
}

static void write_measure(struct oci_writer *out, const char *key, struct oci_u64 measure)
{
	if (begin_known(out, key, measure.set))
		oci_write_u64(out, measure.value);
}

static void write_names(struct oci_writer *out, const char *key, bool is_known,
			const struct oci_strings *names)
{
	if (is_known)
		member_strings(out, key, names);
	else
		begin_known(out, key, false);
}

static void write_scope(struct oci_writer *out, const char *key, const struct status_limits *limits)
{
	if (!begin_known(out, key, limits->set))
		return;
	oci_write_begin_object(out);
	for (size_t i = 0; i < STATUS_LIMIT_COUNT; i++) {
		const struct status_limit *limit = &limits->of[i];
		if (!member_object(out, status_limits_schema.fields[i].key, limit->set))
			continue;
		oci_write_key(out, "limit");
		oci_write_double(out, limit->limit);
		if (begin_known(out, "left", limit->left.set))
			oci_write_double(out, limit->left.value);
		oci_write_end_object(out);
	}
	oci_write_end_object(out);
}

static void write_limits(struct oci_writer *out, const struct exam *exam)
{
	const struct status *status = &exam->status;
	member_object(out, "limits", true);
	write_scope(out, "sandbox", &status->limits.sandbox);
	if (status->kept || status->why_unknown)
		write_scope(out, "command", &status->limits.command);
	else
		member_object(out, "command", false);
	member_object(out, "process", true);
	for (const struct exam_rlimit *limit = exam->rlimits; limit < exam->rlimits + COUNT(exam->rlimits);
	     limit++)
		if (limit->is_known)
			member_number(out, limit->key, limit->value.set, limit->value.value);
		else
			begin_known(out, limit->key, false);
	write_measure(out, "processors", exam->processors);
	oci_write_end_object(out);
	oci_write_end_object(out);
}

static void write_spaces(struct oci_writer *out, const struct exam *exam)
{
	member_object(out, "space", true);
	for (const struct exam_space *space = exam->spaces; space < exam->spaces + COUNT(exam->spaces);
	     space++) {
		member_object(out, space->path, true);
		write_measure(out, "sizeBytes", space->size);
		write_measure(out, "freeBytes", space->free);
		oci_write_end_object(out);
	}
	oci_write_end_object(out);
}

static void write_shares(struct oci_writer *out, const struct status *status)
{
	if (!begin_known(out, "shares", !status->why_unknown))
		return;
	oci_write_begin_array(out);
	for_each(share, status->shares)
		oci_write_document(out, &status_share_schema, share);
	oci_write_end_array(out);
}

static void write_requests(struct oci_writer *out, const struct status *status)
{
	if (!begin_known(out, "requests", !status->why_unknown))
		return;
	oci_write_begin_array(out);
	for_each(request, status->requests)
		oci_write_document(out, &status_request_schema, request);
	oci_write_end_array(out);
}

static void write_description(struct oci_writer *out, const struct exam *exam)
{
	const struct status *status = &exam->status;
	bool is_known = !status->why_unknown;
	member_text(out, "backend", is_known ? status->backend : "unknown");
	member_text(out, "isolation", is_known ? status->isolation : "unknown");
	if (begin_known(out, "kept", is_known))
		oci_write_bool(out, status->kept);
	write_limits(out, exam);
	write_spaces(out, exam);
	write_shares(out, status);
	write_names(out, "hidden", is_known, &status->hidden);
	write_names(out, "devices", is_known, &status->devices);
	if (begin_known(out, "network", is_known))
		oci_write_document(out, &status_network_schema, &status->network);
	write_names(out, "permits", is_known, &status->permits);
	member_strings(out, "variables", &exam->variables);
	write_requests(out, status);
	member_text(out, "warning", status->why_unknown);
}

void exam_json_finding(struct oci_writer *out, const struct finding *finding)
{
	oci_write_begin_object(out);
	member_text(out, "target", finding->target);
	member_text(out, "status", verdict_name(finding->verdict));
	member_text(out, "detail", finding->detail);
	member_text(out, "remedy", finding->remedy);
	member_bool(out, "expected", finding->is_expected);
	if (finding->kind == FINDING_PATH)
		member_bool(out, "writable", finding->is_writable);
	oci_write_end_object(out);
}

void exam_json(struct oci_writer *out, const struct exam *exam)
{
	oci_write_begin_object(out);
	member_bool(out, "ok", findings_are_ok(exam->findings));
	for (enum finding_kind kind = 0; kind < FINDING_KIND_COUNT; kind++) {
		member_array(out, finding_names[kind].list, true);
		for_each(finding, exam->findings)
			if (finding->kind == kind)
				exam_json_finding(out, finding);
		oci_write_end_array(out);
	}
	write_description(out, exam);
	oci_write_end_object(out);
}

void exam_json_status(struct oci_writer *out, const struct exam *exam)
{
	oci_write_begin_object(out);
	write_description(out, exam);
	oci_write_end_object(out);
}

void exam_json_requests(struct oci_writer *out, const struct exam *exam)
{
	oci_write_begin_object(out);
	write_requests(out, &exam->status);
	oci_write_end_object(out);
}
