/*
 * The FIFO at which a created container waits. Init holds it open for reading and writing, and execve closes
 * it, so the kernel keeps the container's status and no command can die between a change and its record:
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

/* Returns init's end. The gate does not count until gate_commit. */
int gate_create(int dir, struct error *err);
int gate_commit(int dir, struct error *err);

enum gate_state { GATE_MISSING, GATE_WAITING, GATE_PASSED };
int gate_look(int dir, enum gate_state *state, struct error *err);

/* For start. Succeeds once init has executed the program. */
int gate_open(int dir, struct error *err);

/* For init. */
int gate_wait(int gate, struct error *err);
void gate_report(int gate, const struct error *err);
