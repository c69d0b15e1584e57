/*
 * Looks names up for the relay, in the host's /etc/hosts and then by DNS, without blocking. It is c-ares,
 * loaded on first use. The host's search domains are not tried, as that would ask for other names.
 */
#pragma once

#include "sandbox/network/host_name.h"
#include "sys/error.h"

/* False after `configure --without-cares`. */
extern const bool resolver_built;

enum { RESOLVER_MOST_ADDRESSES = 8 };

/* IPv4 comes first. None means that the name does not resolve. */
struct resolved {
	size_t count;
	struct address addresses[RESOLVER_MOST_ADDRESSES];
};

/* It must stay until done has been called, which may be before resolver_look_up returns. */
struct inquirer {
	struct inquirer *next;
	/* It is asked about every address, also those for which there is no room. Null takes all. */
	bool (*accepts)(void *context, struct address address);
	void (*done)(void *context, const struct resolved *resolved);
	void *context;
};

/*
 * Reads the host's resolv.conf, so call it before the relay is confined. Returns null on failure. With
 * is_brief, a silent server is given up after about 2 seconds instead of 14.
 */
struct resolver *resolver_open(int poller, bool is_brief, struct error *err);

/* Those who want one name at the same time share a look-up. Returns false if there are too many. */
bool resolver_look_up(struct resolver *resolver, const struct host_name *name, struct inquirer *inquirer);

/* Call it a few times a second while a look-up is open, so that it can be repeated or given up. */
void resolver_tick(struct resolver *resolver);
