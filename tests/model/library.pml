/* The caller's threads, in src/lib. Each ends at once if the caller, who owns the sandbox, dies. */

#define is_readable(c) (len(command[c].answers) > 0 || !command[c].keeper_end)

/* connection_tell. A keeper that has gone needs no request. */
inline tell(type)
{
	require(no_use_after_close, C.client_end);
	if
	:: C.keeper_end -> C.requests ! type
	:: else
	fi
}

/* The pipes are closed along with the socket, so their reader stalls no longer. */
inline connection_drop()
{
	discard(C.answers);
	C.client_end = false;
	C.reader_stalls = false
}

/* process_wait: descriptor_await, then connection_peek, which leaves the answer for the other threads. */
inline cleat_wait()
{
	is_readable(c) || !C.client_end;
	require(no_use_after_close, C.client_end);
	require(reported_once, C.answers ? [ENDED] || C.answers ? [ERROR] || len(C.answers) == 0 && keeper_was_killed);
#ifdef BUG_WAIT_TAKES_THE_ANSWER
	discard(C.answers);
#endif
	C.calls--
}

/* This thread spawns a command. It may free it when no other call on it is running. */
active [COMMANDS] proctype spawner()
provided (owner_lives)
{
	byte c = _pid % COMMANDS;

	/* cleat_spawn: connection_branch, then connection_ask */
	d_step {
		is_eventful;
		C.calls = 1;
		C.client_end = true;
		if
		:: keeper_lives -> C.keeper_end = true; first ! CONNECT, c
		:: else
		fi
	};
	d_step { tell(RUN) };
	d_step {
		is_readable(c);
		C.calls = 0;
		if
		:: C.answers ? [OK] -> C.answers ? _; C.is_usable = true
		:: C.answers ? [ERROR] -> connection_drop()
		:: else -> require(reported_once, len(C.answers) == 0 && (!C.has_task || keeper_was_killed));
			connection_drop()
		fi
	};

	/* cleat_process_free: end_command unless the answer has come, then connection_drop */
	d_step {
		anything_goes && C.is_usable && C.calls == 0;
		C.is_usable = false;
		C.calls = 1;
		if
		:: !is_readable(c) -> C.was_killed = true; tell(KILL); C.reader_stalls = false
		:: else
		fi
	};
	d_step {
		is_readable(c);
		require(nothing_runs, !C.program || keeper_was_killed);
		C.calls = 0;
		connection_drop()
	}
}

active [WAITERS] proctype waiter()
provided (owner_lives)
{
	byte c;
	do
	:: d_step { anything_goes && C.is_usable -> C.calls++ };
		d_step { cleat_wait() }
	od
}

/* cleat_kill */
active proctype killer()
provided (owner_lives)
{
	byte c;
	do
	:: d_step {
		anything_goes && C.is_usable && !C.was_killed;
		C.was_killed = true;
#ifdef BUG_KILL_CLOSES_THE_SOCKET
		C.client_end = false
#else
		tell(KILL)
#endif
	}
	od
}

/* close_and_wait, for cleat_close or cleat_sandbox_free. The keeper's exit is the first connection's hang-up. */
active proctype closer()
provided (owner_lives)
{
	byte c;
	d_step {
		is_eventful;
		close_was_called = true;
		is_in_close = true;
		if
		:: keeper_lives -> first ! CLOSE, 0
		:: else
		fi
	};
	d_step {
#ifndef BUG_CLOSE_RETURNS_AT_ONCE
		!keeper_lives;
#endif
		is_in_close = false;
		for (c : 0 .. COMMANDS - 1) { require(nothing_runs, !runs(c) || keeper_was_killed) };
		c = 0
	}
}
