/* The processes in the sandbox: init and the shepherds in src/sandbox/inside, and the commands themselves. */

inline note_send(type)
{
	if
	:: C.channel -> C.notes ! type
	:: else
	fi
}

inline take_outcome()
{
	if
	:: C.outcome_is_due && C.exec_failed -> note_send(FAILED)
	:: C.outcome_is_due && !C.exec_failed -> note_send(STARTED)
	:: else
	fi;
	C.outcome_is_due = false
}

/* One step stands for all the sweeps that it takes until one finds nothing. */
inline sweep()
{
	C.program = false;
	C.leftover = false
}

inline forget_shepherd()
{
	C.shepherd = ABSENT; C.is_killing = false; C.has_reported = false; C.outcome_is_due = false;
	C.exec_failed = false; C.kill_note = false
}

/* A program may end, with or without leaving a process behind, which may end in turn. */
active [COMMANDS] proctype tree()
{
	byte c = _pid % COMMANDS;
	do
	:: d_step { C.program && (anything_goes || C.exec_failed) -> C.program = false }
	:: d_step { C.program && anything_goes && !C.exec_failed -> C.program = false; C.leftover = true }
	:: d_step { C.leftover && anything_goes -> C.leftover = false }
	od
}

active [COMMANDS] proctype shepherd_run()
{
	byte c = _pid % COMMANDS;
	do
	/* shepherd_run: start_program fails, or forks. Its execve may fail, and its output may find no reader. */
	:: d_step { C.shepherd == FORKED && anything_goes -> note_send(FAILED); C.shepherd = DONE }
	:: atomic {
		C.shepherd == FORKED;
		C.shepherd = WATCHING;
		C.program = true;
		C.outcome_is_due = true;
		if
		:: anything_goes -> C.exec_failed = true
		:: anything_goes -> C.reader_stalls = C.client_end
		:: skip
		fi
	}

	/* watch: take_note, take_outcome, sweep, report_end and the exit */
	:: d_step { C.shepherd == WATCHING && C.kill_note -> C.kill_note = false; C.is_killing = true }
	:: d_step { C.shepherd == WATCHING && !C.kill_note && !C.channel -> C.shepherd = LOST }
	:: d_step { C.shepherd == WATCHING && C.outcome_is_due -> take_outcome() }
	:: d_step { C.shepherd == WATCHING && C.is_killing && runs(c) -> sweep() }
	:: d_step {
		C.shepherd == WATCHING && !C.has_reported && (!runs(c) || !C.program && !C.is_killing);
		take_outcome();
		note_send((runs(c) -> ENDED : ENDED_LAST));
		C.has_reported = true
	}
	:: d_step { C.shepherd == WATCHING && C.has_reported && !runs(c) -> C.shepherd = DONE }
	od
}

/* What init does for one command. */
active [COMMANDS] proctype init_tree()
provided (init_lives && !init_is_ending)
{
	byte c = _pid % COMMANDS;
	do
	/* take_command, with refuse_command if the fork fails */
	:: d_step {
		C.is_ordered;
		C.is_ordered = false;
		C.shepherd = FORKED;
#ifndef BUG_INIT_DROPS_THE_CHANNEL
		C.init_holds_channel = true
#endif
	}
	:: d_step { C.is_ordered && anything_goes -> C.is_ordered = false; note_send(FAILED) }

	/* take_shepherds_status and kill_strays */
	:: d_step { C.shepherd == LOST && runs(c) -> sweep() }
	:: d_step { C.shepherd >= DONE && !runs(c) -> forget_shepherd(); C.init_holds_channel = false }
	od
}

/* end_sandbox, after TINY_INIT_END or the keeper's hang-up: tiny_init_finish kills and reaps all, and exits. */
active proctype init_end()
{
	byte c;
	d_step {
#ifdef BUG_INIT_OUTLIVES_THE_KEEPER
		init_is_asked_to_end;
#else
		init_is_asked_to_end || !keeper_lives;
#endif
		init_is_ending = true;
		for (c : 0 .. COMMANDS - 1) { sweep(); forget_shepherd() };
		c = 0
	};
	d_step {
		init_lives = false;
		for (c : 0 .. COMMANDS - 1) { C.is_ordered = false; C.init_holds_channel = false };
		c = 0
	}
}
