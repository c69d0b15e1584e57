#include "guest/agent/keys.h"

#include <signal.h>
#include <termios.h>
#include <unistd.h>

static int signal_for(const struct termios *modes, cc_t key)
{
	if (key == _POSIX_VDISABLE)
		return 0;
	if (key == modes->c_cc[VINTR])
		return SIGINT;
	if (key == modes->c_cc[VQUIT])
		return SIGQUIT;
	return key == modes->c_cc[VSUSP] ? SIGTSTP : 0;
}

ssize_t keys_write(int terminal, pid_t leader, const char *bytes, size_t length)
{
	struct termios modes;
	if (!length || !leader || tcgetattr(terminal, &modes) < 0 || !(modes.c_lflag & ISIG))
		return write(terminal, bytes, length);
	size_t plain = 0;
	while (plain < length && !signal_for(&modes, (cc_t)bytes[plain]))
		plain++;
	if (plain)
		return write(terminal, bytes, plain);
	kill(leader, signal_for(&modes, (cc_t)*bytes));
	return 1;
}

void keys_relay(int terminal)
{
	sigset_t relayed;
	sigemptyset(&relayed);
	sigaddset(&relayed, SIGINT);
	sigaddset(&relayed, SIGQUIT);
	sigaddset(&relayed, SIGTSTP);
	sigaddset(&relayed, SIGWINCH);
	for (;;) {
		int number = sigwaitinfo(&relayed, NULL);
		pid_t job = tcgetpgrp(terminal);
		if (number > 0 && job > 1 && job != getpid())
			kill(-job, number);
	}
}
