#include "sandbox/egress/flow.h"

#include <stdio.h>
#include <stdlib.h>

#include "sandbox/egress/stream.h"
#include "sandbox/network/layout.h"
#include "supervise/loop.h"
#include "sys/clock.h"
#include "sys/fd.h"

#define LAST_BYTES_NS (5 * SECOND_NS)

struct flow *flow_new(struct flows *all, enum flow_kind kind, int client)
{
	struct flow *flow = all->count < all->most ? calloc(1, sizeof(*flow)) : NULL;
	if (!flow) {
		close(client);
		return NULL;
	}
	flow->all = all;
	flow->kind = kind;
	flow->client = (struct watched){ client, .context = flow };
	flow->server = (struct watched){ -1, .context = flow, .is_shared = kind == FLOW_PUBLISHED };
	flow->next = all->first;
	flow->link = &all->first;
	if (flow->next)
		flow->next->link = &flow->next;
	all->first = flow;
	all->count++;
	all->timed++;
	return flow;
}

static void close_side(int poller, struct watched *side, const struct lane *to_it, bool by_reset)
{
	/* A socket starts out set to reset, and lane_write lifts that when it passes the end on. */
	bool would_reset = !to_it->is_shut;
	if (side->fd >= 0 && by_reset != would_reset)
		stream_reset_on_close(side->fd, by_reset);
	poller_close(poller, side);
}

void flow_close(struct flow *flow, bool by_reset)
{
	struct flows *all = flow->all;
	close_side(all->poller, &flow->client, &flow->down, by_reset);
	close_side(all->poller, &flow->server, &flow->up, by_reset);
	lane_clear(&flow->up);
	lane_clear(&flow->down);
	inspector_close(&flow->inspector);

	*flow->link = flow->next;
	if (flow->next)
		flow->next->link = flow->link;
	flow->next = all->closed;
	all->closed = flow;
	all->count--;
	all->timed -= !flow->is_open || flow->expire;
}

struct refusal flows_refuse(struct flows *all, enum refusal_reason reason, const struct destination *target,
			    const char *detail)
{
	struct refusal refusal = { reason, destination_format(target), .count = 1 };
	snprintf(refusal.detail.text, sizeof(refusal.detail.text), "%s", detail ? detail : "");
	refusals_add(&all->refusals, &refusal);
	return refusal;
}

struct refusal flows_refuse_unlisted(struct flows *all, const struct destination *target)
{
	bool is_made_up = !*target->name.text && layout_number(target->endpoint.address);
	return flows_refuse(all, REFUSAL_NOT_ALLOWED, target, is_made_up ? NULL : rule_for(target).text);
}

/* Returns whether what the client has just sent may pass. If not, the flow has been closed. */
static bool inspect(struct flow *flow)
{
	const struct lane *lane = &flow->up;
	enum reading reading = READING_GOES_ON;
	if (!lane_is_empty(lane))
		reading = inspector_read(&flow->inspector, lane->bytes + lane->sent, lane->held - lane->sent);
	if (reading == READING_GOES_ON && lane->has_ended)
		reading = inspector_read_end(&flow->inspector);
	const struct destination *wrong = &flow->inspector.shown.wrong;
	if (reading == READING_WRONG_NAME)
		flows_refuse(flow->all, REFUSAL_WRONG_NAME, wrong, rule_for(wrong).text);
	else if (reading == READING_UNREADABLE)
		flows_refuse(flow->all, REFUSAL_UNREADABLE, &flow->destination, NULL);
	else
		return true;
	flow_close(flow, true);
	return false;
}

static uint32_t wanted_events(const struct lane *from_it, const struct lane *to_it, bool other_has_failed)
{
	bool reads = lane_is_empty(from_it) && !from_it->has_ended && !other_has_failed;
	return (reads ? EPOLLIN : 0U) | (lane_is_empty(to_it) ? 0U : EPOLLOUT);
}

/*
 * A peer may answer and close while it is still being written to, as a server does that refuses an upload. A
 * failed write therefore ends only that direction: what the peer has sent can still be read. The kernel tells
 * of a reset only once, so that read would seem to end well. EPIPE says that the peer had really ended it.
 */
