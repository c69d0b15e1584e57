#include "sandbox/network/network.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include "libocispec/list.h"
#include "sandbox/egress/builder.h"
#include "sandbox/egress/relay.h"
#include "sandbox/egress/stream.h"
#include "sandbox/helper.h"

/* The relay never blocks, so this runs out only if it has been stopped, or the machine is swamped. */
enum { ANSWER_PATIENCE_MS = 500 };

static int listen_at(struct endpoint endpoint)
{
	union socket_address address;
	socklen_t size = endpoint_to_socket(endpoint, &address);
	scoped_fd fd = socket(address.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (fd < 0 || stream_prepare(fd) < 0)
		return -1;
	/* The connections of an earlier run may linger, and must not be in the way. */
	if (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) < 0)
		return -1;
	/* An IPv6 address opens no IPv4 port. */
	if (address.any.sa_family == AF_INET6 &&
	    setsockopt(fd, SOL_IPV6, IPV6_V6ONLY, &(int){ 1 }, sizeof(int)) < 0)
		return -1;
	return bind(fd, &address.any, size) < 0 || listen(fd, SOMAXCONN) < 0 ? -1 : fd_take(&fd);
}

int network_reserve(struct network *network, struct oci_arena *arena, const struct network_plan *plan,
		    struct error *err)
{
	network->plan = plan;
	for_each(publication, plan->publications) {
		int listener = listen_at(publication->outside);
		if (listener >= 0) {
			list_add(arena, &network->published, listener);
			continue;
		}
		if (errno == EADDRNOTAVAIL || errno == EAFNOSUPPORT)
			suggest(err, "give one of this host's addresses");
		else
			suggest(err, "choose another port of the host%s",
				errno == EACCES ? ", from 1024 up" : "");
		return fail_errno_value(
			err, errno == EADDRINUSE ? ERROR_PORT_IN_USE : ERROR_HOST, publication->given,
			"cannot listen on %s",
			destination_format(&(struct destination){ .endpoint = publication->outside }).text);
	}
	return 0;
}

static void close_published(struct network *network)
{
	for_each(listener, network->published)
		fd_drop(listener);
}

static int start_helpers(struct network *network, struct runtime *rt, int init)
{
	int between[2];
	int control[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, between) < 0)
		return -1;
	scoped_fd builders = between[0];
	scoped_fd relays = between[1];
	pid_t builder = helper_fork(rt, &network->builder);
	if (builder == 0)
		builder_run(network->plan, rt->proc, init, builders);
	if (builder < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, control) < 0)
		return -1;
	network->control = control[0];
	scoped_fd far_end = control[1];
	pid_t relay = helper_fork(rt, &network->relay);
	if (relay == 0)
		egress_run(network->plan, far_end, relays, network->published);
	return relay < 0 ? -1 : 0;
}

int network_start(struct network *network, struct runtime *rt, const struct sandbox_choices *choices,
		  int init, struct error *err)
{
	const struct network_plan *plan = network->plan;
	if (!plan->rules.count && !plan->publications.count)
		return 0;
	int result = start_helpers(network, rt, init) < 0
			     ? fail_errno(err, ERROR_SYSTEM, "cannot start the network's relay")
			     : helper_await(network->control, "the network's relay", err);
	close_published(network);
	if (result == 0 || err->code == ERROR_INTERRUPTED)
		return result;
	return sandbox_blame_option(choices, plan->rules.count ? "allow" : "publish", err);
}

static void give_up_on_relay(struct network *network)
{
	fd_drop(&network->control);
	network->has_died = true;
}

static void ask(struct network *network, enum egress_question question, int patience_ms)
{
	if (network->control < 0)
		return;
	if (send(network->control, &question, sizeof(question), MSG_DONTWAIT | MSG_NOSIGNAL) >= 0) {
		network->unanswered++;
	} else if (errno != EAGAIN) {
		give_up_on_relay(network);
		return;
	}
	/* A relay that has let a question pass is not waited for again until it has answered one. */
	int wait_ms = network->unanswered > 1 ? 0 : patience_ms;
	struct refusals sent;
	while (network->unanswered && fd_wait(network->control, POLLIN, wait_ms) > 0) {
		ssize_t length = recv(network->control, &sent, sizeof(sent), MSG_DONTWAIT);
		if (length < (ssize_t)offsetof(struct refusals, items) || sent.count > REFUSALS_MOST ||
		    (size_t)length != offsetof(struct refusals, items) + sent.count * sizeof(*sent.items)) {
			give_up_on_relay(network);
			return;
		}
		network->unanswered--;
		wait_ms = patience_ms;
		for (struct network_tally *tally = network->tallies; tally; tally = tally->next)
			refusals_merge(&tally->refusals, &sent);
	}
}

void network_begin_tally(struct network *network, struct network_tally *tally)
{
	ask(network, EGRESS_TELL, ANSWER_PATIENCE_MS);
	tally->refusals.count = tally->refusals.unlisted = 0;
	tally->next = network->tallies;
	network->tallies = tally;
}

void network_end_tally(struct network *network, struct network_tally *tally)
{
	for (struct network_tally **link = &network->tallies; *link; link = &(*link)->next)
		if (*link == tally) {
			ask(network, EGRESS_TELL, ANSWER_PATIENCE_MS);
			if (network->has_died)
				refusals_add(&tally->refusals, &(struct refusal){ REFUSAL_RELAY_DIED,
										  { "(everything)" },
										  .count = 1 });
			*link = tally->next;
			return;
		}
}

void network_flush(struct network *network)
{
	ask(network, EGRESS_FLUSH, EGRESS_FLUSH_MS + ANSWER_PATIENCE_MS);
}

void network_close(struct network *network)
{
	close_published(network);
	fd_drop(&network->control);
	helper_end(&network->relay);
	helper_end(&network->builder);
}
