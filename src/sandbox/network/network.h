/*
 * The keeper's side of a sandbox's network. It starts two processes, and from then on only asks for the list
 * of refusals. It never sees a byte that the sandbox or a peer has sent.
 *
 *   the builder   joins the sandbox's user and network namespaces, makes what layout.h draws, and gives the
 *                 sockets to the relay. For --publish it stays, to make a socket inside whenever it is asked
 *   the relay     stays in the host's network namespace, and carries every connection (egress/relay.h)
 *
 * A sandbox with no rule and no published port has neither, and these functions then do nothing.
 */
#pragma once

#include "container/runtime.h"
#include "sandbox/network/plan.h"
#include "sandbox/network/refusals.h"
#include "sys/fd.h"

/* Gathers what is refused while it is on the network's list. */
struct network_tally {
	struct network_tally *next;
	struct refusals refusals;
};

struct network {
	const struct network_plan *plan;
	struct fd_list published; /* listening sockets of the host, until the relay has them */
	int relay, builder;       /* pidfds */
	int control;              /* a socket to the relay */
	unsigned unanswered;      /* the questions that it has yet to answer */
	bool has_died;            /* the relay has */
	struct network_tally *tallies;
};
#define NETWORK_NOT_STARTED ((struct network){ .relay = -1, .builder = -1, .control = -1 })
void network_close(struct network *network);
#define scoped_network __attribute__((cleanup(network_close))) struct network

/* Takes the host's ports. Call it before the sandbox is built. */
int network_reserve(struct network *network, struct oci_arena *arena, const struct network_plan *plan,
		    struct error *err);

/* Call it before the sandbox's command starts. init is a pidfd. It returns once the network works. */
int network_start(struct network *network, struct runtime *rt, const struct sandbox_choices *choices,
		  int init, struct error *err);

/* These two wait for the relay to catch up, which takes a moment at most. The second is safe to repeat. */
void network_begin_tally(struct network *network, struct network_tally *tally);
void network_end_tally(struct network *network, struct network_tally *tally);

/* Once all processes are gone, this gives what they have sent up to a second to leave. */
void network_flush(struct network *network);
