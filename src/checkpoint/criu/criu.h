/*
 * Runs the program `criu swrk` and talks to it over a socket, for one request. No library of CRIU's is used.
 * criu_exec runs in the child that becomes CRIU, and the rest in the runtime.
 */
#pragma once

#include "checkpoint/criu/rpc.h"
#include "sys/error.h"

/* False after `configure --without-criu`. */
extern const bool criu_built;

struct criu {
	struct oci_arena *arena;
	const char *program;
	const char *search_path; /* for the programs that it runs in turn, such as iptables */
	const char *log_path;
	int log;
	int socket, peer; /* our end and CRIU's */
};
#define CRIU(memory) ((struct criu){ memory, .log = -1, .socket = -1, .peer = -1 })
void criu_close(struct criu *criu);

/* Looks in search_path, which may be null, and then in the system's folders. */
int criu_find(struct criu *criu, const char *search_path, struct error *err);

/* Makes the socket, and the log in the folder work. */
int criu_open(struct criu *criu, int work, const char *log_path, struct error *err);

/* Executes CRIU, which inherits the descriptors in passed. Returns only on failure. */
int criu_exec(const struct criu *criu, const int *passed, size_t count, struct error *err);

/*
 * Handles an event that CRIU announces. CRIU waits meanwhile, and undoes its work if the listener fails. *fd
 * is a descriptor that came with the event, or -1. The listener may keep it with fd_take.
 */
typedef int criu_listener(void *context, const struct rpc_reply *event, int *fd, struct error *err);

/* Sends the request and waits for its outcome. CRIU then exits. */
int criu_call(struct criu *criu, enum rpc_type type, const struct protobuf_writer *options,
	      criu_listener *listener, void *context, struct error *err);
