/*
 * Reads what a client sends on a connection that it has dialled by name, and stops it from showing another.
 * One server may stand for many names, so the address alone does not say whom a client is talking to. Pure.
 */
#pragma once

#include "sandbox/egress/http.h"
#include "sandbox/egress/tls.h"

/* Set shown.dialled, and zero the rest. */
struct inspector {
	struct shown shown;
	enum reading as_tls, as_http; /* what each reader has made of the stream */
	struct tls_reader tls;
	struct http_reader http;
};

/* Call it with every piece that the client sends, before that is passed on. Stop after a refusal. */
enum reading inspector_read(struct inspector *inspector, const char *bytes, size_t length);

/* Call it when the client has sent its last byte. After a refusal, the server has to see a reset instead. */
enum reading inspector_read_end(struct inspector *inspector);

/* Lets all later bytes pass unread. */
void inspector_close(struct inspector *inspector);
