#include "sandbox/serve/once.h"

#include <sys/socket.h>

#include "sandbox/serve/answer.h"
#include "sandbox/serve/control.h"
#include "sandbox/serve/request.h"

struct once {
	struct supervisor *supervisor;
	int client; /* -1 once it is no longer heard */
	struct wire_message message;
};

static int await_client(void *context, struct loop_wait *wait, struct error *err)
{
	(void)err;
	const struct once *once = context;
	wait->fd = once->client;
	wait->events = POLLIN;
	return 0;
}

static int hear_client(void *context, short revents, struct error *err)
{
	(void)revents;
	(void)err;
	struct once *once = context;
	struct job *job = once->supervisor->foreground;
	int whole = wire_receive(once->client, &once->message, MSG_DONTWAIT);
	if (whole == 0 || (whole < 0 && errno == EAGAIN))
		return 0;
	if (whole < 0 || request_check(&once->message, &(struct error){ 0 }) < 0 ||
	    !control_apply(job, &once->message)) {
		job_abandon(job);
		once->client = -1;
	}
	wire_clear(&once->message);
	return 0;
}

static void tell_of_start(void *context)
{
	const struct once *once = context;
	answer_ok(once->client, NULL, NULL);
}

int once_run(struct supervisor *supervisor, struct sandbox *sandbox, int client, struct streams streams,
	     struct ending *ending, struct error *err)
{
	struct once once = { supervisor, client };
	struct loop_source source = { await_client, hear_client, &once };
	struct keeper_request request = { streams, .measures = true, .started = tell_of_start,
					  .context = &once };
	loop_add(&supervisor->loop, &source);
	int result = keeper_run(supervisor, sandbox, &request, ending, err);
	loop_remove(&supervisor->loop, &source);
	wire_clear(&once.message);
	return result;
}
