/* The head of a CONNECT from the sandbox, or of an upstream proxy's answer. */
#include "sandbox/egress/tunnel.h"
#include "tests/fuzz/fuzz.h"

/* The upstream proxy is asked for the same place, in one head. */
static void check_request(const struct destination *destination)
{
	char text[TUNNEL_LARGEST_HEAD];
	struct destination again;
	size_t length = tunnel_write_request(text, destination, &(struct upstream_proxy){ 0 });
	unsigned status = tunnel_read_request(text, length, &again);
	assert(status == 0 && tunnel_head_length(text, length) == length);
	assert(strcmp(destination_format(destination).text, destination_format(&again).text) == 0);

	struct refusal refusal = { REFUSAL_NOT_ALLOWED, destination_format(destination),
				   rule_for(destination) };
	length = tunnel_write_refusal(text, &refusal);
	assert(length == strlen(text) && tunnel_read_status(text, length) == 403);
}

static void fuzz(struct oci_arena *arena, struct oci_text input)
{
	size_t length = tunnel_head_length(input.bytes, input.length);
	if (!length)
		return;
	/* In a copy of its exact size, an overrun shows. */
	const char *head = memcpy(oci_alloc(arena, length, 1), input.bytes, length);
	assert(tunnel_head_length(head, length) == length && !tunnel_head_length(head, length - 1));
	assert(tunnel_read_status(head, length) < 1000);
	struct destination destination;
	if (tunnel_read_request(head, length, &destination) == 0)
		check_request(&destination);
}
