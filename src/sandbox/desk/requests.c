#include "sandbox/desk/requests.h"

#include <string.h>

#include "libocispec/list.h"
#include "sys/text/json_member.h"

/* A report has to fit in one packet of the keeper's protocol, along with all that was denied. */
enum { MOST_BYTES_IN_REPORT = 7 * 1024 };

struct counted_request *requests_find(const struct requests *requests, const struct logged_request *request)
{
	for_each(known, requests->list)
		if (strcmp(known->request.kind, request->kind) == 0 &&
		    strcmp(known->request.target, request->target) == 0)
			return &requests->list.items[index_of(known, requests->list)];
	return NULL;
}

void requests_add(struct oci_arena *arena, struct requests *requests, const struct logged_request *request)
{
	struct counted_request *known = requests_find(requests, request);
	if (known) {
		known->count++;
		return;
	}
	struct logged_request copy = { request->kind,
				       oci_copy(arena, request->target, strlen(request->target)),
				       oci_copy(arena, request->reason, strlen(request->reason)) };
	list_add(arena, &requests->list, { copy, 1 });
}

static void write_request(struct oci_writer *out, const struct counted_request *counted)
{
	oci_write_begin_object(out);
	member_text(out, "kind", counted->request.kind);
	member_text(out, "target", counted->request.target);
	oci_write_key(out, "reason");
	oci_write_string(out, counted->request.reason);
	member_number(out, "count", true, counted->count);
	oci_write_end_object(out);
}

void requests_write_all(struct oci_writer *out, const struct requests *requests)
{
	member_array(out, "requests", true);
	for_each(counted, requests->list)
		write_request(out, counted);
	oci_write_end_array(out);
}

static size_t measure(const struct counted_request *counted)
{
	scoped_arena arena = { 0 };
	struct oci_writer out = { .arena = &arena, .style = OCI_COMPACT };
	write_request(&out, counted);
	return oci_writer_text(&out).length + strlen(",");
}

static void write_what_fits(struct oci_writer *out, const struct requests *requests)
{
	struct counted_request others = { { "unlisted", "(others)", "" }, requests->unlisted };
	size_t bytes = 0;
	for_each(counted, requests->list) {
		bytes += measure(counted);
		if (bytes <= MOST_BYTES_IN_REPORT)
			write_request(out, counted);
		else
			others.count += counted->count;
	}
	if (others.count)
		write_request(out, &others);
}

void requests_write_bounded(struct oci_writer *out, const struct requests *requests)
{
	member_array(out, "requests", true);
	if (requests)
		write_what_fits(out, requests);
	oci_write_end_array(out);
}
