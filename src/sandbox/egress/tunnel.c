#include "sandbox/egress/tunnel.h"

#include <stdio.h>
#include <string.h>

enum { BAD_REQUEST = 400, FORBIDDEN = 403, NOT_CONNECT = 405, BAD_GATEWAY = 502, UNAVAILABLE = 503 };

size_t tunnel_head_length(const char *bytes, size_t length)
{
	for (size_t i = 1; i < length; i++)
		if (bytes[i] == '\n' &&
		    (bytes[i - 1] == '\n' || (i > 1 && bytes[i - 1] == '\r' && bytes[i - 2] == '\n')))
			return i + 1;
	return 0;
}

static bool starts_with(const char *bytes, size_t length, const char *start)
{
	return length >= strlen(start) && memcmp(bytes, start, strlen(start)) == 0;
}

unsigned tunnel_read_request(const char *head, size_t length, struct destination *destination)
{
	static const char method[] = "CONNECT ";
	if (!starts_with(head, length, method))
		return NOT_CONNECT;
	const char *target = head + strlen(method);
	const char *end = memchr(target, ' ', length - strlen(method));
	bool is_read = end && starts_with(end, (size_t)(head + length - end), " HTTP/1.") &&
		       destination_parse(target, (size_t)(end - target), destination) &&
		       destination->endpoint.port;
	return is_read ? 0 : BAD_REQUEST;
}

unsigned tunnel_read_status(const char *head, size_t length)
{
	enum { START = sizeof("HTTP/1.1 ") - 1, DIGITS = 3 };
	uint16_t status = 0;
	bool is_read = length > START + DIGITS && starts_with(head, length, "HTTP/1.") &&
		       head[START - 1] == ' ' && port_parse(head + START, DIGITS, &status) &&
		       (unsigned char)head[START + DIGITS] <= ' ';
	return is_read ? status : 0;
}

size_t tunnel_write_request(char *text, const struct destination *destination,
			    const struct upstream_proxy *proxy)
{
	struct destination_text target = destination_format(destination);
	const char *credentials = proxy->credentials;
	return (size_t)snprintf(text, TUNNEL_LARGEST_HEAD, "CONNECT %s HTTP/1.1\r\nHost: %s\r\n%s%s%s\r\n",
				target.text, target.text, credentials ? "Proxy-Authorization: Basic " : "",
				credentials ? credentials : "", credentials ? "\r\n" : "");
}

/* Most clients show only the first line of an answer to CONNECT, so the explanation is there too. */
size_t tunnel_write_failure(char *text, unsigned status, const char *reason, const char *explanation)
{
	return (size_t)snprintf(
		text, TUNNEL_LARGEST_HEAD,
		"HTTP/1.1 %u %s\r\nX-Cleat-Reason: %s\r\nContent-Type: text/plain\r\nContent-Length: %zu\r\n"
		"Connection: close\r\n\r\n%s\n",
		status, explanation, reason, strlen(explanation) + 1, explanation);
}

/* The sandbox is not told which private address a name leads to. The report is for its caller, and says. */
size_t tunnel_write_refusal(char *text, const struct refusal *refusal)
{
	char explanation[1024];
	bool is_private = refusal->reason == REFUSAL_PRIVATE_ADDRESS;
	struct refusal_remedy remedy = refusal_remedy(refusal);
	snprintf(explanation, sizeof(explanation), "cleat's sandbox refuses %s: %s", refusal->target.text,
		 is_private ? "the name leads to a private address or to the host, which no rule names"
			    : remedy.text);
	unsigned status = refusal->reason == REFUSAL_UPSTREAM_PROXY ? BAD_GATEWAY : FORBIDDEN;
	return tunnel_write_failure(text, refusal->reason == REFUSAL_TOO_MANY ? UNAVAILABLE : status,
				    refusal_reason_name(refusal->reason), explanation);
}
