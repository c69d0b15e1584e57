/*
 * A real monitor between two stand-ins, all in one thread: the keeper, and an agent that sends whatever it is
 * told to. The unit tests and the fuzz target share it. A failure of the stand-ins themselves aborts.
 */
#pragma once

#include <assert.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>

#include "guest/monitor/monitor.h"
#include "libocispec/list.h"
#include "sys/unix_socket.h"

struct stage {
	struct oci_arena arena;
	struct guest_spec spec;
	struct monitor monitor;
	struct loop_source clock;
	bool is_hasty; /* the monitor gets few turns after each step, and may fall behind */
	unsigned turns_left;
	struct oci_u64 file_size; /* of each order */
	bool is_over;
	struct error failure; /* of the monitor, once it is over */

	int orders;        /* the keeper's end */
	int stream, log;   /* the guest's ends */
	struct buffer got; /* from the monitor */
};

/* The keeper's ends of one command's channel and pipes. */
struct client {
	int channel;
	int input, output, errors;
};

static inline void stage_explain(const struct guest_spec *spec, enum wall_loss loss, const char *log,
				 struct error *err)
{
	(void)spec;
	error_set(err, ERROR_PROCESS_DIED, 0, NULL, "loss %d: %s", (int)loss, log);
}

/* Keeps the monitor from ever waiting. */
static inline int stage_count_turn(void *context, struct loop_wait *wait, struct error *err)
{
	(void)err;
	struct stage *stage = context;
	wait->deadline = 0;
	if (!stage->turns_left || !--stage->turns_left)
		loop_stop(&stage->monitor.loop);
	return 0;
}

static inline void stage_pair(int type, int *ours, int *theirs)
{
	int ends[2];
	int result = type ? socketpair(AF_UNIX, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends)
			  : pipe2(ends, O_NONBLOCK | O_CLOEXEC);
	assert(result == 0);
	*ours = ends[0];
	*theirs = ends[1];
}

/* The stage is zeroed, but for what its spec is to have. */
static inline void stage_open(struct stage *stage)
{
	static const struct wall_outside wall = { .explain = stage_explain };
	struct wall_guest guest = { .boot_time_ns = 3600 * SECOND_NS };
	int orders = -1;
	signal(SIGPIPE, SIG_IGN);
	stage_pair(SOCK_SEQPACKET, &stage->orders, &orders);
	stage_pair(SOCK_STREAM, &stage->stream, &guest.stream.in);
	stage_pair(0, &guest.log, &stage->log);
	guest.stream.out = fcntl(guest.stream.in, F_DUPFD_CLOEXEC, 0);
	stage->spec.orders = (uint32_t)orders;
	stage->monitor.spec = &stage->spec;
	stage->monitor.wall = &wall;
	stage->monitor.desk = stage->monitor.desk ? stage->monitor.desk : "/dev/null";
	int result = monitor_open(&stage->monitor, &guest, &stage->failure);
	assert(result == 0);
	stage->clock = (struct loop_source){ stage_count_turn, NULL, stage };
	loop_add(&stage->monitor.loop, &stage->clock);
}

/* Gives the monitor enough turns to do all that is due. */
static inline void stage_run(struct stage *stage)
{
	for (stage->turns_left = stage->is_hasty ? 2 : 12; stage->turns_left && !stage->is_over;)
		if (monitor_run(&stage->monitor, &stage->failure) < 0) {
			monitor_close(&stage->monitor, &stage->failure);
			stage->is_over = true;
		}
}

static inline void stage_close(struct stage *stage)
{
	if (!stage->is_over)
		monitor_close(&stage->monitor, NULL);
	close((int)stage->spec.orders);
	fd_drop(&stage->orders);
	fd_drop(&stage->stream);
	fd_drop(&stage->log);
	buffer_clear(&stage->got);
	oci_arena_free(&stage->arena);
}

/* Returns false if the monitor does not take it all. */
static inline bool agent_write(struct stage *stage, const void *bytes, size_t length)
{
	for (size_t sent = 0; sent < length;) {
		ssize_t count = write(stage->stream, (const char *)bytes + sent, length - sent);
		if (count < 0)
			return false;
		sent += (size_t)count;
		stage_run(stage);
	}
	return true;
}

static inline bool agent_send(struct stage *stage, uint32_t type, uint64_t id, const void *payload,
			      size_t length)
{
	struct buffer frame = { 0 };
	buffer_add(&frame, &(struct frame_header){ type, (uint32_t)length, id }, sizeof(struct frame_header));
	buffer_add(&frame, payload, length);
	bool is_taken = agent_write(stage, buffer_front(&frame), frame.length);
	buffer_clear(&frame);
	return is_taken;
}

/* Adds what the monitor has sent to stage->got. */
static inline void agent_read(struct stage *stage)
{
	char bytes[1 << 16];
	stage_run(stage);
	for (ssize_t length; (length = read(stage->stream, bytes, sizeof(bytes))) > 0; stage_run(stage))
		buffer_add(&stage->got, bytes, (size_t)length);
}

static inline void stage_boot(struct stage *stage)
{
	struct error outcome = { .message = "none" };
	agent_send(stage, FRAME_AWAKE, 0, NULL, 0);
	agent_send(stage, FRAME_READY, 0, NULL, 0);
	ssize_t length = read(stage->orders, &outcome, sizeof(outcome));
	assert(length == sizeof(outcome) && !*outcome.message);
}

enum client_kind { CLIENT_PIPES, CLIENT_ONE_OUTPUT, CLIENT_TERMINAL };

/* Orders the command `program argument`. */
static inline struct client keeper_order(struct stage *stage, enum client_kind kind, const char *argument)
{
	struct client client = { -1, -1, -1, -1 };
	struct order order = { { .has_terminal = kind == CLIENT_TERMINAL, .size = { 24, 80 } },
			       "/",
			       .streams = { { -1, -1, -1 } },
			       .cgroups = CGROUP_ENTRY_NONE };
	order.settings.tells_pid = stage->spec.has_doctor;
	order.settings.file_size = stage->file_size;
	int *theirs = order.streams.fds;
	list_add(&stage->arena, &order.args, "program");
	list_add(&stage->arena, &order.args, argument);
	if (kind != CLIENT_TERMINAL) {
		stage_pair(0, &theirs[STREAM_INPUT], &client.input);
		stage_pair(0, &client.output, &theirs[STREAM_OUTPUT]);
	}
	if (kind == CLIENT_PIPES)
		stage_pair(0, &client.errors, &theirs[STREAM_ERRORS]);
	if (kind == CLIENT_ONE_OUTPUT)
		theirs[STREAM_ERRORS] = fcntl(theirs[STREAM_OUTPUT], F_DUPFD_CLOEXEC, 0);
	int far_end = -1;
	stage_pair(SOCK_SEQPACKET, &client.channel, &far_end);
	int result = order_send(client.channel, &order, &(struct error){ 0 });
	result |= socket_send(stage->orders, "", 1, &far_end, 1);
	assert(result == 0);
	close(far_end);
	for (size_t i = 0; i < STREAM_COUNT; i++)
		fd_drop(&theirs[i]);
	stage_run(stage);
	return client;
}

static inline void client_close(struct client *client)
{
	fd_drop(&client->channel);
	fd_drop(&client->input);
	fd_drop(&client->output);
	fd_drop(&client->errors);
}
