#include "supervise/supervisor.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "supervise/parent.h"
#include "sys/fd.h"

/* A child that belongs to no job is an orphan that we have adopted. */
static void reap_children(struct supervisor *supervisor)
{
	for (;;) {
		int status = 0;
		struct rusage rusage;
		pid_t pid = wait4(-1, &status, WNOHANG, &rusage);
		if (pid <= 0)
			return;
		/* A child that has made us its tracer, with PTRACE_TRACEME, reports its stops too. */
		if (WIFSTOPPED(status))
			continue;
		for (struct job *job = supervisor->jobs; job; job = job->next)
			if (!job->ended && job->request.pid == pid)
				job_take_end(job, status, &rusage);
	}
}

static int await_signal(void *context, struct loop_wait *wait, struct error *err)
{
	(void)err;
	const struct supervisor *supervisor = context;
	wait->fd = supervisor->signals;
	wait->events = POLLIN;
	return 0;
}

/* A signal that we have sent to ourselves is the SIGPIPE of one of the relay's writes. */
static bool is_own(const struct signalfd_siginfo *info)
{
	return info->ssi_pid && (pid_t)info->ssi_pid == getpid();
}

static int take_signal(void *context, short revents, struct error *err)
{
	(void)revents;
	struct supervisor *supervisor = context;
	struct signalfd_siginfo info;
	if (read(supervisor->signals, &info, sizeof(info)) != sizeof(info))
		return fail_errno(err, ERROR_SYSTEM, "cannot read a signal");
	if (info.ssi_signo == SIGCHLD)
		reap_children(supervisor);
	else if (supervisor->foreground && !is_own(&info))
		job_take_signal(supervisor->foreground, (int)info.ssi_signo);
	return 0;
}

int supervisor_open(struct supervisor *supervisor, struct oci_arena *arena, bool subreaper, struct error *err)
{
	sigset_t all;
	sigfillset(&all);
	scoped_fd signals = signalfd(-1, &all, SFD_CLOEXEC);
	if (signals < 0 || sigprocmask(SIG_BLOCK, &all, NULL) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot take charge of signals");
	if (subreaper && prctl(PR_SET_CHILD_SUBREAPER, 1L, 0L, 0L, 0L) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot take charge of signals");

	*supervisor = (struct supervisor){
		.loop.arena = arena,
		.signals = fd_take(&signals),
		.parent = -1,
		.signal_source = { await_signal, take_signal, supervisor },
	};
	loop_add(&supervisor->loop, &supervisor->signal_source);
	return 0;
}

static int await_parent(void *context, struct loop_wait *wait, struct error *err)
{
	(void)err;
	const struct supervisor *supervisor = context;
	wait->fd = supervisor->parent;
	wait->events = POLLIN;
	return 0;
}

static int take_parents_end(void *context, short revents, struct error *err)
{
	(void)revents;
	(void)err;
	struct supervisor *supervisor = context;
	fd_drop(&supervisor->parent);
	for (struct job *job = supervisor->jobs; job; job = job->next)
		job_abandon(job);
	return 0;
}

int supervisor_watch_parent(struct supervisor *supervisor, struct error *err)
{
	if (supervisor->parent >= 0)
		return 0;
	supervisor->parent = parent_open(err);
	if (supervisor->parent < 0)
		return -1;
	supervisor->parent_source = (struct loop_source){ await_parent, take_parents_end, supervisor };
	loop_add(&supervisor->loop, &supervisor->parent_source);
	return 0;
}

static int add_job(struct supervisor *supervisor, struct job *job, struct error *err)
{
	job->next = supervisor->jobs;
	supervisor->jobs = job;
	return job_attach(job, &supervisor->loop, err);
}

static void remove_job(struct supervisor *supervisor, struct job *job)
{
	struct job **link = &supervisor->jobs;
	while (*link && *link != job)
		link = &(*link)->next;
	*link = job->next;
	job_detach(job, &supervisor->loop);
}

static int run_job(struct supervisor *supervisor, struct job *job, struct error *err)
{
	if (add_job(supervisor, job, err) < 0)
		return -1;
	while (!job_is_done(job))
		if (loop_run(&supervisor->loop, err) < 0)
			return -1;
	return job_conclude(job, err);
}

int supervisor_wait(struct supervisor *supervisor, struct job *job, struct ending *ending, struct error *err)
{
	if (!supervisor->foreground)
		supervisor->foreground = job;
	int result = run_job(supervisor, job, err);
	supervisor->foreground = NULL;
	remove_job(supervisor, job);
	if (job->ended)
		*ending = job->ending;
	return result;
}

void supervisor_close(struct supervisor *supervisor)
{
	while (supervisor->jobs)
		remove_job(supervisor, supervisor->jobs);
	fd_drop(&supervisor->parent);
	/* Signals stay blocked: one that was meant for the command must not end us before we clean up. */
	fd_drop(&supervisor->signals);
}
