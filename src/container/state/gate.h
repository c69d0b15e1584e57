/*
 * The gate is the FIFO at which a created container's first process, init, waits for start. Init holds it
 * open for reading and writing, and execve closes it. The container's status is thus read from the kernel,
 * and cannot go stale if a command is killed:
 *
 *   no gate yet          creating
 *   it has a reader      created
 *   it has none          running, if init lives
 *
 * start writes one byte and waits for the reader to go. An init that cannot run the program leaves its error
 * in the FIFO first. Init needs only read and write, which matters under a seccomp filter.
 */
#pragma once

#include "sys/error.h"

#define GATE "gate"
#define GATE_NEXT "gate.next"

/*
 * For create. gate_create makes the FIFO as GATE_NEXT, and returns init's descriptor. gate_commit renames it
 * to GATE once the container is ready, and only then do other commands see it.
 */
int gate_create(int dir, struct error *err);
int gate_commit(int dir, struct error *err);

enum gate_state { GATE_MISSING, GATE_WAITING, GATE_PASSED };
int gate_look(int dir, enum gate_state *state, struct error *err);

/*
 * For start. Lets init go on, and succeeds once it has taken the byte and closed the gate without leaving an
 * error. That means that it has executed the program, unless it was killed on the way.
 */
int gate_release(int dir, struct error *err);

/* These two run in init. gate_wait blocks until start, and gate_report leaves an error for start to read. */
int gate_wait(int gate, struct error *err);
void gate_report(int gate, const struct error *err);
