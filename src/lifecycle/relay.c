#include "lifecycle/relay.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <termios.h>

#include "sys/fd.h"

/* More than a terminal can hold, yet an end to what a process left behind keeps writing. */
enum { DRAIN_ROUNDS = 256 };

void relay_resize(int terminal)
{
	struct winsize size = { 0 };
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO && !size.ws_row; fd++)
		ioctl(fd, TIOCGWINSZ, &size);
	if (size.ws_row)
		ioctl(terminal, TIOCSWINSZ, &size);
}

int relay_prepare(int terminal, struct error *err)
{
	struct termios modes;
	struct winsize given;
	if (fcntl(terminal, F_SETFL, O_NONBLOCK) < 0 || ioctl(terminal, TIOCGWINSZ, &given) < 0 ||
	    tcgetattr(terminal, &modes) < 0)
		return fail_errno(err, "process.terminal: cannot set up the terminal");
	if (!given.ws_row)
		relay_resize(terminal);

	/* Only a terminal that we have made raw needs the carriage returns. A file or a pipe is better
	 * without. */
	if (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO))
		return 0;
	modes.c_oflag &= ~(tcflag_t)ONLCR;
	return tcsetattr(terminal, TCSANOW, &modes) < 0
		       ? fail_errno(err, "process.terminal: cannot set its modes")
		       : 0;
}

void relay_watch(const struct relay *relay, struct pollfd events[static 2])
{
	bool holding = relay->sent < relay->held;
	events[0] = (struct pollfd){ relay->terminal < 0 || holding || relay->input_ended ? -1 : STDIN_FILENO,
				     POLLIN };
	events[1] = (struct pollfd){ relay->terminal, (short)(POLLIN | (holding ? POLLOUT : 0)) };
}

static void take_input(struct relay *relay)
{
	ssize_t length = read(STDIN_FILENO, relay->input, sizeof(relay->input));
	if (length < 0 && errno == EAGAIN)
		return;
	relay->sent = 0;
	relay->held = length > 0 ? (size_t)length : 0;
	relay->input_ended = length <= 0;

	/* A terminal has no end of file but its key. The first may only finish an unfinished line. */
	struct termios modes;
	if (relay->input_ended && tcgetattr(relay->terminal, &modes) == 0)
		while (relay->held < 2)
			relay->input[relay->held++] = (char)modes.c_cc[VEOF];
}

/* Whether there was any. Output that nobody takes is dropped, or the container would stall. */
static bool pass_output(struct relay *relay)
{
	char bytes[16384];
	ssize_t length = read(relay->terminal, bytes, sizeof(bytes));
	if (length > 0)
		fd_write_all(STDOUT_FILENO, bytes, (size_t)length);
	else if (length == 0 || errno != EAGAIN)
		relay->terminal = -1;
	return length > 0;
}

void relay_step(struct relay *relay, const struct pollfd events[static 2])
{
	if (events[0].revents)
		take_input(relay);
	if (events[1].revents & POLLOUT) {
		ssize_t length =
			write(relay->terminal, relay->input + relay->sent, relay->held - relay->sent);
		relay->sent += length > 0 ? (size_t)length : 0;
	}
	if (events[1].revents & ~POLLOUT)
		pass_output(relay);
}

void relay_drain(struct relay *relay)
{
	for (int round = 0; relay->terminal >= 0 && round < DRAIN_ROUNDS && pass_output(relay); round++)
		;
}
