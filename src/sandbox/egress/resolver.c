#define CARES_NO_DEPRECATED

#include "sandbox/egress/resolver.h"

#include <sys/select.h>

#include <ares.h>
#include <stdlib.h>
#include <string.h>

#include "sandbox/egress/poller.h"
#include "sys/library.h"

/* From 1.31 on, c-ares keeps every answer unless this option is given. A wildcard would let that grow. */
#ifndef ARES_OPT_QUERY_CACHE
#define ARES_OPT_QUERY_CACHE 0
#endif

enum { MOST_LOOK_UPS = 512, MOST_SOCKETS = 32 };

/* Each further try waits twice as long. */
enum { FIRST_TIMEOUT_MS = 2000, TRIES = 3, BRIEF_TIMEOUT_MS = 700, BRIEF_TRIES = 2 };

const bool resolver_built = true;

struct libcares {
	LIBRARY_MEMBER(ares_init_options);
	LIBRARY_MEMBER(ares_getaddrinfo);
	LIBRARY_MEMBER(ares_freeaddrinfo);
	LIBRARY_MEMBER(ares_process_fd);
	LIBRARY_MEMBER(ares_strerror);
};

static const struct library_symbol symbols[] = {
	LIBRARY_SYMBOL(struct libcares, ares_init_options), LIBRARY_SYMBOL(struct libcares, ares_getaddrinfo),
	LIBRARY_SYMBOL(struct libcares, ares_freeaddrinfo), LIBRARY_SYMBOL(struct libcares, ares_process_fd),
	LIBRARY_SYMBOL(struct libcares, ares_strerror),     { 0 },
};

struct look_up {
	struct resolver *resolver;
	struct inquirer *inquirers; /* null in a free slot */
	struct host_name name;
};

struct server_socket {
	struct resolver *resolver;
	struct watched watched; /* it has no events in a free slot */
};

struct resolver {
	struct libcares library;
	ares_channel channel;
	int poller;
	struct server_socket sockets[MOST_SOCKETS];
	size_t slots_used; /* those after them have never been */
	struct look_up look_ups[MOST_LOOK_UPS];
};

static void serve_socket(void *context, uint32_t events)
{
	const struct server_socket *socket = context;
	const struct resolver *resolver = socket->resolver;
	int fd = socket->watched.fd;
	resolver->library.ares_process_fd(resolver->channel,
					  events & ~(uint32_t)EPOLLOUT ? fd : ARES_SOCKET_BAD,
					  events & EPOLLOUT ? fd : ARES_SOCKET_BAD);
}

/* With no slot left a socket goes unheard, and its look-ups time out. */
static void watch_socket(void *context, ares_socket_t fd, int is_read, int is_written)
{
	struct resolver *resolver = context;
	struct server_socket *found = NULL;
	for (struct server_socket *slot = resolver->sockets; slot < resolver->sockets + MOST_SOCKETS; slot++)
		if (slot->watched.events ? slot->watched.fd == fd : !found)
			found = slot;
	if (!found)
		return;
	*found = (struct server_socket){ resolver, { fd, found->watched.events, serve_socket, found } };
	poller_watch(resolver->poller, &found->watched,
		     (is_read ? EPOLLIN : 0U) | (is_written ? EPOLLOUT : 0U));
}

