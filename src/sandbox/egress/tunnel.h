/* HTTP's CONNECT, which the relay takes from the sandbox, and sends to an upstream proxy. Pure. */
#pragma once

#include "sandbox/network/plan.h"
#include "sandbox/network/refusals.h"

enum { TUNNEL_LARGEST_HEAD = 16 << 10 };

/* The length of a request's or an answer's head, up to its empty line; or 0 if that has not arrived. */
size_t tunnel_head_length(const char *bytes, size_t length);

/* Returns 0 for a request that names a host and a port, and otherwise the status with which to refuse it. */
unsigned tunnel_read_request(const char *head, size_t length, struct destination *destination);

/* The status of an answer, or 0 if it is not HTTP. */
unsigned tunnel_read_status(const char *head, size_t length);

/* These write into text, which has room for TUNNEL_LARGEST_HEAD, and return the length. */
size_t tunnel_write_request(char *text, const struct destination *destination,
			    const struct upstream_proxy *proxy);
size_t tunnel_write_refusal(char *text, const struct refusal *refusal);
size_t tunnel_write_failure(char *text, unsigned status, const char *reason, const char *explanation);

#define TUNNEL_ESTABLISHED "HTTP/1.1 200 Connection established\r\n\r\n"
