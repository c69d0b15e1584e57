/* TCP connections that are made only to see whether they can be. */
#pragma once

#include "libocispec/document.h"
#include "sandbox/network/address.h"

/* Lets whoever has asked for a check call it off. A zeroed one never does. */
struct patience {
	bool (*has_ended)(void *context);
	void *context;
};
bool patience_has_ended(struct patience patience);

/* The wait is longer than the relay's for a silent name server, so that the relay gets to name that cause. */
enum { ATTEMPT_MOST_ADDRESSES = 8, ATTEMPT_SECONDS = 20 };

struct addresses {
	size_t count;
	struct address items[ATTEMPT_MOST_ADDRESSES];
};

/* All the addresses of a host are tried at once, so that a silent one does not use up the time of the rest.
 */
struct attempt {
	int sockets[ATTEMPT_MOST_ADDRESSES];
	size_t count;
	int64_t deadline; /* by clock_now_ms */
	int failure;      /* the errno that says most about why no address has answered */
};

void attempt_begin(struct attempt *attempt, const struct addresses *addresses, uint16_t port);

/* Returns the first socket to connect and closes the others, or returns -1 with attempt->failure set. */
int attempt_finish(struct attempt *attempt, struct patience patience);

/* Reads the head of an HTTP answer from that socket, by the same deadline. Returns null if none comes. */
const char *attempt_read_head(struct oci_arena *arena, struct attempt *attempt, int socket,
			      struct patience patience);

/* Whether the failure lies with the doctor itself, and so says nothing about the host. */
bool attempt_was_hindered(const struct attempt *attempt);
