#include "sandbox/why/watcher.h"

#include <linux/capability.h>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "container/child/caller_checks.h"
#include "container/child/folder_modes.h"
#include "sandbox/helper.h"
#include "sandbox/why/observe_call.h"
#include "sandbox/why/observe_network.h"
#include "sandbox/why/tracer.h"

/* SECCOMP_IOCTL_NOTIF_SET_FLAGS and SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP, which came with Linux 6.6. */
#define SET_LISTENER_FLAGS SECCOMP_IOW(4, __u64)
#define WAKE_ON_CALLERS_CPU 1UL

struct watcher {
	const struct child *init;
	int keeper;
	int questions, stops; /* each may be -1 */
	struct observer observer;
};

static int join(struct watcher *watcher, struct error *err)
{
	const struct child *init = watcher->init;
	const struct sandbox_plan *plan = watcher->observer.plan;
	const int keep[] = { watcher->keeper, init->listener, init->pidfd, init->proc };
	bool has_own_network = plan->network != NETWORK_HOST;
	if (fd_close_others(0, keep, COUNT(keep)) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot close the keeper's descriptors");
	if (tracer_suits(plan->permits) && (watcher->stops = tracer_attach(init->pid)) < 0) {
		suggest(err,
			"run cleat under no debugger, and on a host whose kernel.yama.ptrace_scope is below 3");
		return fail_errno(err, ERROR_HOST, "cannot trace the sandbox");
	}
	if (setns(init->pidfd, CLONE_NEWUSER | CLONE_NEWNS | (has_own_network ? CLONE_NEWNET : 0)) < 0 ||
	    fchdir(init->proc) < 0)
		return fail_errno(err, ERROR_SYSTEM, "the watcher cannot join the sandbox");
	close(init->pidfd);
	close(init->proc);
	if (has_own_network && !plan->traffic.rules.count &&
	    (watcher->questions = observe_open_questions()) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot watch the sandbox's loopback");
	prctl(PR_SET_NAME, "cleat-why");
	/* This only makes each call quicker, so it may fail. */
	ioctl(init->listener, SET_LISTENER_FLAGS, WAKE_ON_CALLERS_CPU);
	/* Yama lets only an ancestor read a process's memory without this. It counts only in the sandbox. */
	if (helper_give_up_privilege(UINT64_C(1) << CAP_SYS_PTRACE) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot take the privilege from the watcher");
	return 0;
}

static void see_call(void *context, const struct seccomp_notif *call)
{
	struct observer *observer = context;
	scoped_arena arena = { 0 };
	observer->arena = &arena;
	observer->notice = &(struct notice){ -1, ".", *call };
	observe_call(observer);
}

/* The filter reads only registers, which the caller cannot change while it waits. So the verdict holds. */
static void take_call(struct watcher *watcher)
{
	scoped_arena arena = { 0 };
	struct notice notice;
	if (!notice_receive(watcher->init->listener, ".", &notice))
		return;
	struct observer *observer = &watcher->observer;
	observer->arena = &arena;
	observer->notice = &notice;

	uint32_t verdict = seccomp_filter_run(&watcher->init->filter, &notice.call.data);
	int error = EPERM;
	if (verdict == SECCOMP_RET_ALLOW) {
		observe_call(observer);
		notice_let_pass(&notice);
		return;
	}
	if (verdict == SECCOMP_RET_USER_NOTIF && caller_checks_apply(&notice)) {
		error = caller_checks_pass(&notice);
		if (!error)
			return;
	} else if (verdict == SECCOMP_RET_USER_NOTIF) {
		error = folder_modes_change(&notice);
	} else if ((verdict & SECCOMP_RET_ACTION_FULL) == SECCOMP_RET_ERRNO) {
		error = (int)(verdict & SECCOMP_RET_DATA);
	}
	if (error == EPERM || (error && verdict != SECCOMP_RET_USER_NOTIF))
		observe_refusal(observer, error);
	notice_answer(&notice, error);
}

/* A keeper that has stopped listening must not hold up the sandbox, so each send has a time limit. */
static void answer_keeper(struct watcher *watcher)
{
	uint64_t question = 0;
	if (recv(watcher->keeper, &question, sizeof(question), 0) != sizeof(question))
		_exit(0);
	struct sightings *seen = &watcher->observer.seen;
	for_each(sighting, *seen)
		if (send(watcher->keeper, sighting, sizeof(*sighting), MSG_NOSIGNAL) < 0)
			break;
	seen->count = 0;
	send(watcher->keeper, &question, sizeof(question), MSG_NOSIGNAL);
}

static _Noreturn void serve(struct watcher *watcher)
{
	struct pollfd events[] = {
		{ watcher->questions, POLLIN },
		{ watcher->init->listener, POLLIN },
		{ watcher->stops, POLLIN },
		{ watcher->keeper, POLLIN },
	};
	while (TEMP_FAILURE_RETRY(poll(events, COUNT(events), -1)) > 0) {
		if (events[0].revents)
			observe_questions(&watcher->observer, watcher->questions);
		if (events[1].revents & POLLIN)
			take_call(watcher);
		else if (events[1].revents)
			events[1].fd = -1; /* The sandbox has no process left. */
		if (events[2].revents)
			tracer_take_stops(watcher->stops, watcher->init->pid, see_call, &watcher->observer);
		if (events[3].revents)
			answer_keeper(watcher);
	}
	_exit(1);
}

void watcher_run(const struct sandbox_plan *plan, const struct child *init, int keeper)
{
	struct oci_arena arena = { 0 };
	struct watcher *watcher = oci_new(&arena, struct watcher, 1);
	watcher->init = init;
	watcher->keeper = keeper;
	watcher->questions = watcher->stops = -1;
	watcher->observer.plan = plan;
	struct error err = { 0 };
	setsockopt(keeper, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){ .tv_sec = 1 }, sizeof(struct timeval));
	int joined = join(watcher, &err);
	if (send(keeper, &err, sizeof(err), MSG_NOSIGNAL) < 0 || joined < 0)
		_exit(1);
	serve(watcher);
}
