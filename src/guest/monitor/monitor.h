/*
 * The monitor stands between the keeper and the guest. Nothing that the guest says has to be true: a frame is
 * either valid where it comes, or the end of the sandbox. What a guest can make the monitor hold is bounded
 * by the lanes' windows and the number of connections.
 */
#pragma once

#include "guest/monitor/errand.h"
#include "guest/monitor/log_tail.h"
#include "guest/wire/ports.h"

enum monitor_phase { MONITOR_BOOTING, MONITOR_PREPARING, MONITOR_READY };

/* Set the first four members, and zero the rest. It must not move. */
struct monitor {
	const struct guest_spec *spec;
	const struct wall_outside *wall;
	const char *desk;           /* the path of the doctor's socket */
	struct frame_limits limits; /* for commands */

	struct oci_arena arena;
	struct loop loop;
	struct link link;
	struct lanes lanes;
	struct ports ports;
	struct errands errands;
	struct log_tail log;
	struct loop_source orders;

	enum monitor_phase phase;
	uint64_t boot_ends;
	bool is_dismissed; /* the keeper has hung up */
};

/* Takes over the guest's descriptors. monitor_close has to follow, even if this fails. */
int monitor_open(struct monitor *monitor, const struct wall_guest *guest, struct error *err);

/* Runs the loop until it is stopped. After a failure only monitor_close may follow. */
int monitor_run(struct monitor *monitor, struct error *err);

/* Words the death of the guest, and returns -1. */
int monitor_mourn(struct monitor *monitor, struct error *err);

/* Tells the keeper of the failure, unless that is null, and hangs up on every command. */
void monitor_close(struct monitor *monitor, const struct error *failure);
