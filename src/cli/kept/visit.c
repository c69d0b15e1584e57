#include "cli/kept/visit.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <termios.h>

#include "cli/kept/visit_policy.h"
#include "sandbox/kept/door.h"
#include "sandbox/locate.h"
#include "sandbox/serve/answer.h"
#include "sandbox/serve/request.h"
#include "supervise/parent.h"

struct visit {
	struct runtime *rt;
	const char *name;
	struct sandbox_choices choices;
	int keeper;
	int signals;
	int parent; /* a pidfd while the parent is watched, or -1 */
};

/* The keeper reads a terminal even if the command does not, and would take the shell's keys. */
static bool is_in_background(void)
{
	pid_t foreground = tcgetpgrp(STDIN_FILENO);
	return foreground > 0 && foreground != getpgrp();
}

static int send_request(struct visit *visit, const struct sandbox_request *request, const char *policy,
			struct error *err)
{
	scoped_wire run = { PROTOCOL_RUN };
	wire_add(&run, "policy", policy);
	wire_add(&run, "folder", locator_here(&(struct locator){ visit->rt->arena }));
	for (const char *const *variable = request->environment; *variable; variable++)
		wire_add(&run, "environment", *variable);
	wire_add(&run, "measures", request->report >= 0 ? "" : NULL);

	struct streams streams = STREAMS_STANDARD;
	bool has_no_input = is_in_background();
	scoped_fd null = has_no_input ? open("/dev/null", O_RDONLY | O_CLOEXEC) : -1;
	if (has_no_input)
		streams.fds[STREAM_INPUT] = null;
	/* A keeper that has hung up may have said why. */
	if (wire_send(visit->keeper, &run, streams.fds, STREAM_COUNT, 0) < 0 && errno != EPIPE &&
	    errno != ECONNRESET)
		return fail_errno(err, ERROR_SYSTEM, "cannot pass the command to the keeper");
	streams_hand_over(&STREAMS_STANDARD);
	return 0;
}

/* The keeper heads the message with the policy key, but our caller may have written the flag. */
static int take_error(const struct visit *visit, const struct wire_message *answer, struct error *err)
{
	answer_read_error(answer, err);
	const struct sandbox_option *option = sandbox_option_find(err->path);
	return option ? sandbox_blame_option(&visit->choices, option->setting.key, err) : -1;
}

static void forward_signal(const struct visit *visit)
{
	struct signalfd_siginfo info;
	if (read(visit->signals, &info, sizeof(info)) != sizeof(info))
		return;
	scoped_wire message = { PROTOCOL_SIGNAL };
	wire_add_number(&message, "number", info.ssi_signo);
	wire_add(&message, "forwarded", "");
	wire_send(visit->keeper, &message, NULL, 0, MSG_DONTWAIT);
}

static int await_last_answer(struct visit *visit, struct wire_message *answer, struct error *err)
{
	while (answer->type != PROTOCOL_ENDED && answer->type != PROTOCOL_ERROR) {
		struct pollfd events[] = { { visit->keeper, POLLIN },
					   { visit->signals, POLLIN },
					   { visit->parent, POLLIN } };
		if (TEMP_FAILURE_RETRY(poll(events, COUNT(events), -1)) < 0)
			return fail_errno(err, ERROR_SYSTEM, "cannot wait for the keeper");
		if (events[1].revents)
			forward_signal(visit);
		if (events[2].revents) {
			wire_send(visit->keeper, &(struct wire_message){ PROTOCOL_KILL }, NULL, 0, 0);
			fd_drop(&visit->parent);
		}
		wire_clear(answer);
		if (events[0].revents && wire_await(visit->keeper, answer) < 0)
			return errno == EPIPE
				       ? door_fail_closed(visit->rt, visit->name, err)
				       : fail_errno(err, ERROR_NO_KEEPER, "cannot read the keeper's answer");
	}
	return answer->type == PROTOCOL_ERROR ? take_error(visit, answer, err) : 0;
}

/* Under nohup, SIGHUP stays ignored, and so is not forwarded. */
static int take_signals(struct error *err)
{
	sigset_t forwarded;
	sigfillset(&forwarded);
	sigdelset(&forwarded, SIGCHLD);
	struct sigaction hang_up;
	if (sigaction(SIGHUP, NULL, &hang_up) == 0 && hang_up.sa_handler == SIG_IGN)
		sigdelset(&forwarded, SIGHUP);
	scoped_fd signals = signalfd(-1, &forwarded, SFD_CLOEXEC);
	if (signals < 0 || sigprocmask(SIG_BLOCK, &forwarded, NULL) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot take charge of signals");
	return fd_take(&signals);
}

static int stay_with_command(struct visit *visit, const struct sandbox_request *request,
			     struct visit_result *result, struct error *err)
{
	const char *policy = visit_policy_write(visit->rt->arena, request, &visit->choices, err);
	if (!policy)
		return -1;
	if (sandbox_chosen(visit->choices.die_with_parent).number && (visit->parent = parent_open(err)) < 0)
		return sandbox_blame_option(&visit->choices, "dieWithParent", err);
	visit->signals = take_signals(err);
	if (visit->signals < 0 || send_request(visit, request, policy, err) < 0)
		return -1;

	scoped_wire answer = { 0 };
	uint64_t status = 0;
	if (await_last_answer(visit, &answer, err) < 0)
		return -1;
	result->report = request_text(visit->rt->arena, &answer, "report");
	result->why = request_text(visit->rt->arena, &answer, "why");
	if (!result->report || !wire_get_number(&answer, "status", UINT8_MAX, &status))
		return fail(err, ERROR_NO_KEEPER, "the keeper's answer has no result");
	return (int)status;
}

int visit_run(const struct call *call, const char *name, int keeper, const struct sandbox_request *request,
	      struct visit_result *result, struct error *err)
{
	struct visit visit = { call->rt, name, .keeper = keeper, .signals = -1, .parent = -1 };
	struct termios modes;
	bool has_modes = !is_in_background() && tcgetattr(STDIN_FILENO, &modes) == 0;
	int status = stay_with_command(&visit, request, result, err);
	/* The keeper makes our terminal raw, and cannot undo that if it is killed. */
	if (status < 0 && has_modes && sandbox_chosen(visit.choices.tty).number)
		tcsetattr(STDIN_FILENO, TCSANOW, &modes);
	fd_drop(&visit.signals);
	fd_drop(&visit.parent);
	return status;
}
