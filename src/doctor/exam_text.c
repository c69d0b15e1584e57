#include "doctor/exam_text.h"

#include <inttypes.h>
#include <stdio.h>

#include "sys/text/escape.h"
#include "sys/text/names.h"

enum { LABEL_WIDTH = 12, LINE_WIDTH = 100 };

static void print_row(struct oci_arena *arena, const char *label, const char *text)
{
	printf("%-*s%s\n", LABEL_WIDTH, label, text_escape(arena, text));
}

/* The items are separated by commas, and a long list goes on in further lines. */
static void print_list(struct oci_arena *arena, const char *label, struct oci_strings items)
{
	size_t column = LABEL_WIDTH;
	printf("%-*s%s", LABEL_WIDTH, label, items.count ? "" : "none");
	for_each(item, items) {
		const char *text = text_escape(arena, *item);
		size_t width = text_length(text) + sizeof(", ") - 1;
		if (item != items.items && column + width > LINE_WIDTH) {
			printf(",\n%*s", LABEL_WIDTH, "");
			column = LABEL_WIDTH;
		} else if (item != items.items) {
			printf(", ");
		}
		printf("%s", text);
		column += width;
	}
	printf("\n");
}

static const char *format_amount(struct oci_arena *arena, double amount, enum exam_unit unit)
{
	static const char *const sizes[] = { "bytes", "KiB", "MiB", "GiB", "TiB" };
	size_t size = 0;
	for (; unit == EXAM_BYTES && amount >= 1024 && size + 1 < COUNT(sizes); size++)
		amount /= 1024;
	const char *number =
		oci_format(arena, unit == EXAM_COUNT || amount >= 1000 ? "%.0f" : "%.3g", amount);
	if (unit == EXAM_COUNT)
		return number;
	return oci_format(arena, "%s %s", number, unit == EXAM_BYTES ? sizes[size] : "s");
}

static void print_limits(struct oci_arena *arena, const char *label, const struct status_limits *limits)
{
	static const struct {
		const char *label;
		enum exam_unit unit;
	} kinds[STATUS_LIMIT_COUNT] = {
		[STATUS_TIMEOUT] = { "time", EXAM_SECONDS },
		[STATUS_CPU_TIME] = { "CPU time", EXAM_SECONDS },
		[STATUS_MEMORY] = { "memory", EXAM_BYTES },
		[STATUS_PIDS] = { "processes and threads", EXAM_COUNT },
		[STATUS_OUTPUT] = { "output", EXAM_BYTES },
	};
	struct oci_strings items = { 0 };
	if (!limits->set)
		list_add(arena, &items, "unknown");
	for (size_t i = 0; i < STATUS_LIMIT_COUNT; i++) {
		const struct status_limit *limit = &limits->of[i];
		const char *left =
			limit->left.set ? format_amount(arena, limit->left.value, kinds[i].unit) : "unknown";
		if (limit->set)
			list_add(arena, &items,
				 oci_format(arena, "%s %s (%s left)", kinds[i].label,
					    format_amount(arena, limit->limit, kinds[i].unit), left));
	}
	print_list(arena, label, items);
}

static const char *format_measure(struct oci_arena *arena, struct oci_u64 measure, enum exam_unit unit,
				  const char *otherwise)
{
	return measure.set ? format_amount(arena, (double)measure.value, unit) : otherwise;
}

static void print_measures(struct oci_arena *arena, const struct exam *exam)
{
	struct oci_strings items = { 0 };
	for (const struct exam_rlimit *limit = exam->rlimits; limit < exam->rlimits + COUNT(exam->rlimits);
	     limit++)
		list_add(arena, &items,
			 oci_format(arena, "%s %s", limit->label,
				    limit->is_known
					    ? format_measure(arena, limit->value, limit->unit, "unlimited")
					    : "unknown"));
	list_add(arena, &items,
		 oci_format(arena, "processors %s",
			    format_measure(arena, exam->processors, EXAM_COUNT, "unknown")));
	print_list(arena, "Process", items);
	for (const struct exam_space *space = exam->spaces; space < exam->spaces + COUNT(exam->spaces);
	     space++)
		print_row(arena, space->path,
			  oci_format(arena, "%s (%s free)",
				     format_measure(arena, space->size, EXAM_BYTES, "unknown"),
				     format_measure(arena, space->free, EXAM_BYTES, "unknown")));
}

static void print_shares(struct oci_arena *arena, const char *label, const struct status *status,
			 bool writable)
{
	struct oci_strings paths = { 0 };
	for_each(share, status->shares)
		if (share->writable == writable)
			list_add(arena, &paths, share->path);
	print_list(arena, label, paths);
}

static void print_network(struct oci_arena *arena, const struct status_network *network)
{
	struct oci_strings ports = { 0 };
	for_each(port, network->published)
		list_add(arena, &ports, oci_format(arena, "%" PRIu32, *port));
	print_row(arena, "Network",
		  oci_format(arena, "%s%s", network->mode,
			     network->upstream_proxy ? ", through an upstream proxy" : ""));
	if (network->allow.count)
		print_list(arena, "Allowed", network->allow);
	if (ports.count)
		print_list(arena, "Published", ports);
}

static void print_walls(struct oci_arena *arena, const struct status *status)
{
	print_shares(arena, "Writable", status, true);
	print_shares(arena, "Read-only", status, false);
	if (status->hidden.count)
		print_list(arena, "Hidden", status->hidden);
	if (status->devices.count)
		print_list(arena, "Devices", status->devices);
	print_network(arena, &status->network);
	print_list(arena, "Permits", status->permits);
}

void exam_print_description(struct oci_arena *arena, const struct exam *exam)
{
	static const char *const walls[] = { "Writable", "Read-only", "Network", "Permits" };
	const struct status *status = &exam->status;
	print_row(arena, "Sandbox",
		  status->why_unknown ? oci_format(arena, "unknown: %s", status->why_unknown)
				      : oci_format(arena, "%s, backend %s, isolation %s",
						   status->kept ? "kept" : "one-off", status->backend,
						   status->isolation));
	print_limits(arena, "Limits", &status->limits.sandbox);
	if (status->kept)
		print_limits(arena, "Command", &status->limits.command);
	print_measures(arena, exam);
	if (status->why_unknown)
		for (size_t i = 0; i < COUNT(walls); i++)
			print_row(arena, walls[i], "unknown");
	else
		print_walls(arena, status);
	print_list(arena, "Variables", exam->variables);
	for_each(request, status->requests)
		print_row(arena, "Requested", oci_format(arena, "%s %s", request->kind, request->target));
}

void exam_print_findings(struct oci_arena *arena, const struct exam *exam)
{
	for_each(finding, exam->findings) {
		print_row(arena, verdict_name(finding->verdict),
			  oci_format(arena, "%s %s%s: %s", finding_names[finding->kind].one, finding->target,
				     finding->is_expected ? " (expected)" : "", finding->detail));
		if (finding->remedy)
			print_row(arena, "", finding->remedy);
	}
}
