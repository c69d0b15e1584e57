/* The check that the readers of TLS and HTTP share: is this the name that the client has dialled? Pure. */
#pragma once

#include "sandbox/network/host_name.h"

/* What a reader has made of a client's bytes so far. */
enum reading {
	READING_GOES_ON,    /* they may pass, and it wants to see the next ones */
	READING_DONE,       /* these and all later ones may pass */
	READING_WRONG_NAME, /* they must not pass */
	READING_UNREADABLE, /* nor these, as a server might find a name in them where we find none */
};

struct shown {
	const struct destination *dialled; /* by name */
	struct destination wrong;          /* after READING_WRONG_NAME */
};

/* Takes HOST or HOST:PORT. A client may also show the address that has stood for the name. */
enum reading shown_check(struct shown *shown, const char *bytes, size_t length);
