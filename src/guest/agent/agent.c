#include "guest/agent/agent.h"

#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/signalfd.h>

#include "commit.h"
#include "guest/agent/command.h"
#include "guest/agent/furnish.h"
#include "sandbox/guest/label.h"
#include "sys/json_file.h"

struct agent {
	struct oci_arena *arena;
	struct guest_spec spec;
	struct loop loop;
	struct link link;
	struct lanes lanes;
	struct ports ports;
	struct commands commands;
	struct buffer text; /* the pieces for the next SPEC or RUN */
	int signals;
	struct loop_source source;
};

static int await_child(void *context, struct loop_wait *wait, struct error *err)
{
	(void)err;
	struct agent *agent = context;
	*wait = (struct loop_wait){ agent->signals, POLLIN, LOOP_NEVER };
	if (agent->commands.has_more_to_reap) {
		commands_reap(&agent->commands);
		wait->deadline = 0;
	}
	return 0;
}

static int take_child(void *context, short revents, struct error *err)
{
	(void)revents;
	(void)err;
	struct agent *agent = context;
	struct signalfd_siginfo info;
	if (read(agent->signals, &info, sizeof(info)) == sizeof(info))
		commands_reap(&agent->commands);
	return 0;
}

static int watch_children(struct agent *agent, struct error *err)
{
	sigset_t children;
	sigemptyset(&children);
	sigaddset(&children, SIGCHLD);
	agent->signals = signalfd(-1, &children, SFD_CLOEXEC | SFD_NONBLOCK);
	if (agent->signals < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot take charge of the guest's signals");
	agent->source = (struct loop_source){ await_child, take_child, agent };
	loop_add(&agent->loop, &agent->source);
	return 0;
}

/* A published server may listen on either address of localhost. */
static int dial(void *context, const struct frame_connection *request, int *fd, struct error *err)
{
	(void)context;
	(void)err;
	*fd = ports_dial(ROUTE_IPV4, INADDR_LOOPBACK, request->port);
	if (*fd < 0)
		*fd = ports_dial(ROUTE_IPV6, 0, request->port);
	return 0;
}

static uint64_t identify(void *context, int client)
{
	const struct agent *agent = context;
	return commands_find_owner(&agent->commands, label_read(client));
}

static int prepare_guest(struct agent *agent, struct oci_text text, struct error *err)
{
	if (json_file_parse(agent->arena, "the guest's spec", text, &guest_spec_schema, &agent->spec, err) <
	    0)
		return -1;
	if (strcmp(agent->spec.commit, CLEAT_COMMIT) != 0)
		return fail(err, ERROR_NO_ISOLATION,
			    "cleat is of commit %s, but the guest's agent of " CLEAT_COMMIT,
			    agent->spec.commit);
	if (agent->commands.wall->prepare(agent->arena, &agent->spec, err) < 0)
		return -1;
	if (furnish_guest(&agent->spec, &agent->ports, err) < 0)
		return -1;
	return watch_children(agent, err);
}

/* After a failure the agent stays, as the guest's death could overtake the error. */
static void take_spec(struct agent *agent, const struct frame *frame)
{
	struct error err = { 0 };
	struct oci_text text = { oci_copy(agent->arena, buffer_front(&agent->text), agent->text.length),
				 agent->text.length };
	agent->commands.limits = frame->limits;
	if (prepare_guest(agent, text, &err) < 0)
		link_send(&agent->link, FRAME_FAILED, 0, &err, sizeof(err));
	else
		link_send(&agent->link, FRAME_READY, 0, NULL, 0);
}

static int take_frame(void *context, const struct frame *frame, struct error *err)
{
	struct agent *agent = context;
	switch (frame->type) {
	case FRAME_TEXT:
		buffer_add(&agent->text, frame->bytes, frame->length);
		return 0;
	case FRAME_SPEC:
		take_spec(agent, frame);
		buffer_clear(&agent->text);
		return 0;
	case FRAME_RUN:
		commands_begin(&agent->commands, &frame->order, &agent->text);
		buffer_clear(&agent->text);
		return 0;
	case FRAME_SIGNAL:
	case FRAME_RESIZE:
	case FRAME_KILL:
		commands_take(&agent->commands, frame);
		return 0;
	case FRAME_CONNECT:
		return ports_take(&agent->ports, frame, err);
	default:
		return lanes_take(&agent->lanes, frame, err);
	}
}

static void serve(struct agent *agent, const struct wall_inside *wall, struct error *err)
{
	struct wall_stream stream;
	agent->loop.arena = agent->arena;
	agent->link = (struct link){ &agent->loop, SIDE_AGENT, take_frame, agent };
	agent->lanes = (struct lanes){ &agent->link };
	agent->ports = (struct ports){ &agent->lanes, dial, identify, agent };
	agent->commands = (struct commands){ wall, &agent->spec, &agent->ports };
	if (wall->connect(agent->arena, &stream, err) < 0 || link_open(&agent->link, stream, err) < 0)
		return;
	link_send(&agent->link, FRAME_AWAKE, 0, NULL, 0);
	while (loop_run(&agent->loop, err) == 0)
		continue;
}

int agent_main(const struct wall_inside *wall)
{
	scoped_arena arena = { 0 };
	struct agent *agent = oci_new(&arena, struct agent, 1);
	struct error err = { 0 };
	agent->arena = &arena;
	serve(agent, wall, &err);
	fprintf(stderr, "cleat-guest: %s\n", err.message);
	return 1;
}
