#include "sandbox/egress/relay.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "libocispec/list.h"
#include "sandbox/egress/confine.h"
#include "sandbox/egress/gateway.h"
#include "supervise/loop.h"
#include "sys/clock.h"
#include "sys/netlink.h"
#include "sys/unix_socket.h"

/* Each flow has two sockets, and at most two lanes of memory. */
enum { MOST_FLOWS = 4096, SPARE_DESCRIPTORS = 64, TICK_MS = 100 };

struct relay_process {
	struct watched control;
	size_t fixed_descriptors;
	bool is_asked;
	uint64_t flush_ends; /* while EGRESS_FLUSH is unanswered; otherwise 0 */
	struct gateway gateway;
};

static void take_question(void *context, uint32_t events)
{
	(void)events;
	struct relay_process *relay = context;
	enum egress_question question = EGRESS_TELL;
	if (relay->is_asked)
		return;
	if (recv(relay->control.fd, &question, sizeof(question), 0) <= 0)
		_exit(0);
	gateway_catch_up(&relay->gateway);
	relay->is_asked = true;
	relay->flush_ends = question == EGRESS_FLUSH ? clock_now_ns() + EGRESS_FLUSH_MS * MILLISECOND_NS : 0;
}

static void answer_when_due(struct relay_process *relay)
{
	struct refusals *refusals = &relay->gateway.flows.refusals;
	if (!relay->is_asked ||
	    (clock_now_ns() < relay->flush_ends && flows_are_sending(&relay->gateway.flows)))
		return;
	size_t size = offsetof(struct refusals, items) + refusals->count * sizeof(*refusals->items);
	if (send(relay->control.fd, refusals, size, MSG_NOSIGNAL) < 0)
		_exit(0);
	refusals->count = refusals->unlisted = 0;
	relay->is_asked = false;
}

static _Noreturn void serve(struct relay_process *relay)
{
	struct flows *flows = &relay->gateway.flows;
	for (uint64_t next_tick = 0;;) {
		if (poller_turn(flows->poller, flows->timed || relay->is_asked ? TICK_MS : -1) < 0)
			_exit(1);
		uint64_t now = clock_now_ns();
		bool is_tick = flows->timed && now >= next_tick;
		if (is_tick)
			next_tick = now + TICK_MS * MILLISECOND_NS;
		if (is_tick && flows->resolver)
			resolver_tick(flows->resolver);
		flows_tidy(flows, is_tick);
		answer_when_due(relay);
	}
}

static bool has_names(const struct network_plan *plan)
{
	for_each(rule, plan->rules)
		if (rule->kind == RULE_NAME || rule->kind == RULE_BELOW_NAME ||
		    *plan->proxy.destination.name.text)
			return true;
	return false;
}

static int take_sockets(struct relay_process *relay, struct error *err)
{
	for (;; relay->fixed_descriptors++) {
		struct builder_message message = { ROLE_FAILED };
		int fd = -1;
		if (socket_receive(relay->gateway.flows.builder.fd, &message, sizeof(message), &fd,
				   &(size_t){ 1 }) <= 0)
			return fail(err, ERROR_PROCESS_DIED, "the process that builds the network has ended");
		if (message.role == ROLE_FAILED)
			return error_accept(err, &message.error);
		relay->gateway.families = message.families;
		if (message.role == ROLE_DONE)
			return 0;
		if (gateway_add(&relay->gateway, message.role, fd) < 0)
			return fail_errno(err, ERROR_SYSTEM, "cannot watch the relay's sockets");
	}
}

static int close_keepers_descriptors(const struct relay_process *relay, struct fd_list published)
{
	scoped_arena arena = { 0 };
	struct fd_list kept = { 0 };
	list_add(&arena, &kept, relay->control.fd);
	list_add(&arena, &kept, relay->gateway.flows.builder.fd);
	for_each(listener, published)
		list_add(&arena, &kept, *listener);
	return fd_close_others(0, kept.items, kept.count);
}

/* The builder's sockets are taken last, so that nothing from the sandbox reaches us unconfined. */
static int set_up(struct relay_process *relay, struct fd_list published, struct error *err)
{
	struct flows *flows = &relay->gateway.flows;
	struct rlimit descriptors;
	if (close_keepers_descriptors(relay, published) < 0 || fd_raise_limit(&descriptors) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot prepare the network's relay");
	flows->poller = epoll_create1(EPOLL_CLOEXEC);
	flows->routes = netlink_open();
	if (flows->poller < 0 || flows->routes < 0 || !poller_watch(flows->poller, &relay->control, EPOLLIN))
		return fail_errno(err, ERROR_SYSTEM, "cannot prepare the network's relay");
	for_each(listener, published)
		if (gateway_add_published(
			    &relay->gateway, *listener,
			    flows->plan->publications.items[index_of(listener, published)].inside) < 0)
			return fail_errno(err, ERROR_SYSTEM, "cannot watch a published port");
	/* Behind an upstream proxy, the host's DNS may answer no query for a name outside. */
	if (has_names(flows->plan) &&
	    !(flows->resolver = resolver_open(flows->poller, flows->plan->proxy.set, err)))
		return -1;
	if (egress_confine(flows->resolver, err) < 0 || take_sockets(relay, err) < 0)
		return -1;
	if (builder_limit_waiting(&flows->builder) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot prepare the network's relay");

	rlim_t taken = relay->fixed_descriptors + published.count + SPARE_DESCRIPTORS;
	flows->most = descriptors.rlim_max > taken
			      ? (size_t)MIN((descriptors.rlim_max - taken) / 2, MOST_FLOWS)
			      : 0;
	if (flows->most)
		return 0;
	suggest(err, "raise `ulimit -Hn`");
	return fail(err, ERROR_HOST, "the network's relay may open too few descriptors");
}

void egress_run(const struct network_plan *plan, int control, int builder, struct fd_list published)
{
	struct relay_process *relay = calloc(1, sizeof(*relay));
	if (!relay)
		_exit(1);
	prctl(PR_SET_NAME, "cleat-relay");
	/* Buffers come and go with every read, and should not be given back to the kernel each time. */
	mallopt(M_TRIM_THRESHOLD, 16 * LANE_SIZE);
	relay->control = (struct watched){ control, 0, take_question, relay };
	relay->gateway.flows.plan = plan;
	relay->gateway.flows.builder.fd = builder;

	struct error err = { 0 };
	int result = set_up(relay, published, &err);
	if (send(control, &err, sizeof(err), MSG_NOSIGNAL) < 0 || result < 0)
		_exit(1);
	serve(relay);
}
