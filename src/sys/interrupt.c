#include "sys/interrupt.h"

#include <stdint.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "sys/clock.h"
#include "sys/text/names.h"

/*
 * A wait looks for a pending signal this often. A signalfd would notice it at once, but opening one would add
 * system calls to every wait, even to one that ends within the first tick.
 */
enum { TICK_MS = 50 };

static const int ending_signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };

bool interrupt_asks_to_end(int number)
{
	for (size_t i = 0; i < COUNT(ending_signals); i++)
		if (ending_signals[i] == number)
			return true;
	return false;
}

bool interrupt_is_ignored(int number)
{
	struct sigaction action;
	return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

int interrupt_pending(void)
{
	sigset_t pending;
	if (sigpending(&pending) < 0)
		return 0;
	for (size_t i = 0; i < COUNT(ending_signals); i++)
		if (sigismember(&pending, ending_signals[i]) == 1 && !interrupt_is_ignored(ending_signals[i]))
			return ending_signals[i];
	return 0;
}

int interrupt_check(struct error *err)
{
	int number = interrupt_pending();
	if (!number)
		return 0;
	error_set(err, ERROR_INTERRUPTED, 0, NULL, "interrupted by SIG%s before the program started",
		  sigabbrev_np(number));
	err->number = EINTR;
	return -1;
}

int interrupt_poll(struct pollfd *events, nfds_t count, int timeout_ms, int *grace_ms)
{
	int64_t deadline = timeout_ms < 0 ? INT64_MAX : clock_now_ms() + timeout_ms;
	for (int64_t left = timeout_ms < 0 ? INT64_MAX : timeout_ms; left > 0;
	     left = deadline - clock_now_ms()) {
		int tick_ms = left < TICK_MS ? (int)left : TICK_MS;
		int ready = poll(events, count, tick_ms);
		if (ready > 0 || (ready < 0 && errno != EINTR))
			return ready;
		if (!interrupt_pending())
			continue;
		if (!grace_ms || *grace_ms <= 0) {
			errno = EINTR;
			return -1;
		}
		*grace_ms -= tick_ms;
	}
	return 0;
}

int interrupt_wait(int fd, short events)
{
	return interrupt_poll(&(struct pollfd){ fd, events }, 1, -1, NULL) < 0 ? -1 : 0;
}

int interrupt_flock(int fd, int kind)
{
	enum { RETRY_MS = 5 };
	int grace_ms = INTERRUPT_GRACE_MS;
	while (flock(fd, kind | LOCK_NB) < 0) {
		if (errno != EWOULDBLOCK)
			return -1;
		sigset_t blocked;
		if (sigprocmask(SIG_BLOCK, NULL, &blocked) < 0)
			return -1;
		/* A blocking flock gets the lock sooner, but only a signal that is not blocked can end it. */
		if (!sigismember(&blocked, SIGTERM))
			return (int)TEMP_FAILURE_RETRY(flock(fd, kind));
		if (interrupt_poll(NULL, 0, RETRY_MS, &grace_ms) < 0)
			return -1;
	}
	return 0;
}

sigset_t interrupt_allow(void)
{
	sigset_t allowed;
	sigset_t before;
	sigemptyset(&allowed);
	sigfillset(&before);
	for (size_t i = 0; i < COUNT(ending_signals); i++)
		sigaddset(&allowed, ending_signals[i]);
	sigprocmask(SIG_UNBLOCK, &allowed, &before);
	return before;
}

void interrupt_restore(const sigset_t *mask)
{
	sigprocmask(SIG_SETMASK, mask, NULL);
}
