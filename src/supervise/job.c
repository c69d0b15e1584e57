#include "supervise/job.h"

#include <sys/param.h>
#include <sys/wait.h>

#include "sys/clock.h"
#include "sys/interrupt.h"

/* How long the last output may still take once the command's time is up. */
#define LAST_OUTPUT_NS (500 * MILLISECOND_NS)

/* How long a command that has to end may take over it, unless its plan says otherwise. */
#define NOTICE_NS (2 * SECOND_NS)

void job_begin(struct job *job, const struct job_request *request)
{
	job->request = *request;
	job->asked_to_end = job->ended = job->terminal_is_raw = job->told_of_broken_terminal = false;
	limits_begin(&job->limits, &job->request.plan, &job->request.workload, request->measures);
}

/* What has bounded the command bounds the wait for its reader too. */
static void limit_last_output(struct job *job, struct loop_wait *wait)
{
	uint64_t time_ends = limits_time_ends(&job->limits);
	uint64_t due = MAX(job->ended_at, MIN(time_ends, job->limits.notice_ends));
	if (job->relay.finished || due > LOOP_NEVER - LAST_OUTPUT_NS)
		return;
	wait->deadline = due + LAST_OUTPUT_NS;
	if (clock_now_ns() < wait->deadline)
		return;
	/* Output is being dropped, so the run must not pass for a success. */
	if (!job->ending.limit && time_ends <= due)
		job->ending.limit = LIMIT_TIMEOUT;
	relay_finish(&job->relay);
}

static void give_notice(struct job *job)
{
	uint64_t planned = job->request.plan.kill_after;
	limits_give_notice(&job->limits, planned ? planned : NOTICE_NS);
}

/* Writes to a terminal do not break as those to a pipe do, so the signal has to come from us. */
static void tell_of_broken_terminal(struct job *job)
{
	const struct workload *workload = &job->request.workload;
	job->told_of_broken_terminal = true;
	workload->signal(workload->context, SIGPIPE);
	give_notice(job);
}

static int enforce_limits(void *context, struct loop_wait *wait, struct error *err)
{
	struct job *job = context;
	if (job->ended) {
		limit_last_output(job, wait);
		return 0;
	}
	if (job->relay.terminal_is_broken && !job->told_of_broken_terminal)
		tell_of_broken_terminal(job);
	if (job->relay.cut)
		return limits_reach(&job->limits, LIMIT_OUTPUT, err);
	return limits_check(&job->limits, &wait->deadline, err);
}

/* The command's own terminal echoes and edits the input, so the caller's has to pass every key on. */
static int make_terminal_raw(struct job *job, struct error *err)
{
	const int *callers = job->request.streams.fds;
	if (tcgetattr(callers[STREAM_INPUT], &job->saved_modes) < 0)
		return 0; /* The caller's input is not a terminal. */
	struct termios raw = job->saved_modes;
	cfmakeraw(&raw);
	/* The program that our output is piped to may write to this terminal, and expects its usual modes. */
	if (!isatty(callers[STREAM_OUTPUT]))
		raw.c_oflag = job->saved_modes.c_oflag;
	if (tcsetattr(callers[STREAM_INPUT], TCSANOW, &raw) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot put the terminal in raw mode");
	job->terminal_is_raw = true;
	return 0;
}

int job_attach(struct job *job, struct loop *loop, struct error *err)
{
	const struct job_request *request = &job->request;
	job->limits_source = (struct loop_source){ .prepare = enforce_limits, .context = job };
	loop_add(loop, &job->limits_source);
	relay_begin(&job->relay, loop, &request->streams, request->terminal, request->pipes, &request->plan);
	relay_add_sides(&job->relay, request->sides);
	return request->terminal >= 0 ? make_terminal_raw(job, err) : 0;
}

/*
 * A command that dies with its caller may not ignore the caller's signals for ever. After a hang-up, or a
 * second request to end, it gets a short notice and is then killed. The kill does not come at once, because
 * timeout(1) sends two signals together. SIGINT does not count, as interactive programs take any number.
 * With kill_after, the first request is enough.
 */
static void forward_signal(struct job *job, int number)
{
	const struct workload *workload = &job->request.workload;
	const struct supervision_plan *plan = &job->request.plan;
	if ((plan->die_with_caller || plan->kill_after) && interrupt_asks_to_end(number) &&
	    number != SIGINT) {
		if (number == SIGHUP && interrupt_is_ignored(number))
			return;
		if (number == SIGHUP || job->asked_to_end || plan->kill_after)
			give_notice(job);
		job->asked_to_end = true;
	}
	workload->signal(workload->context, number);
}

void job_tell_of_resize(const struct job *job)
{
	if (job->request.tells_of_resize)
		job->request.workload.signal(job->request.workload.context, SIGWINCH);
}

void job_take_signal(struct job *job, int number)
{
	if (number == SIGWINCH && job->request.terminal >= 0) {
		streams_resize_terminal(&job->request.streams, job->request.terminal);
		job_tell_of_resize(job);
	} else if (!job->ended) {
		forward_signal(job, number);
	} else if (interrupt_asks_to_end(number)) {
		relay_finish(&job->relay);
	}
}

void job_abandon(struct job *job)
{
	limits_give_notice(&job->limits, 0);
}

void job_take_end(struct job *job, int status, const struct rusage *rusage)
{
	job->ended = true;
	job->ended_at = clock_now_ns();
	job->ending = limits_account(&job->limits, status, rusage);
	/* A reader that stalls is waited for, unless the caller has asked for the end. */
	bool interrupted = WIFSIGNALED(job->ending.status) && WTERMSIG(job->ending.status) == SIGINT;
	relay_drain(&job->relay, job->asked_to_end || (interrupted && job->request.plan.relay_streams));
}

bool job_is_done(const struct job *job)
{
	return job->relay.finished;
}

int job_conclude(struct job *job, struct error *err)
{
	if (job->relay.failure) {
		errno = job->relay.failure;
		return fail_errno(err, ERROR_SYSTEM, "cannot pass on the container's output");
	}
	/* Too much output counts even if the program had finished before we read that far. */
	if (job->relay.cut && !job->ending.limit)
		job->ending.limit = LIMIT_OUTPUT;
	return 0;
}

void job_detach(struct job *job, struct loop *loop)
{
	loop_remove(loop, &job->limits_source);
	relay_close(&job->relay, loop);
	pipes_give_back(job->request.pipes, &job->request.streams);
	if (job->terminal_is_raw)
		tcsetattr(job->request.streams.fds[STREAM_INPUT], TCSANOW, &job->saved_modes);
	job->terminal_is_raw = false;
}
