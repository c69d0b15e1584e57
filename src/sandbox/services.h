/*
 * What the keeper runs beside a sandbox: its network, the watch for --why, and the doctor's desk. Each is
 * there only if the plan asks for it. They serve the sandbox as a whole, so what they have to say of one
 * command is whatever happens while that command's tally is open.
 */
#pragma once

#include "sandbox/backend/choose.h"
#include "sandbox/desk/desk.h"
#include "sandbox/network/network.h"
#include "sandbox/why/watch.h"

struct services {
	const struct sandbox *sandbox;
	struct network network;
	struct watch watch;
	struct desk desk;
	bool has_started; /* the backend's spawn has succeeded, so a command may have run */
};
#define SERVICES_NOT_STARTED(sandbox) \
	((struct services){ sandbox, NETWORK_NOT_STARTED, WATCH_NOT_STARTED, DESK_NOT_OPEN })
void services_close(struct services *services);
#define scoped_services __attribute__((cleanup(services_close))) struct services

/* Call it before the sandbox is built. */
int services_reserve(struct services *services, struct error *err);

/* Call it once the sandbox is built, before its command starts. */
int services_start(struct services *services, struct error *err);

/* Starts the sandbox's job, as the backend's spawn does, and opens the desk. */
struct job *services_spawn(struct services *services, struct loop *loop, struct error *err);

/* Set arena and plan, and zero the rest. It must not move while it is open. */
struct tally {
	struct oci_arena *arena;
	const struct sandbox_plan *plan; /* the command's */
	struct network_tally *network;   /* null if there is no rule */
	struct watch_tally watch;
	struct desk_tally desk;
};

void services_begin_tally(struct services *services, struct tally *tally);

/* It is safe to repeat, and to call for a tally that has not begun. */
void services_end_tally(struct services *services, struct tally *tally);

/* Completes the ending from a tally that has ended. failure is null unless cleat itself has failed. */
void services_account(const struct services *services, const struct tally *tally, struct ending *ending,
		      struct error *failure);
