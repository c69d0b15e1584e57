/*
 * The keeper, in src/sandbox/kept. It has one thread, and the order of the sources on its loop is not fixed. So
 * each call of a source is one indivisible step, and any step that is due may come next.
 */

inline close_keeper_end()
{
	discard(C.requests);
	C.keeper_end = false
}

inline forget_connection()
{
	C.has_connection = false; C.has_started = false; C.has_ended = false; C.is_concluded = false;
	C.is_abandoned = false; C.has_killed = false; C.end_note = 0; C.is_released = true
}

/* The kernel closes every socket, also those on their way. Forgetting the keeper's memory saves states. */
inline exit_keeper(c)
{
	keeper_lives = false;
	wants_close = false;
	is_closing = false;
	do
	:: first ? _, _
	:: empty(first) -> break
	od;
	for (c : 0 .. COMMANDS - 1) {
		close_keeper_end();
		discard(C.notes);
		C.channel = false;
		forget_connection()
	};
	c = 0
}

inline send_answer(type)
{
	require(no_use_after_close, !C.is_released);
	if
	:: C.keeper_end && C.client_end -> C.answers ! type
	:: else
	fi
}

inline hang_up()
{
#ifndef BUG_HANG_UP_KILLS_NOTHING
	C.is_abandoned = C.is_abandoned || C.has_task && !C.is_answered;
#endif
	close_keeper_end()
}

inline tell_of_start()
{
	if
	:: !C.has_started -> C.has_started = true; send_answer(OK)
	:: else
	fi
}

/* begin_task: check_open, then task_begin, whose send_order fails if init is gone. */
inline begin_task()
{
	if
	:: wants_close || is_closing || !init_lives -> send_answer(ERROR); hang_up()
	:: else -> C.has_task = true; C.channel = true; C.is_ordered = true
	fi
}

#ifdef BUG_KEEPER_KEEPS_THE_FAR_END
#define far_end_is_open true
#else
#define far_end_is_open (C.is_ordered || C.init_holds_channel || shepherd_lives(c))
#endif

#ifdef BUG_RELEASE_AT_HANG_UP
#define is_over (!C.keeper_end)
#else
#define is_over (C.has_task -> C.is_answered && !C.channel : !C.keeper_end)
#endif

#ifdef BUG_KILL_WAITS_FOR_THE_READER
#define relay_is_done (!C.reader_stalls)
#else
#define relay_is_done (!C.reader_stalls || C.is_abandoned)
#endif

#define can_be_ended (anything_goes && C.has_connection && C.has_task && !C.is_abandoned)
#define lives_on (C.end_note == ENDED && !C.has_killed)

active [COMMANDS] proctype connection_and_task()
provided (keeper_lives)
{
	byte c = _pid % COMMANDS;
	mtype note;
	do
	/* connection.c: hear and obey */
	:: d_step { C.has_connection && C.requests ? [RUN] -> C.requests ? _; begin_task() }
	:: d_step { C.has_connection && C.requests ? [KILL] -> C.requests ? _; C.is_abandoned = true }
	:: d_step { C.has_connection && C.keeper_end && !C.client_end && len(C.requests) == 0 -> hang_up() }

	/* connection.c: prepare and release */
	:: d_step { C.has_connection && is_over -> hang_up(); forget_connection() }

	/* task.c: take_note */
	:: d_step {
		C.channel && len(C.notes) > 0;
		C.notes ? note;
		if
		:: note == STARTED -> tell_of_start()
		:: note != STARTED && C.end_note != FAILED -> C.end_note = note
		:: else
		fi;
		note = 0
	}
	:: d_step { C.channel && len(C.notes) == 0 && !far_end_is_open -> C.channel = false }

	/* A timeout comes, or task_abort is called. */
	:: d_step { can_be_ended -> C.is_abandoned = true }
	:: d_step { can_be_ended -> C.is_abandoned = true; C.end_note = FAILED }

	/* limits_check after job_abandon, and kill_tree. A command without a cgroup has only the note. */
	:: d_step { C.channel && C.is_abandoned && !C.has_killed -> C.has_killed = true; C.kill_note = true }

	/* task.c: advance, with take_end, conclude and answer */
	:: d_step {
		C.has_connection && C.has_task && !C.has_ended && (!C.channel || lives_on);
#ifndef BUG_OK_AFTER_THE_OUTPUT
		if
		:: C.end_note != FAILED -> tell_of_start()
		:: else
		fi;
#endif
		C.has_ended = true
	}
	:: d_step { C.has_ended && !C.is_concluded && relay_is_done -> C.is_concluded = true }
	:: d_step {
#if defined BUG_ANSWER_BEFORE_THE_KILL_IS_OVER
		C.is_concluded && !C.is_answered;
#elif defined BUG_ANSWER_AGAIN_AT_THE_END
		C.is_concluded && !C.is_answered && (!C.channel || !C.has_killed && C.reports == 0);
#else
		C.is_concluded && !C.is_answered && (!C.channel || !C.has_killed);
#endif
		C.reports++;
		require(reported_once, C.reports == 1);
		require(nothing_runs, !C.program && !(C.has_killed && C.leftover));
		if
		:: C.end_note == FAILED -> send_answer(ERROR)
#ifdef BUG_OK_AFTER_THE_OUTPUT
		:: else -> tell_of_start(); send_answer(ENDED)
#else
		:: else -> send_answer(ENDED)
#endif
		fi;
#ifdef BUG_ANSWER_AGAIN_AT_THE_END
		C.is_answered = !C.channel
#else
		C.is_answered = true
#endif
	}
	od
}

#define is_running(c) (command[c].has_task && !command[c].is_answered)
#ifdef BUG_EXIT_WITHOUT_LAST_ANSWERS
#define has_answered_all true
#else
#define has_answered_all (!is_running(0) && !is_running(COMMANDS - 1))
#endif

active proctype keeper()
provided (keeper_lives)
{
	byte c;
	do
	/* connection.c: hear, obey and hang_up, for the first connection */
	:: d_step { first ? [CONNECT, _] -> first ? _, c; C.has_connection = true; c = 0 }
	:: d_step { first ? [CLOSE, _] -> first ? _, _; wants_close = true }
#ifndef BUG_OWNER_IS_NOT_WATCHED
	:: d_step { !NAMED && !owner_lives && len(first) == 0 && !wants_close -> wants_close = true }
#endif

	/* kept.c: prepare, and ask_init_to_end in container_job.c */
	:: d_step { wants_close && !init_is_asked_to_end -> init_is_asked_to_end = true }

	/* kept.c: supervisor_wait returns to serve, and answer_last_tasks calls connections_abandon */
	:: d_step {
		!init_lives && !is_closing;
		is_closing = true;
		for (c : 0 .. COMMANDS - 1) { C.is_abandoned = C.has_connection && C.has_task };
		c = 0
	}

	/* kept.c: connections_close, the backend's close, and the exit */
	:: d_step { is_closing && has_answered_all -> exit_keeper(c) }
	od
}
