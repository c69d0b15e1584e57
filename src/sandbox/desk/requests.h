/* What has been asked for through the doctor, in a sandbox's life or during one command. */
#pragma once

#include "container/state/request_log.h"
#include "libocispec/writer.h"

struct counted_request {
	struct logged_request request;
	uint64_t count;
};

struct requests {
	struct OCI_LIST(struct counted_request) list;
	uint64_t unlisted; /* those that came after the sandbox had made too many */
};

/* The one with the same kind and target, or null. */
struct counted_request *requests_find(const struct requests *requests, const struct logged_request *request);

/* Counts it. If it is new, its text is copied. */
void requests_add(struct oci_arena *arena, struct requests *requests, const struct logged_request *request);

/* Writes the member "requests" in full. */
void requests_write_all(struct oci_writer *out, const struct requests *requests);

/* The same for a report, in which a last entry counts those that do not fit. requests may be null. */
void requests_write_bounded(struct oci_writer *out, const struct requests *requests);
