#include "sandbox/egress/gateway.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "sandbox/egress/dial.h"
#include "sandbox/egress/dns.h"
#include "sandbox/network/layout.h"

/* A flood at one socket must not keep us from the others. */
enum { MOST_IN_A_TURN = 16, MOST_TO_CATCH_UP = 1024 };

struct gateway_socket {
	struct gateway *gateway;
	struct gateway_socket *next;
	struct watched watched;
	/* Serves one connection or packet. Returns false if there was none. */
	bool (*serve)(const struct gateway_socket *socket);
	uint16_t port; /* the sandbox's, if this is a published one */
};

static bool is_own_service(struct endpoint endpoint, uint16_t port)
{
	return endpoint.port == port &&
	       address_equals(endpoint.address, layout_address(0, LAYOUT_GATEWAY_NUMBER));
}

static bool accept_client(const struct gateway_socket *socket)
{
	struct gateway *gateway = socket->gateway;
	int client = accept4(socket->watched.fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
	if (client < 0)
		return false;
	union socket_address address = { 0 };
	getsockname(client, &address.any, &(socklen_t){ sizeof(address) });
	struct destination destination =
		stand_ins_find(&gateway->stand_ins, endpoint_from_socket(&address.any));
	if (socket->port)
		dial_published(&gateway->flows, client, socket->port);
	else if (is_own_service(destination.endpoint, LAYOUT_PROXY_PORT))
		dial_proxied(&gateway->flows, client);
	else
		dial_direct(&gateway->flows, client, &destination);
	return true;
}

/* Programs ask for the names of their own machine and addresses as a matter of routine. */
static bool is_routine(const char *name)
{
	const char *dot = strrchr(name, '.');
	if (dot)
		return strcmp(dot, ".arpa") == 0 || strcmp(dot, ".localhost") == 0;
	return strcmp(name, "localhost") == 0 || strcmp(name, "ip6-localhost") == 0 ||
	       strcmp(name, "ip6-loopback") == 0;
}

static void refuse_name(struct flows *flows, const struct dns_query *query)
{
	if (!*query->name.text)
		flows_refuse(flows, REFUSAL_UNREADABLE, &(struct destination){ { "(no host name)" } }, NULL);
	else if (!is_routine(query->name.text))
		flows_refuse(flows, REFUSAL_NOT_ALLOWED, &(struct destination){ query->name },
			     query->name.text);
}

/* Returns the number of the address that a name has in the sandbox, or 0. */
static uint32_t find_number(struct gateway *gateway, const struct dns_query *query)
{
	if (strcmp(query->name.text, LAYOUT_PROXY_NAME) == 0)
		return LAYOUT_GATEWAY_NUMBER;
	if (rules_allow_name(gateway->flows.plan->rules, &query->name, 0))
		return stand_ins_number(&gateway->stand_ins, &query->name);
	refuse_name(&gateway->flows, query);
	return 0;
}

static bool answer_query(const struct gateway_socket *socket)
{
	struct gateway *gateway = socket->gateway;
	uint8_t message[DNS_LARGEST_MESSAGE];
	union socket_address sender;
	socklen_t size = sizeof(sender);
	struct dns_query query;
	ssize_t length = recvfrom(socket->watched.fd, message, sizeof(message), 0, &sender.any, &size);
	if (length < 0 || !dns_read_query(message, (size_t)length, &query))
		return length >= 0;

	uint32_t number = find_number(gateway, &query);
	bool is_v6 = query.type == DNS_TYPE_AAAA && gateway->families > 1 && number != LAYOUT_GATEWAY_NUMBER;
	struct address address = layout_address(is_v6, number);
	bool has_address = number && (query.type == DNS_TYPE_A || is_v6);
	size_t answer = dns_write_answer(message, &query, number, has_address ? &address : NULL);
	sendto(socket->watched.fd, message, answer, 0, &sender.any, size);
	return true;
}

/* Reads where a packet was going. The sandbox has no raw socket, so the kernel has written the headers. */
static bool receive_packet(int fd, struct endpoint *target)
{
	enum { V4_ADDRESS_AT = 16, PORT_AT = 2 };
	uint8_t bytes[64] = { 0 };
	union {
		struct cmsghdr header;
		char room[CMSG_SPACE(sizeof(struct in6_pktinfo))];
	} control;
	struct msghdr packet = {
		.msg_iov = &(struct iovec){ bytes, sizeof(bytes) },
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = sizeof(control),
	};
	if (recvmsg(fd, &packet, 0) < 0)
		return false;
	size_t header_size = 0;
	if (packet.msg_controllen) {
		memcpy(target->address.bytes, control.room + CMSG_LEN(0), sizeof(struct in6_addr));
	} else {
		header_size = (size_t)(bytes[0] & 0xf) * 4;
		target->address = address_loopbacks[0];
		memcpy(target->address.bytes + ADDRESS_V4_OFFSET, bytes + V4_ADDRESS_AT,
		       sizeof(struct in_addr));
	}
	target->port = (uint16_t)(bytes[header_size + PORT_AT] << 8 | bytes[header_size + PORT_AT + 1]);
	return true;
}

/* Whether a connection gets as far as a listener, where it is judged. See network/layout.h. */
static bool reaches_listener(const struct network_plan *plan, struct endpoint target)
{
	bool is_routed = layout_number(target.address);
	for_each(rule, plan->rules)
		is_routed |= rule->kind == RULE_RANGE && range_has(rule->range, target.address);
	return (is_routed && ports_have(plan->ports, target.port)) ||
	       is_own_service(target, LAYOUT_PROXY_PORT);
}

/* The kernel has refused it already. This only makes a note. */
static bool watch_tcp(const struct gateway_socket *socket)
{
	struct gateway *gateway = socket->gateway;
	struct endpoint target;
	if (!receive_packet(socket->watched.fd, &target))
		return false;
	struct destination destination = stand_ins_find(&gateway->stand_ins, target);
	if (!reaches_listener(gateway->flows.plan, target))
		flows_refuse_unlisted(&gateway->flows, &destination);
	return true;
}

static bool watch_udp(const struct gateway_socket *socket)
{
	struct gateway *gateway = socket->gateway;
	struct endpoint target;
	if (!receive_packet(socket->watched.fd, &target))
		return false;
	struct destination destination = stand_ins_find(&gateway->stand_ins, target);
	if (!is_own_service(target, LAYOUT_DNS_PORT))
		flows_refuse(&gateway->flows, REFUSAL_NOT_TCP, &destination, NULL);
	return true;
}

static void serve_up_to(const struct gateway_socket *socket, size_t most)
{
	while (most-- && socket->serve(socket))
		;
}

static void serve_some(void *context, uint32_t events)
{
	(void)events;
	serve_up_to(context, MOST_IN_A_TURN);
}

static int add_socket(struct gateway *gateway, int fd, bool (*serve)(const struct gateway_socket *socket),
		      uint16_t port)
{
	struct gateway_socket *socket = malloc(sizeof(*socket));
	if (!socket)
		return -1;
	*socket = (struct gateway_socket){
		gateway, gateway->sockets, { fd, 0, serve_some, socket }, serve, port
	};
	gateway->sockets = socket;
	return poller_watch(gateway->flows.poller, &socket->watched, EPOLLIN) ? 0 : -1;
}

int gateway_add(struct gateway *gateway, enum socket_role role, int fd)
{
	if (role == ROLE_LISTENER)
		return add_socket(gateway, fd, accept_client, 0);
	if (role == ROLE_DNS)
		return add_socket(gateway, fd, answer_query, 0);
	return add_socket(gateway, fd, role == ROLE_TCP_WATCH ? watch_tcp : watch_udp, 0);
}

int gateway_add_published(struct gateway *gateway, int listener, uint16_t port)
{
	return add_socket(gateway, listener, accept_client, port);
}

void gateway_catch_up(struct gateway *gateway)
{
	for (const struct gateway_socket *socket = gateway->sockets; socket; socket = socket->next)
		if (!socket->port)
			serve_up_to(socket, MOST_TO_CATCH_UP);
}
