#include "sandbox/egress/dial.h"

#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

#include "sandbox/egress/builder.h"
#include "sandbox/egress/own_address.h"
#include "sandbox/egress/stream.h"
#include "sandbox/egress/tunnel.h"
#include "sandbox/network/layout.h"
#include "supervise/loop.h"
#include "sys/clock.h"

/* An address that does not answer gets less time if there is another to try. */
#define NEXT_ADDRESS_NS (3 * SECOND_NS)
#define LAST_ADDRESS_NS (60 * SECOND_NS)
#define HEAD_NS (60 * SECOND_NS)

enum { BAD_REQUEST = 400, NOT_CONNECT = 405, BAD_GATEWAY = 502 };

static void expire_after(struct flow *flow, uint64_t duration, void (*expire)(struct flow *flow))
{
	flow->deadline = clock_now_ns() + duration;
	flow->expire = expire;
}

/* A new socket has room for a head. A client that has not spoken HTTP to us can only be reset. */
static void answer_and_close(struct flow *flow, const char *text, size_t length)
{
	if (flow->kind == FLOW_PROXIED)
		send(flow->client.fd, text, length, MSG_NOSIGNAL);
	flow_close(flow, flow->kind != FLOW_PROXIED);
}

static void tell_refusal(struct flow *flow, struct refusal refusal)
{
	char text[TUNNEL_LARGEST_HEAD];
	answer_and_close(flow, text, tunnel_write_refusal(text, &refusal));
}

static void refuse(struct flow *flow, enum refusal_reason reason, const char *detail)
{
	tell_refusal(flow, flows_refuse(flow->all, reason, &flow->destination, detail));
}

/* This is no refusal, but what would have happened without the sandbox too. */
static void give_up(struct flow *flow, unsigned status, const char *reason, const char *explanation)
{
	char text[TUNNEL_LARGEST_HEAD];
	answer_and_close(flow, text, tunnel_write_failure(text, status, reason, explanation));
}

static void open_flow(struct flow *flow)
{
	if (flow->kind == FLOW_PROXIED)
		send(flow->client.fd, TUNNEL_ESTABLISHED, strlen(TUNNEL_ESTABLISHED), MSG_NOSIGNAL);
	flow_open(flow);
}

/* Returns the length of the head once it has arrived, 0 until then, or -1. */
static ssize_t read_head(struct lane *lane, int socket)
{
	if (lane_read(lane, socket, TUNNEL_LARGEST_HEAD) < 0)
		return -1;
	size_t length = tunnel_head_length(lane->bytes, lane->held);
	lane->sent = length;
	return !length && (lane->has_ended || lane->held == TUNNEL_LARGEST_HEAD) ? -1 : (ssize_t)length;
}

static void expire_proxys_answer(struct flow *flow)
{
	refuse(flow, REFUSAL_UPSTREAM_PROXY, "it does not answer");
}

/* Nothing of the answer but its status reaches the sandbox, as a proxy may repeat the credentials in it. */
static void take_proxys_answer(void *context, uint32_t events)
{
	(void)events;
	struct flow *flow = context;
	ssize_t length = read_head(&flow->down, flow->server.fd);
	unsigned status = length > 0 ? tunnel_read_status(flow->down.bytes, (size_t)length) : 0;
	char detail[64] = "its answer is not HTTP";
	if (status)
		snprintf(detail, sizeof(detail), "it has answered with status %u", status);
	if (status / 100 == 2)
		open_flow(flow);
	else if (length)
		refuse(flow, REFUSAL_UPSTREAM_PROXY, detail);
}

static void ask_proxy(struct flow *flow)
{
	char text[TUNNEL_LARGEST_HEAD];
	size_t length = tunnel_write_request(text, &flow->destination, &flow->all->plan->proxy);
	flow->server.ready = take_proxys_answer;
	expire_after(flow, HEAD_NS, expire_proxys_answer);
	if (send(flow->server.fd, text, length, MSG_NOSIGNAL) != (ssize_t)length ||
	    !poller_watch(flow->all->poller, &flow->server, EPOLLIN))
		expire_proxys_answer(flow);
}

