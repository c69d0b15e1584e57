#include "supervise/alarm.h"

#include <signal.h>
#include <stddef.h>

static void wake(int number)
{
	(void)number;
}

void alarm_begin(struct itimerval *before)
{
	enum { PATIENCE_US = 5000 };
	sigset_t alarm;
	sigemptyset(&alarm);
	sigaddset(&alarm, SIGALRM);
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = wake }, NULL);
	sigprocmask(SIG_UNBLOCK, &alarm, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, PATIENCE_US }, { 0, PATIENCE_US } }, before);
}

void alarm_end(const struct itimerval *before)
{
	sigset_t all;
	sigfillset(&all);
	setitimer(ITIMER_REAL, before, NULL);
	sigprocmask(SIG_BLOCK, &all, NULL);
}
