/*
 * A flow is one connection that the relay carries: the socket of its client, and that of its server. This
 * module holds it and moves its bytes. dial.h is how it gets its server.
 */
#pragma once

#include "sandbox/egress/builder.h"
#include "sandbox/egress/inspector.h"
#include "sandbox/egress/lane.h"
#include "sandbox/egress/poller.h"
#include "sandbox/egress/resolver.h"
#include "sandbox/network/plan.h"
#include "sandbox/network/refusals.h"

/* What all flows share. */
struct flows {
	const struct network_plan *plan;
	int poller;
	struct builder_link builder; /* makes sockets in the sandbox */
	int routes;                  /* a routing socket of the host's */
	struct resolver *resolver;   /* null if there is no name to look up */
	struct refusals refusals;    /* since the keeper last asked */

	struct flow *first;
	struct flow *closed; /* they are freed after the turn, in which events may still point at them */
	size_t count, most;
	size_t timed; /* how many are not open yet, or have a deadline again */
};

enum flow_kind {
	FLOW_DIRECT,    /* the sandbox has dialled the destination */
	FLOW_PROXIED,   /* it has asked for that with CONNECT */
	FLOW_PUBLISHED, /* the client is outside, and the server inside */
};

struct flow {
	struct flows *all;
	struct flow *next, **link;
	enum flow_kind kind;
	struct destination destination;
	struct watched client, server;
	struct lane up, down; /* from the client, and to it */
	struct inspector inspector;
	bool is_open;
	bool client_has_failed, server_has_failed; /* it takes no more, but what it has sent is passed on */

	/* Until it is open. */
	bool uses_proxy; /* the addresses are those of the upstream proxy */
	struct inquirer inquirer;
	struct endpoint refused; /* the first of its addresses that has failed the check, if it has a port */
	struct resolved addresses;
	size_t tried;

	/* Until it is open, and once a side has failed. */
	uint64_t deadline;                 /* by clock_now_ns */
	void (*expire)(struct flow *flow); /* what is done then; null while the resolver keeps the time */
};

/* Takes over the socket. Returns null, having reset that, if there are too many. */
struct flow *flow_new(struct flows *all, enum flow_kind kind, int client);

/* Starts to move bytes, beginning with those that the lanes hold already. */
void flow_open(struct flow *flow);

/* With by_reset, both ends see an error, and not an end of the data that might pass for success. */
void flow_close(struct flow *flow, bool by_reset);

/* Notes a refusal for the report, and returns it. detail may be null. */
struct refusal flows_refuse(struct flows *all, enum refusal_reason reason, const struct destination *target,
			    const char *detail);

/* The same for a destination that no rule has. It suggests the rule, if one would help. */
struct refusal flows_refuse_unlisted(struct flows *all, const struct destination *target);

/* Whether a flow still has something that the sandbox has sent, and that has yet to be passed on. */
bool flows_are_sending(const struct flows *all);

/* Call it between two turns. It frees the closed flows and, with is_tick, acts on the deadlines. */
void flows_tidy(struct flows *all, bool is_tick);