/* Returns whether the attempt has begun. */
static bool begin_connect(struct flow *flow, struct address address)
{
	const struct destination *server =
		flow->uses_proxy ? &flow->all->plan->proxy.destination : &flow->destination;
	union socket_address target;
	socklen_t size = endpoint_to_socket((struct endpoint){ address, server->endpoint.port }, &target);
	flow->server.fd =
		flow->kind == FLOW_PUBLISHED
			? builder_ask_for_socket(&flow->all->builder, target.any.sa_family)
			: socket(target.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (flow->server.fd < 0 || stream_prepare(flow->server.fd) < 0)
		return false;
	return (connect(flow->server.fd, &target.any, size) == 0 || errno == EINPROGRESS) &&
	       poller_watch(flow->all->poller, &flow->server, EPOLLOUT);
}

static void try_next_address(struct flow *flow)
{
	int poller = flow->all->poller;
	if (flow->client_has_failed) {
		flow_close(flow, true);
		return;
	}
	while (flow->tried < flow->addresses.count) {
		poller_close(poller, &flow->server);
		if (!begin_connect(flow, flow->addresses.addresses[flow->tried++]))
			continue;
		expire_after(flow, flow->tried < flow->addresses.count ? NEXT_ADDRESS_NS : LAST_ADDRESS_NS,
			     try_next_address);
		return;
	}
	if (flow->uses_proxy)
		refuse(flow, REFUSAL_UPSTREAM_PROXY, "it cannot be reached");
	else if (flow->addresses.count)
		give_up(flow, BAD_GATEWAY, "unreachable", "the host is allowed, but cannot be reached");
	else
		give_up(flow, BAD_GATEWAY, "dns-failed", "the name is allowed, but does not resolve");
}

/* A server that has answered and reset the connection already has been reached all the same. */
static void take_connection(void *context, uint32_t events)
{
	struct flow *flow = context;
	char byte = 0;
	if (events & EPOLLERR && recv(flow->server.fd, &byte, 1, MSG_PEEK) <= 0)
		try_next_address(flow);
	else if (flow->uses_proxy)
		ask_proxy(flow);
	else
		open_flow(flow);
}

static void connect_to(void *context, const struct resolved *addresses)
{
	struct flow *flow = context;
	flow->addresses = *addresses;
	flow->server.ready = take_connection;
	try_next_address(flow);
}

static void look_up(struct flow *flow, const struct host_name *name,
		    bool (*accepts)(void *context, struct address address),
		    void (*done)(void *context, const struct resolved *resolved))
{
	flow->expire = NULL;
	flow->inquirer = (struct inquirer){ .accepts = accepts, .done = done, .context = flow };
	if (!resolver_look_up(flow->all->resolver, name, &flow->inquirer))
		refuse(flow, REFUSAL_TOO_MANY, NULL);
}

/*
 * The upstream proxy's own address is not checked, as the caller has chosen it. A destination on this host's
 * loopback is dialled directly, because the proxy would connect to its own loopback instead.
 */
static void dial_checked(struct flow *flow, const struct resolved *addresses)
{
	const struct upstream_proxy *proxy = &flow->all->plan->proxy;
	bool is_loopback = addresses->count;
	for (size_t i = 0; i < addresses->count; i++)
		is_loopback &= address_kind(addresses->addresses[i]) == ADDRESS_LOOPBACK;
	flow->uses_proxy = proxy->set && !is_loopback;
	if (!flow->uses_proxy)
		connect_to(flow, addresses);
	else if (*proxy->destination.name.text)
		look_up(flow, &proxy->destination.name, NULL, connect_to);
	else
		connect_to(flow, &(struct resolved){ 1, { proxy->destination.endpoint.address } });
}

static bool check_address(void *context, struct address address)
{
	struct flow *flow = context;
	struct own_addresses own = { own_address_is, &flow->all->routes };
	struct endpoint endpoint = { address, flow->destination.endpoint.port };
	if (rules_allow_resolved(flow->all->plan->rules, endpoint, own))
		return true;
	if (!flow->refused.port)
		flow->refused = endpoint;
	return false;
}

/* An upstream proxy looks the name up again and might take any address, so with one, all have to pass. */
static void take_passed(void *context, const struct resolved *passed)
{
	struct flow *flow = context;
	struct destination refused = { .endpoint = flow->refused };
	if (!refused.endpoint.port || (passed->count && !flow->all->plan->proxy.set))
		dial_checked(flow, passed);
	else if (address_kind(refused.endpoint.address) == ADDRESS_UNUSABLE)
		refuse(flow, REFUSAL_PRIVATE_ADDRESS, NULL);
	else
		refuse(flow, REFUSAL_PRIVATE_ADDRESS, destination_format(&refused).text);
}

/* A server on the host's localhost may listen on only one of its two addresses. */
static struct resolved allowed_addresses(struct rules rules, const struct destination *destination)
{
	struct resolved allowed = { 0 };
	struct endpoint endpoint = destination->endpoint;
	bool is_localhost = strcmp(destination->name.text, "localhost") == 0;
	if (!is_localhost && rules_allow_endpoint(rules, endpoint))
		allowed.addresses[allowed.count++] = endpoint.address;
	for (size_t i = 0; i < COUNT(address_loopbacks); i++) {
		bool is_alternative =
			allowed.count && address_equals(endpoint.address, address_loopbacks[!i]);
		if ((is_localhost || is_alternative) &&
		    rules_allow_endpoint(rules, (struct endpoint){ address_loopbacks[i], endpoint.port }))
			allowed.addresses[allowed.count++] = address_loopbacks[i];
	}
	return allowed;
}

/* While the resolver has the flow, that cannot be closed. try_next_address then does it. */
static void notice_reset(void *context, uint32_t events)
{
	struct flow *flow = context;
	flow->client_has_failed |= (events & EPOLLERR) != 0;
	if (flow->client_has_failed && flow->expire)
		flow_close(flow, true);
}

/* Returns false if the flow has had to be closed. */
static bool watch_waiting_client(struct flow *flow)
{
	flow->client.ready = notice_reset;
	if (poller_watch(flow->all->poller, &flow->client, POLLER_IDLE))
		return true;
	flow_close(flow, true);
	return false;
}

static void check_destination(struct flow *flow)
{
	const struct destination *destination = &flow->destination;
	struct rules rules = flow->all->plan->rules;
	bool is_by_name = *destination->name.text && strcmp(destination->name.text, "localhost") != 0;
	struct resolved allowed = is_by_name ? (struct resolved){ 0 } : allowed_addresses(rules, destination);
	if (is_by_name && rules_allow_name(rules, &destination->name, destination->endpoint.port))
		look_up(flow, &destination->name, check_address, take_passed);
	else if (allowed.count)
		dial_checked(flow, &allowed);
	else
		tell_refusal(flow, flows_refuse_unlisted(flow->all, destination));
}

void dial_direct(struct flows *all, int client, const struct destination *destination)
{
	struct flow *flow = flow_new(all, FLOW_DIRECT, client);
	if (!flow) {
		flows_refuse(all, REFUSAL_TOO_MANY, destination, NULL);
		return;
	}
	flow->destination = *destination;
	if (watch_waiting_client(flow))
		check_destination(flow);
}

static void expire_request(struct flow *flow)
{
	flow_close(flow, true);
}

static void take_request(void *context, uint32_t events)
{
	(void)events;
	struct flow *flow = context;
	ssize_t length = read_head(&flow->up, flow->client.fd);
	if (length == 0)
		return;
	unsigned status = length < 0
				  ? BAD_REQUEST
				  : tunnel_read_request(flow->up.bytes, (size_t)length, &flow->destination);
	if (status == NOT_CONNECT)
		give_up(flow, status, "not-connect",
			"this proxy takes only CONNECT; plain HTTP needs no proxy here");
	else if (status)
		give_up(flow, status, "unreadable", "the request does not name a well-formed host and port");
	else if (watch_waiting_client(flow))
		check_destination(flow);
}

void dial_proxied(struct flows *all, int client)
{
	static const struct destination proxy = { { LAYOUT_PROXY_NAME }, { .port = LAYOUT_PROXY_PORT } };
	struct flow *flow = flow_new(all, FLOW_PROXIED, client);
	if (!flow) {
		flows_refuse(all, REFUSAL_TOO_MANY, &proxy, NULL);
		return;
	}
	flow->client.ready = take_request;
	expire_after(flow, HEAD_NS, expire_request);
	if (!poller_watch(all->poller, &flow->client, EPOLLIN))
		flow_close(flow, true);
}

void dial_published(struct flows *all, int client, uint16_t port)
{
	struct flow *flow = flow_new(all, FLOW_PUBLISHED, client);
	if (!flow || !watch_waiting_client(flow))
		return;
	flow->destination.endpoint.port = port;
	connect_to(flow, &(struct resolved){ 2, { address_loopbacks[0], address_loopbacks[1] } });
}
