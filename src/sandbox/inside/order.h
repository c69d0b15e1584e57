/*
 * How the keeper has a command run in a kept sandbox. The processes inside are all copies of the keeper, so
 * unlike the protocol of its clients this needs no version.
 *
 *   keeper ── init ─┬─ shepherd ── program ── whatever that starts
 *                   └─ shepherd ── ...
 *
 * The keeper makes a socket pair for the command, its channel, and sends the far end to init. While init
 * forks a shepherd for it, the keeper prepares the order and puts it in. The shepherd starts the program, and
 * adopts every process that detaches itself, so the command's tree is exactly the shepherd's descendants.
 *
 *   keeper                 shepherd
 *   order              ->
 *                      <-  BEGUN      if the order asks for it; with the shepherd's pid
 *                      <-  TERMINAL   if the command has one; its master side is attached
 *                      <-  STARTED    the program has been executed; or FAILED, with the error
 *   SIGNAL or KILL     ->             at any time
 *                      <-  ENDED      the program has ended; after KILL, the whole tree has
 *
 * The channel hangs up once the tree is gone, and never before: if a shepherd is killed, init holds the
 * channel until it has killed what that one left. Commands can neither trace init or a shepherd nor reach
 * their descriptors, as those keep TINY_INIT_SHIELD. So a note cannot be forged.
 */
#pragma once

#include <sys/ioctl.h>

#include "cgroup/cgroup.h"
#include "container/launch/streams.h"
#include "supervise/ending.h"

enum order_kind {
	ORDER_EXECUTE,
	/* For these two the only argument is a file's path. The process is then not replaced by a program. */
	ORDER_WRITE_FILE, /* with what comes on standard input */
	ORDER_READ_FILE,  /* to standard output */
};

/* The part of an order that travels as it is. */
struct order_settings {
	enum order_kind kind;
	struct oci_u64 stack, file_size, open_files;
	struct oci_u64 memory, pids; /* for a guest, which keeps these itself; otherwise the cgroups do */
	bool dies_first;             /* if memory runs out, the kernel is to choose it rather than init */
	bool tells_pid;              /* the keeper has to recognise the command's processes at its desk */
	mode_t mode;                 /* of a file that ORDER_WRITE_FILE makes */

	bool has_terminal;
	struct winsize size;
	bool has_crlf; /* the terminal ends lines as a screen needs it */
};

struct order {
	struct order_settings settings;
	const char *cwd;
	struct oci_strings args, env;
	struct streams streams;      /* each is a pipe, or -1 for /dev/null or the terminal */
	struct cgroup_entry cgroups; /* the files of the branch that the program is to enter */
};

/*
 * It does not block, and the descriptors stay the sender's. It is no failure if the far end has hung up
 * already, as the channel then tells why.
 */
int order_send(int channel, const struct order *order, struct error *err);

/* Waits until the keeper has sent the order or given up, which takes it only a moment. */
int order_receive(struct oci_arena *arena, int channel, struct order *order, struct error *err);

enum note_type {
	NOTE_HANG_UP,
	NOTE_SIGNAL,
	NOTE_KILL,
	NOTE_BEGUN,
	NOTE_TERMINAL,
	NOTE_STARTED,
	NOTE_FAILED,
	NOTE_ENDED
};

struct note {
	enum note_type type;
	int value;         /* SIGNAL: its number. BEGUN: a pid. ENDED: the program's wait status */
	bool is_last;      /* ENDED: nothing of the tree is left, so the hang-up follows at once */
	uint64_t cpu_time; /* ENDED: of the processes that have been reaped, in nanoseconds */
	uint64_t max_rss;  /* ENDED: of the largest of them, in bytes */

	/* With ENDED, from a guest, in which the keeper can measure nothing. */
	bool oom_killed;
	struct oci_u64 peak_memory;
	uint64_t denials[DENIAL_COUNT];

	struct error error; /* sent only with FAILED */
};

/* Sends fd too, unless that is -1. A peer that has gone needs no note, so only KILL is worth repeating. */
bool note_send(int channel, const struct note *note, int fd);

/* Call it when the channel is readable. *fd gets a descriptor, or -1; fd itself may be null. */
struct note note_receive(int channel, int *fd);

/* Gives a new terminal the size and the line ends that were ordered. It sets errno. */
int order_set_up_terminal(int terminal, const struct order_settings *settings);
