/*
 * What the monitor and the agent need from one kind of guest. See sandbox/guest/guest.h for the whole.
 *
 *   cleat-guest              is the monitor. It finds the wall by the backend's name in GUEST_SPEC.
 *   cleat-guest agent NAME   is the agent, PID 1 and root in the guest. NAME is that of a wall.
 *
 * Each is a single thread that blocks every signal, and reaps every child.
 */
#pragma once

#include "sandbox/guest/spec.h"
#include "sandbox/inside/order.h"

/* The byte stream: two pipes, or one socket or device in two descriptors. Both are close-on-exec. */
struct wall_stream {
	int in, out;
};

struct wall_guest {
	struct wall_stream stream;
	int log; /* a pipe with what the guest and its programs print, or -1; it is kept drained */
	uint64_t boot_time_ns; /* how long the agent may take to become ready */
};

enum wall_loss {
	WALL_TIMED_OUT,    /* the agent was not ready in time */
	WALL_DIED_BOOTING, /* the stream ended, or a child of the monitor did, before the agent was ready */
	WALL_DIED_RUNNING, /* the same, later */
};

/* In the monitor. */
struct wall_outside {
	/*
	 * Starts the guest's programs, and does not wait for the agent. Descriptors that the monitor
	 * inherited are close-on-exec by now, and 0 to 2 are /dev/null. A child has to reset its signals.
	 * Each child that is left unreaped has to last as long as the guest. Nothing stops them but the end
	 * of the container.
	 */
	int (*start)(struct oci_arena *arena, const struct guest_spec *spec, struct wall_guest *guest,
		     struct error *err);

	/* Called once the agent is ready, before any command, to give up privileges. It may be null. */
	int (*narrow)(const struct guest_spec *spec, struct error *err);

	/* Words a loss. log is the last few thousand bytes of it, with only printable ASCII and newlines. */
	void (*explain)(const struct guest_spec *spec, enum wall_loss loss, const char *log,
			struct error *err);
};

/* One command's processes. The kind defines it. */
struct wall_tree;

/* In the agent. */
struct wall_inside {
	/* The agent's first step. Afterwards 0 to 2 have to be open, and none of them the stream. */
	int (*connect)(struct oci_arena *arena, struct wall_stream *stream, struct error *err);

	/*
	 * Runs once the spec has come over the stream, which also carries an error back. It makes the view
	 * the root, with /proc, /dev (/dev/ptmx and /dev/pts too), /sys and the scratch space, sets up a
	 * network device if there is to be one, and applies spec's limits for all commands. The agent itself
	 * then sets the hostname, brings the loopback up, listens on its ports, and mounts a tmpfs over the
	 * doctor's folder.
	 */
	int (*prepare)(struct oci_arena *arena, const struct guest_spec *spec, struct error *err);

	/* Runs before each command. The arena lasts as long as the tree, and no number comes twice. */
	struct wall_tree *(*make_tree)(struct oci_arena *arena, uint64_t number,
				       const struct order_settings *settings, struct error *err);

	/* Runs next if the command has a terminal, with its master side. It may be null. */
	int (*add_terminal)(struct oci_arena *arena, struct wall_tree *tree, int terminal, struct error *err);

	/* The kernel's terminals send no signals, so the agent has to: see agent/keys.h. */
	bool has_mute_terminals;

	/* Runs in the command's first process, just after fork, while that is still root. Its groups then
	 * stay. */
	int (*enter_tree)(const struct wall_tree *tree, struct error *err);

	/* Sends SIGKILL to all of it. The agent repeats this every few milliseconds until the tree is empty.
	 */
	void (*kill_tree)(struct wall_tree *tree);

	/* Asked after the agent has reaped something, once the program has ended. Zombies need not count. */
	bool (*is_empty)(struct wall_tree *tree);

	/* Tells which command is asking the doctor. */
	bool (*holds)(const struct wall_tree *tree, pid_t pid);

	/*
	 * Runs just before the end is reported, so it also writes back what the host has yet to see. It fills
	 * in what it can of oom_killed, peak_memory and denials. cpu_time and max_rss come from wait4, and it
	 * may improve on them.
	 */
	void (*conclude_tree)(struct wall_tree *tree, struct note *end);

	/* The tree is empty, and may never have been entered. */
	void (*remove_tree)(struct wall_tree *tree);
};

struct wall {
	const char *name; /* the name of each of its backends begins with this */
	const struct wall_outside *outside;
	const struct wall_inside *inside;
};

extern const struct wall_outside gvisor_outside, microvm_outside;
extern const struct wall_inside gvisor_inside, microvm_inside;