static void write_or_give_up(struct lane *to_it, struct lane *from_it, int target, bool *has_failed)
{
	if (!*has_failed && !lane_write(to_it, target)) {
		*has_failed = true;
		from_it->is_cut_short = errno != EPIPE;
	}
	if (*has_failed)
		lane_clear(to_it);
}

static void reset(struct flow *flow)
{
	flow_close(flow, true);
}

/* What a failed side has sent is passed on for as long as the other side goes on taking it. */
static void renew_deadline(struct flow *flow)
{
	flow->all->timed += !flow->expire;
	flow->expire = reset;
	flow->deadline = clock_now_ns() + LAST_BYTES_NS;
}

static void write_and_watch(struct flow *flow)
{
	write_or_give_up(&flow->up, &flow->down, flow->server.fd, &flow->server_has_failed);
	write_or_give_up(&flow->down, &flow->up, flow->client.fd, &flow->client_has_failed);
	uint32_t client = wanted_events(&flow->up, &flow->down, flow->server_has_failed);
	uint32_t server = wanted_events(&flow->down, &flow->up, flow->client_has_failed);
	if (flow->client_has_failed || flow->server_has_failed)
		renew_deadline(flow);
	if (!client && !server)
		flow_close(flow, flow->up.is_cut_short || flow->down.is_cut_short);
	else if (!poller_watch(flow->all->poller, &flow->client, client ? client : POLLER_IDLE) ||
		 !poller_watch(flow->all->poller, &flow->server, server ? server : POLLER_IDLE))
		flow_close(flow, true);
}

static bool is_readable(const struct watched *side, uint32_t events)
{
	return side->events & EPOLLIN && events & ~(uint32_t)EPOLLOUT;
}

static void serve_client(void *context, uint32_t events)
{
	struct flow *flow = context;
	bool reads = is_readable(&flow->client, events);
	flow->client_has_failed |= (events & EPOLLERR) != 0;
	if (reads && lane_read(&flow->up, flow->client.fd, LANE_SIZE) < 0)
		flow_close(flow, true);
	else if (!reads || inspect(flow))
		write_and_watch(flow);
}

static void serve_server(void *context, uint32_t events)
{
	struct flow *flow = context;
	flow->server_has_failed |= (events & EPOLLERR) != 0;
	if (is_readable(&flow->server, events) && lane_read(&flow->down, flow->server.fd, LANE_SIZE) < 0)
		flow_close(flow, true);
	else
		write_and_watch(flow);
}

void flow_open(struct flow *flow)
{
	flow->is_open = true;
	flow->all->timed--;
	flow->expire = NULL;
	flow->client.ready = serve_client;
	flow->server.ready = serve_server;
	/* A rule for an address allows it under any name. */
	flow->inspector.shown.dialled = &flow->destination;
	if (!*flow->destination.name.text)
		inspector_close(&flow->inspector);
	if (inspect(flow))
		write_and_watch(flow);
}

static bool is_sending(const struct flow *flow)
{
	bool is_published = flow->kind == FLOW_PUBLISHED;
	const struct lane *lane = is_published ? &flow->down : &flow->up;
	if (flow->is_open)
		return !lane->is_shut && !(is_published ? flow->client_has_failed : flow->server_has_failed);
	return !is_published && (!lane_is_empty(lane) || fd_unread_bytes(flow->client.fd));
}

bool flows_are_sending(const struct flows *all)
{
	for (const struct flow *flow = all->first; flow; flow = flow->next)
		if (is_sending(flow))
			return true;
	return false;
}

void flows_tidy(struct flows *all, bool is_tick)
{
	uint64_t now = clock_now_ns();
	for (struct flow *flow = is_tick ? all->first : NULL, *next = NULL; flow; flow = next) {
		next = flow->next;
		if (flow->expire && now >= flow->deadline)
			flow->expire(flow);
	}
	while (all->closed) {
		struct flow *flow = all->closed;
		all->closed = flow->next;
		free(flow);
	}
}