static int start_channel(struct resolver *resolver, bool is_brief, struct error *err)
{
	char sources[] = "fb"; /* the hosts file, and then DNS */
	struct ares_options options = {
		.flags = ARES_FLAG_NOSEARCH | ARES_FLAG_NOALIASES,
		.timeout = is_brief ? BRIEF_TIMEOUT_MS : FIRST_TIMEOUT_MS,
		.tries = is_brief ? BRIEF_TRIES : TRIES,
		.lookups = sources,
		.sock_state_cb = watch_socket,
		.sock_state_cb_data = resolver,
	};
	/* Older releases search in spite of the flag, unless the list of domains is given, and empty. */
	int given = ARES_OPT_FLAGS | ARES_OPT_TIMEOUTMS | ARES_OPT_TRIES | ARES_OPT_LOOKUPS |
		    ARES_OPT_DOMAINS | ARES_OPT_SOCK_STATE_CB | ARES_OPT_QUERY_CACHE;
	if (library_load("libcares.so.2", symbols, &resolver->library, err) < 0) {
		suggest(err, "install c-ares 1.16 or later, which Debian has as libc-ares2");
		return -1;
	}
	int status = resolver->library.ares_init_options(&resolver->channel, &options, given);
	if (status == ARES_SUCCESS)
		return 0;
	suggest(err, "check /etc/resolv.conf");
	return fail(err, ERROR_HOST, "cannot prepare to look names up: %s",
		    resolver->library.ares_strerror(status));
}

struct resolver *resolver_open(int poller, bool is_brief, struct error *err)
{
	struct resolver *resolver = calloc(1, sizeof(*resolver));
	if (!resolver) {
		error_set(err, ERROR_OUT_OF_MEMORY, ENOMEM, NULL, "cannot prepare to look names up");
		return NULL;
	}
	resolver->poller = poller;
	if (start_channel(resolver, is_brief, err) == 0)
		return resolver;
	free(resolver);
	return NULL;
}

/* Each family gets half of the room, as the host may be able to reach only one of them. */
static void add_family(struct resolved *resolved, const struct inquirer *inquirer,
		       const struct ares_addrinfo *found, int family)
{
	size_t most = resolved->count + RESOLVER_MOST_ADDRESSES / 2;
	for (const struct ares_addrinfo_node *node = found->nodes; node; node = node->ai_next) {
		if (node->ai_family != family)
			continue;
		struct address address = endpoint_from_socket(node->ai_addr).address;
		bool is_accepted = !inquirer->accepts || inquirer->accepts(inquirer->context, address);
		if (is_accepted && resolved->count < most)
			resolved->addresses[resolved->count++] = address;
	}
}

static void take_result(void *context, int status, int timeouts, struct ares_addrinfo *found)
{
	(void)timeouts;
	struct look_up *look_up = context;
	const struct resolver *resolver = look_up->resolver;
	/* The slot is free from here on, as an inquirer may go on to another name. */
	struct inquirer *next = look_up->inquirers;
	look_up->inquirers = NULL;
	while (next) {
		const struct inquirer *inquirer = next;
		next = inquirer->next;
		struct resolved resolved = { 0 };
		if (status == ARES_SUCCESS && found) {
			add_family(&resolved, inquirer, found, AF_INET);
			add_family(&resolved, inquirer, found, AF_INET6);
		}
		inquirer->done(inquirer->context, &resolved);
	}
	if (found)
		resolver->library.ares_freeaddrinfo(found);
}

bool resolver_look_up(struct resolver *resolver, const struct host_name *name, struct inquirer *inquirer)
{
	struct look_up *slot = NULL;
	for (struct look_up *open = resolver->look_ups; open < resolver->look_ups + resolver->slots_used;
	     open++) {
		if (!open->inquirers) {
			slot = open;
		} else if (strcmp(open->name.text, name->text) == 0) {
			inquirer->next = open->inquirers;
			open->inquirers = inquirer;
			return true;
		}
	}
	if (!slot && resolver->slots_used == MOST_LOOK_UPS)
		return false;
	if (!slot)
		slot = &resolver->look_ups[resolver->slots_used++];
	inquirer->next = NULL;
	*slot = (struct look_up){ resolver, inquirer, *name };
	struct ares_addrinfo_hints hints = { .ai_flags = ARES_AI_NOSORT,
					     .ai_family = AF_UNSPEC,
					     .ai_socktype = SOCK_STREAM };
	resolver->library.ares_getaddrinfo(resolver->channel, name->text, NULL, &hints, take_result, slot);
	return true;
}

void resolver_tick(struct resolver *resolver)
{
	resolver->library.ares_process_fd(resolver->channel, ARES_SOCKET_BAD, ARES_SOCKET_BAD);
}
