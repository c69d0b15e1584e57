/* The operations on containers. Each returns 0, or -1 with err filled. */
#pragma once

#include "config/seccomp/watch.h"
#include "container/launch/pipes.h"
#include "container/state/request_log.h"
#include "container/state/store.h"
#include "libocispec/config.h"
#include "libocispec/state.h"
#include "sys/fd.h"

/* What init has in hand when it turns to its resident. It is confined, but its rlimits are not set. */
struct resident_start {
	int socket;   /* the resident's */
	int channel;  /* for tiny_init_finish */
	int listener; /* of the seccomp filter, if init is to answer that; or -1 */
	const struct rlimits_plan *rlimits;
};

/* Code that a tiny init runs in place of starting the program. A kept sandbox takes its commands that way. */
struct resident {
	int socket; /* stays open for it */
	/* It closes the other descriptors, which tells start that all is well. It returns only on failure. */
	int (*run)(const struct resident_start *start, struct error *err);
};

/* How a new process is connected to its caller. */
struct launch_options {
	struct streams streams; /* must be set, as zeros would make all three descriptor 0 */
	bool detach;            /* no supervisor will stay with the process: for create, and for --detach */
	const char *console_socket, *pidfd_socket, *pid_file;
	unsigned listen_fds;               /* socket activation: this many descriptors from 3 on */
	const char *listen_names;          /* $LISTEN_FDNAMES, or null */
	unsigned preserve_fds;             /* and this many after those */
	struct fd_list passed_fds;         /* and these, which are not close-on-exec */
	const struct resident *resident;   /* or null */
	const struct seccomp_watch *watch; /* or null. With it, the caller listens in the tiny init's place */
	const int *desk; /* a socket that init is to make listen beside the doctor, or null */
};

/* A process that we have started, and all that a supervisor needs to stay with it. It is our child. */
struct child {
	pid_t pid;
	int pidfd;
	int proc; /* the runtime's /proc, which stays the runtime's to close */
	struct supervision_plan supervision;
	struct cgroup_record cgroup;

	struct streams streams;    /* the caller's */
	struct pipes pipes;        /* our ends of those that the process has in their place */
	int terminal;              /* the master side of its terminal, if that is ours to relay; or -1 */
	int init_channel;          /* on which its tiny init reports the program's end, or -1 */
	int notify;                /* the socket for its sd_notify messages, or -1 */
	const char *notify_socket; /* where those messages go */

	/* Only with a watch: the listener, or -1; and the filter whose verdicts it has to give. */
	int listener;
	struct seccomp_filter filter;
};
#define CHILD_NONE \
	((struct child){ .pidfd = -1, \
			 .pipes = PIPES_NONE, \
			 .terminal = -1, \
			 .init_channel = -1, \
			 .notify = -1, \
			 .listener = -1 })

/* Closes the descriptors. It neither ends nor reaps the process. */
void child_close(struct child *child);

struct create_options {
	const char *id;
	const char *bundle; /* null for the current folder */
	const char *config; /* null for config.json in the bundle */
	struct launch_options launch;
	bool no_pivot, no_new_keyring;
	bool is_kept_sandbox;
	const char *notify_socket; /* $NOTIFY_SOCKET, or null */
	struct oci_text text;      /* if given, the config itself: no file is read */
	const char *cgroup_name;   /* if given, it takes the place of the id in the names of cgroups */
};

/*
 * container is new from CONTAINER, with the options' id. It is left open and locked, so that a caller who
 * goes on to start it need not look it up again. On failure nothing is left. The caller has called
 * self_protect.
 */
int container_create(struct container *container, const struct create_options *options, struct child *child,
		     struct error *err);

/*
 * Both let the program be executed (see gate_release), and run the poststart hooks. The first opens and locks
 * the container, and then calls the second, which the caller of container_create can call at once.
 */
int container_start(struct runtime *rt, const char *id, struct error *err);
int container_start_locked(struct container *container, struct error *err);

struct exec_options {
	const char *id;
	struct launch_options launch;
	const char *process_file; /* replaces the config's process; null to use that */
	/* Changes to that process. Zeroed members change nothing. */
	struct oci_strings args;
	const char *cwd;
	struct oci_strings env, capabilities; /* added */
	struct oci_u32 uid, gid;
	struct oci_u32s additional_gids;
	bool terminal;
	struct oci_bool no_new_privileges;
	const char *selinux_label, *apparmor_profile;

	struct oci_strings cgroups; /* [CONTROLLER:]PATH */
	bool ignore_paused;
};

/* Succeeds once the program has been executed. The caller has called self_protect. */
int container_exec(struct runtime *rt, const struct exec_options *options, struct child *process,
		   struct error *err);

int container_kill(struct runtime *rt, const char *id, int signal, bool all, struct error *err);

/* With force, a running container is killed first and a missing one is no error. */
int container_delete(struct runtime *rt, const char *id, bool force, struct error *err);

/* Deletes the container that the caller made, and no other that has since taken the id. */
int container_discard(struct container *container, struct error *err);

/* If container is a kept sandbox whose keeper has died, this deletes what it can, and returns true. */
bool container_discard_abandoned(struct container *container);

int container_pause(struct runtime *rt, const char *id, struct error *err);
int container_resume(struct runtime *rt, const char *id, struct error *err);

/* rdt holds the schemas to change, if it is set. */
int container_update(struct runtime *rt, const char *id, const struct oci_resources *resources,
		     const struct oci_intel_rdt *rdt, struct error *err);

int container_state(struct runtime *rt, const char *id, struct oci_state *state, struct error *err);

/* Sorted by id. A record that cannot be read costs a warning, not the list. */
struct container_states OCI_LIST(struct oci_state);
int container_list(struct runtime *rt, struct container_states *states, struct error *err);

/* The container's processes, by their pids on the host. */
int container_pids(struct runtime *rt, const char *id, struct cgroup_pids *pids, struct error *err);

/*
 * For `events`: the record, and a pidfd that turns readable when the container stops. Fails if it has, or if
 * it has neither a cgroup nor requests to follow. requests may be null.
 */
int container_follow(struct runtime *rt, const char *id, struct record *record, int *pidfd,
		     struct request_reader *requests, struct error *err);
