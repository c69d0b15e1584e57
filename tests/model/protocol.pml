/*
 * A model of src/protocol/protocol.h, from the threads that call libcleat down to a command's processes. It starts
 * with a kept sandbox that is open. tests/model/run checks it, and says which sizes and seeded bugs there are.
 *
 * Comments name the functions that each step stands for, so change the model along with them. It leaves out the
 * contents of messages, SIGNAL and RESIZE, terminals, copies, the door and one-off sandboxes. It has no clocks: a
 * timeout may come at any moment or never, and no wait may depend on the code's deadlines of last resort.
 *
 * The properties are assertions, also the one about deadlock: a wait for a program that runs on is no fault, so
 * spin's own search for blocked processes is switched off, and the judge does that job.
 */

#include "state.pml"
#include "library.pml"
#include "keeper.pml"
#include "inside.pml"

/* Up to DEATHS processes are killed, each at any moment. */
active proctype fate()
provided (is_eventful)
{
	byte c, deaths;
	do
	:: d_step {
		deaths < DEATHS && owner_lives;
		deaths++;
		owner_lives = false;
		for (c : 0 .. COMMANDS - 1) { connection_drop() };
		c = 0
	}
	:: d_step { deaths < DEATHS && keeper_lives -> deaths++; keeper_was_killed = true; exit_keeper(c) }
	:: d_step { deaths < DEATHS && shepherd_lives(c) -> deaths++; C.shepherd = LOST; C.lost_shepherd = true }
	:: d_step { is_eventful = false; deaths = 0 }
	od
}

/* Nothing can move, so whatever still runs or waits will do so for ever, and needs a reason. */
active proctype judge()
{
	byte c;
	timeout;
	d_step {
		for (c : 0 .. COMMANDS - 1) {
			require(waits_return, !owner_lives || C.calls == 0 ||
				C.is_usable && !must_end(c) && (C.program || C.reader_stalls));
			require(nothing_runs, !runs(c) || !must_end(c) && !C.lost_shepherd &&
				(owner_lives || NAMED && C.is_answered && !C.program));
			require(reported_once, !C.has_task || C.reports == 1 || keeper_was_killed ||
				C.program || C.reader_stalls && !must_end(c))
		};
		c = 0;
		require(waits_return, !owner_lives || !is_in_close);
		require(nothing_runs, !keeper_lives && !init_lives || !close_was_called && (owner_lives || NAMED) &&
			!keeper_was_killed)
	}
}
