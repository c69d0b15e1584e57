/* The guest's end of a command's descriptors: pipes, socket pairs or a terminal, each with its lanes. */
#pragma once

#include "guest/wire/lane.h"

struct fitting {
	int number;
	int theirs;                /* the command's end, until it has been started; otherwise -1 */
	struct lane input, output; /* as the command sees them */
};

struct fittings {
	struct OCI_LIST(struct fitting) list;
	int terminal; /* the master side, or -1. It outlasts the lanes, as closing it would hang up */
};
#define FITTINGS_NONE ((struct fittings){ .terminal = -1 })

struct fittings_request {
	const struct frame_order *order;
	const struct frame_descriptor *descriptors;
	uint64_t command; /* its id */
};

/* fittings_close has to follow, even if this fails. */
int fittings_open(struct oci_arena *arena, struct fittings *fittings, struct lanes *lanes,
		  const struct fittings_request *request, struct error *err);

/* Closes the command's ends, once it has copies of them. */
void fittings_let_go(struct fittings *fittings);

/* The program has ended. Its input ends too, and its output so far is sent and marked. */
void fittings_flush(struct fittings *fittings);
bool fittings_are_flushed(const struct fittings *fittings);

void fittings_close(struct fittings *fittings);
