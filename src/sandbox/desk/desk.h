/*
 * The desk is where the keeper answers the doctor (protocol/desk.h). It describes the sandbox and takes
 * requests, but grants nothing. In a sandbox without --doctor, these functions do nothing.
 */
#pragma once

#include "sandbox/desk/status.h"

/* Gathers the requests that are made while it is on the desk's list. Set arena, and zero the rest. */
struct desk_tally {
	struct desk_tally *next;
	struct oci_arena *arena;
	struct requests requests;

	/* For a command in a kept sandbox, so that it can be told of its own limits. */
	struct desk_subject command;
	pid_t shepherd; /* its pid in the sandbox, once that is known */
};

struct desk {
	const struct sandbox *sandbox;
	int listener; /* the backend makes it listen at DESK_SOCKET, while it builds the sandbox */
	const struct job *job;
	struct desk_clients *clients;
	struct requests requests; /* of the sandbox's whole life */
	struct desk_tally *tallies;
};
#define DESK_NOT_OPEN ((struct desk){ .listener = -1 })

/* Makes the socket. Call it before the sandbox is built. */
int desk_reserve(struct desk *desk, const struct sandbox *sandbox, struct error *err);

/* Starts to answer. job is the sandbox's own. The desk must not move afterwards. */
void desk_open(struct desk *desk, struct loop *loop, const struct job *job);

void desk_begin_tally(struct desk *desk, struct desk_tally *tally);

/* It is safe to repeat, and to call for a tally that has not begun. */
void desk_end_tally(struct desk *desk, const struct desk_tally *tally);

/* What a tally has gathered, in its arena, as a report may be written when the tally is gone; or null. */
const struct requests *desk_copy_requests(const struct desk_tally *tally);

void desk_close(struct desk *desk);
