/*
 * What a sandbox's commands have asked for through the doctor. The keeper adds to a file in the sandbox's
 * state folder, and `cleat events`, which may be of another release, follows it.
 *
 * The first line is the format's version, 1. Each further one is KIND TAB TARGET TAB REASON, in plain text.
 */
#pragma once

#include "container/state/store.h"

struct logged_request {
	const char *kind, *target, *reason;
};
struct logged_requests OCI_LIST(struct logged_request);

/* Call it before the record is saved, so that whoever finds the container finds this too. */
int request_log_make(const struct container *container, struct error *err);

/* folder is the container's. It returns -1 with errno set. */
int request_log_add(struct oci_arena *arena, int folder, const struct logged_request *request);

struct request_reader {
	int file;    /* -1 if the container has no log */
	int changes; /* turns readable when there may be more to read */
	size_t read; /* the bytes that have been dealt with */
};
#define REQUEST_READER_NONE ((struct request_reader){ -1, -1 })
void request_reader_close(struct request_reader *reader);
#define scoped_request_reader __attribute__((cleanup(request_reader_close))) struct request_reader

int request_reader_open(const struct container *container, struct request_reader *reader, struct error *err);

/* Gives the requests that no earlier call has given. It works on after the container has been deleted. */
int request_reader_next(struct oci_arena *arena, struct request_reader *reader,
			struct logged_requests *requests, struct error *err);
