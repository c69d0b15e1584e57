#include "guest/wire/ports.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>

#include "sys/clock.h"
#include "sys/fd.h"

#define PAUSE_AFTER_FAILURE_NS (100 * MILLISECOND_NS)

struct listener {
	struct ports *ports;
	struct listener *next;
	struct loop_source source;
	int fd;
	enum route route;
	uint16_t port;
	uint64_t pause_ends;
};

struct connection {
	struct ports *ports;
	struct connection *next;
	struct loop_source source;
	struct lane sent, received;
};

union address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

static struct link *link_of(const struct ports *ports)
{
	return ports->lanes->link;
}

static void *allocate(size_t size)
{
	void *memory = calloc(1, size);
	if (!memory)
		oci_out_of_memory();
	return memory;
}

static void remove_connection(struct connection *connection)
{
	struct ports *ports = connection->ports;
	struct connection **place = &ports->connections;
	while (*place != connection)
		place = &(*place)->next;
	*place = connection->next;
	ports->count--;
	lane_remove(&connection->sent);
	lane_remove(&connection->received);
	loop_remove(link_of(ports)->loop, &connection->source);
	loop_stop(link_of(ports)->loop);
	free(connection);
}

/* A reset is passed on as one, so that a peer cannot take half of the data for the whole. */
static int tend_connection(void *context, struct loop_wait *wait, struct error *err)
{
	(void)wait;
	(void)err;
	struct connection *connection = context;
	struct lane *sent = &connection->sent;
	struct lane *received = &connection->received;
	if (received->is_done && received->end == END_RESET)
		lane_close(sent);
	if (sent->is_done && received->is_done)
		remove_connection(connection);
	return 0;
}

static void open_connection(struct ports *ports, int fd, uint64_t sent_id, uint64_t received_id)
{
	struct connection *connection = allocate(sizeof(*connection));
	*connection = (struct connection){ ports, ports->connections, { tend_connection, NULL, connection } };
	ports->connections = connection;
	ports->count++;
	/* The bytes have been gathered once already. */
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (copy < 0)
		fd_drop(&fd);
	lane_open_source(ports->lanes, &connection->sent, sent_id, fd, false);
	lane_open_sink(ports->lanes, &connection->received, received_id, copy, false);
	connection->received.passes_reset = true;
	loop_add(link_of(ports)->loop, &connection->source);
}

static int await_client(void *context, struct loop_wait *wait, struct error *err)
{
	(void)err;
	const struct listener *listener = context;
	if (listener->pause_ends && clock_now_ns() < listener->pause_ends)
		wait->deadline = listener->pause_ends;
	else if (listener->ports->count < PORTS_MOST_CONNECTIONS)
		*wait = (struct loop_wait){ listener->fd, POLLIN, LOOP_NEVER };
	return 0;
}

static struct frame_connection describe_client(const struct listener *listener, int client)
{
	const struct ports *ports = listener->ports;
	struct frame_connection request = { (uint16_t)listener->route, listener->port };
	union address own = { 0 };
	if (listener->route == ROUTE_DOCTOR)
		request.asker = ports->identify(ports->context, client);
	if (listener->route == ROUTE_IPV4 && getsockname(client, &own.any, &(socklen_t){ sizeof(own) }) == 0)
		request.address = ntohl(own.v4.sin_addr.s_addr);
	return request;
}

static int accept_client(void *context, short revents, struct error *err)
{
	(void)revents;
	(void)err;
	struct listener *listener = context;
	struct link *link = link_of(listener->ports);
	int client = accept4(listener->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
	listener->pause_ends = client < 0 && errno != EAGAIN ? clock_now_ns() + PAUSE_AFTER_FAILURE_NS : 0;
	if (client < 0)
		return 0;
	struct frame_connection request = describe_client(listener, client);
	uint64_t id = link_take_ids(link, link->side, 2);
	link_send(link, FRAME_CONNECT, id, &request, sizeof(request));
	open_connection(listener->ports, client, id, id + 1);
	return 0;
}

static void add_listener(struct ports *ports, int fd, enum route route, uint16_t port)
{
	struct listener *listener = allocate(sizeof(*listener));
	*listener = (struct listener){
		ports, ports->listeners, { await_client, accept_client, listener }, fd, route, port
	};
	ports->listeners = listener;
	loop_add(link_of(ports)->loop, &listener->source);
}

/* Returns a socket of the address's family. */
static int make_socket(enum route route, uint32_t address, uint16_t port, union address *result)
{
	*result = (union address){ .v6 = { AF_INET6, htons(port), .sin6_addr = IN6ADDR_LOOPBACK_INIT } };
	if (route == ROUTE_IPV4)
		result->v4 = (struct sockaddr_in){ AF_INET, htons(port), { htonl(address) } };
	return socket(result->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

int ports_listen(struct ports *ports, enum route route, uint32_t address, uint16_t port)
{
	union address own;
	scoped_fd fd = make_socket(route, address, port, &own);
	if (fd < 0 || bind(fd, &own.any, sizeof(own)) < 0 || listen(fd, SOMAXCONN) < 0)
		return -1;
	add_listener(ports, fd_take(&fd), route, port);
	return 0;
}

void ports_add_doctor(struct ports *ports, int fd)
{
	add_listener(ports, fd, ROUTE_DOCTOR, 0);
}

/* The loopback has refused by the time that connect returns. A later failure shows as a reset. */
int ports_dial(enum route route, uint32_t address, uint16_t port)
{
	union address peer;
	int failure = 0;
	scoped_fd fd = make_socket(route, address, port, &peer);
	if (fd < 0 || (connect(fd, &peer.any, sizeof(peer)) < 0 && errno != EINPROGRESS))
		return -1;
	if (getsockopt(fd, SOL_SOCKET, SO_ERROR, &failure, &(socklen_t){ sizeof(failure) }) < 0 || failure)
		return -1;
	return fd_take(&fd);
}

int ports_take(struct ports *ports, const struct frame *frame, struct error *err)
{
	struct link *link = link_of(ports);
	if (frame->id != link_take_ids(link, link->side == SIDE_AGENT ? SIDE_MONITOR : SIDE_AGENT, 2))
		return frame_refuse(err, "a connection has the wrong id");
	/* Both sides may accept at once, so there is room for as many again. */
	int fd = -1;
	if (ports->count >= (size_t)2 * PORTS_MOST_CONNECTIONS) {
		link_send(link, FRAME_END, frame->id + 1, &(uint32_t){ END_RESET }, sizeof(uint32_t));
		link_send(link, FRAME_CLOSE, frame->id, NULL, 0);
		return 0;
	}
	if (ports->dial(ports->context, &frame->connection, &fd, err) < 0)
		return -1;
	open_connection(ports, fd, frame->id + 1, frame->id);
	return 0;
}

bool ports_are_sending(const struct ports *ports)
{
	for (const struct connection *connection = ports->connections; connection;
	     connection = connection->next)
		if (!connection->sent.is_done)
			return true;
	for (const struct listener *listener = ports->listeners; listener; listener = listener->next)
		if (fd_wait(listener->fd, POLLIN, 0) > 0)
			return true;
	return false;
}

void ports_close(struct ports *ports)
{
	for (struct connection *connection = ports->connections, *next; connection; connection = next) {
		next = connection->next;
		remove_connection(connection);
	}
	while (ports->listeners) {
		struct listener *listener = ports->listeners;
		ports->listeners = listener->next;
		loop_remove(link_of(ports)->loop, &listener->source);
		close(listener->fd);
		free(listener);
	}
}
