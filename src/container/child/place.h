/*
 * Where the tiny init puts the program. The program leads a process group, as it would under a shell. Where
 * no cgroup says otherwise, the scheduler shares the processors among sessions. An init in the session of a
 * busy program then waits long for its turn, so one that has to end the program on time keeps its session to
 * itself.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "sys/error.h"

struct program_place {
	bool has_terminal; /* on descriptor 0; with own_session, init must not have taken control of it */
	bool own_session;
};

/*
 * As fork, but the child is in its place. Every signal must be blocked. The caller can wait for the child's
 * end, although it need not be the parent until then.
 */
pid_t place_fork(struct program_place place, struct error *err);

/* The part of that which the child does: it starts a process group, and gives that the terminal. */
int place_lead_group(struct program_place place, struct error *err);

/* Passes a signal on to the program or, if a terminal would, to its whole group. */
void place_signal(pid_t program, int number);

/* Call this for each child that a signal has stopped. It resumes those that must not stay so. */
void place_resume(struct program_place place, pid_t program, pid_t stopped, int signal_number);
