/* What the processes of the model share. A socket is two queues, and a bit for each end that is still open. */

mtype = { CONNECT, CLOSE, RUN, KILL, OK, ERROR, ENDED, STARTED, FAILED, ENDED_LAST };

/* The states of a shepherd. It is DONE after an exit with 0, and LOST after any other end, until init has seen that. */
#define ABSENT 0
#define FORKED 1
#define WATCHING 2
#define DONE 3
#define LOST 4

typedef Command {
	/* The command's connection. The keeper's end also counts as open while it travels with CONNECT. */
	chan requests = [3] of { mtype };
	chan answers = [3] of { mtype };
	bit client_end, keeper_end;

	/* The client. */
	bit is_usable, was_killed, reader_stalls;
	unsigned calls : 3; /* those on this command that have not returned */

	/* The keeper: struct connection, struct task and its job. */
	bit has_connection, has_task, is_released;
	bit channel, has_started, has_ended, is_concluded, is_answered, is_abandoned, has_killed;
	mtype end_note;
	unsigned reports : 2;

	/* The channel between the keeper and the shepherd. */
	chan notes = [3] of { mtype };
	bit kill_note, is_ordered, init_holds_channel;

	/* The processes inside. */
	unsigned shepherd : 3;
	bit is_killing, has_reported, lost_shepherd;
	bit outcome_is_due, exec_failed;
	bit program, leftover;
}

Command command[COMMANDS];
#define C command[c]

/* Anything may happen to the first command. A second one only runs beside it, or there would be too many states. */
#define anything_goes (is_eventful && c == 0)

/* The sandbox's first connection, which all threads share. */
chan first = [COMMANDS + 1] of { mtype, byte };

bit owner_lives = true, keeper_lives = true, init_lives = true;
bit wants_close, is_closing, init_is_asked_to_end, init_is_ending;
bit close_was_called, is_in_close, keeper_was_killed;

/*
 * While this is set, whatever may happen can: a call begins, a program ends, a process is killed. Afterwards there
 * are only the steps that have to follow, so none of those events can hide a wait that would never return.
 */
bit is_eventful = true;

#define runs(c) (command[c].program || command[c].leftover)
#define shepherd_lives(c) (command[c].shepherd == FORKED || command[c].shepherd == WATCHING)
#define must_end(c) (command[c].was_killed || close_was_called || keeper_was_killed)

/* The four properties. Each is a variable so that spin names it when it fails. */
bit waits_return = true, no_use_after_close = true, reported_once = true, nothing_runs = true;
#ifdef ONLY /* names the one to check, as a seeded bug may break several */
#define require(property, condition) property = (condition); assert(ONLY); property = true
#else
#define require(property, condition) property = (condition); assert(property)
#endif

inline discard(queue)
{
	do
	:: queue ? _
	:: empty(queue) -> break
	od
}
