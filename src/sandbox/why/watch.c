#include "sandbox/why/watch.h"

#include <poll.h>
#include <sys/socket.h>

#include "sandbox/helper.h"
#include "sandbox/why/watcher.h"

/* This runs out only if the watcher has been stopped, or waits for a filesystem that does not answer. */
enum { ANSWER_PATIENCE_MS = 2000 };

static int start_watcher(struct watch *watch, struct runtime *rt, const struct sandbox_plan *plan,
			 const struct child *init, struct error *err)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot make a socket pair");
	watch->control = ends[0];
	pid_t watcher = helper_fork(rt, &watch->watcher);
	if (watcher == 0)
		watcher_run(plan, init, ends[1]);
	fd_drop(&ends[1]);
	if (watcher < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot start the watcher");
	return helper_await(watch->control, "the watcher", err);
}

int watch_start(struct watch *watch, struct runtime *rt, const struct sandbox_plan *plan, struct child *init,
		struct error *err)
{
	if (!plan->explains)
		return 0;
	int result = start_watcher(watch, rt, plan, init, err);
	/* If the watcher dies, the calls then fail. With a listener that nobody reads they would wait for
	 * ever. */
	fd_drop(&init->listener);
	if (result == 0 || err->code == ERROR_INTERRUPTED)
		return result;
	return sandbox_blame_option(&plan->choices, "why", err);
}

static void give_up_on_watcher(struct watch *watch)
{
	fd_drop(&watch->control);
	watch->has_died = true;
}

/* Returns whether more of the answer is to come. */
static bool take_part(struct watch *watch)
{
	union {
		uint64_t question;
		struct sighting sighting;
	} sent;
	ssize_t length = recv(watch->control, &sent, sizeof(sent), MSG_DONTWAIT);
	if (length == sizeof(sent.question))
		return sent.question != watch->questions;
	if (length != sizeof(sent.sighting) || !sighting_is_valid(&sent.sighting)) {
		give_up_on_watcher(watch);
		return false;
	}
	for (struct watch_tally *tally = watch->tallies; tally; tally = tally->next)
		sightings_add(tally->arena, &tally->sightings, &sent.sighting);
	return true;
}

static void ask(struct watch *watch)
{
	if (watch->control < 0)
		return;
	watch->questions++;
	if (send(watch->control, &watch->questions, sizeof(watch->questions), MSG_DONTWAIT | MSG_NOSIGNAL) <
		    0 &&
	    errno != EAGAIN) {
		give_up_on_watcher(watch);
		return;
	}
	/* A watcher that has let a question pass is not waited for again until it has answered one. */
	int wait_ms = watch->is_late ? 0 : ANSWER_PATIENCE_MS;
	watch->is_late = true;
	/* The rest of a late answer may come first. */
	for (int parts = 0; parts < 3 * SIGHTINGS_MOST && fd_wait(watch->control, POLLIN, wait_ms) > 0;
	     parts++) {
		wait_ms = ANSWER_PATIENCE_MS;
		if (!take_part(watch)) {
			watch->is_late = false;
			return;
		}
	}
}

void watch_begin_tally(struct watch *watch, struct watch_tally *tally)
{
	ask(watch);
	tally->next = watch->tallies;
	watch->tallies = tally;
}

void watch_end_tally(struct watch *watch, struct watch_tally *tally)
{
	for (struct watch_tally **link = &watch->tallies; *link; link = &(*link)->next)
		if (*link == tally) {
			ask(watch);
			*link = tally->next;
			return;
		}
}

void watch_close(struct watch *watch)
{
	fd_drop(&watch->control);
	helper_end(&watch->watcher);
}
