/*
 * The desk's connections: each brings one line, and takes one answer. Any program in the sandbox can make
 * them, so their number, their pace, their size and their time are bounded, and nothing here blocks.
 */
#pragma once

#include "libocispec/document.h"
#include "protocol/desk.h"
#include "supervise/loop.h"

enum { DESK_CLIENTS_MOST = 4 };

struct desk_client {
	struct desk_clients *all;
	struct loop_source source;
	int fd; /* -1 for a free place */
	uint64_t deadline;
	struct oci_arena arena;
	size_t received;
	char line[DESK_LINE_LONGEST];
	struct oci_text unsent; /* of the answer; null until there is one */
};

/* Returns the whole answer, from arena. line has no newline. */
typedef const char *desk_answer(void *context, struct oci_arena *arena, int client, struct oci_text line);

/* Set the first four members, and zero the rest. It must not move. */
struct desk_clients {
	struct loop *loop;
	int listener; /* stays the caller's */
	desk_answer *answer;
	void *context;

	struct loop_source source;
	uint64_t next_accept; /* by clock_now_ns */
	struct desk_client places[DESK_CLIENTS_MOST];
};

void desk_clients_open(struct desk_clients *clients);
void desk_clients_close(struct desk_clients *clients);

/*
 * Closes a connection or the listener. A client can send descriptors along, whose last close is then ours. A
 * socket among them may be set to linger for ever, so this and every read happen under an alarm.
 */
void desk_drop_socket(int *fd);
