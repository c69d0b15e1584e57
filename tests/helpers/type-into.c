/*
 * type-into
 * Tries to make standard input its controlling terminal and to type into it. Prints how each way ended.
 */
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void attempt(unsigned long request)
{
	puts(syscall(SYS_ioctl, STDIN_FILENO, request, "x") < 0 ? strerrorname_np(errno) : "ok");
}

int main(void)
{
	pid_t child = fork(); /* the leader of a group may not start a session */
	if (child != 0)
		return child < 0 || wait(NULL) < 0;
	if (setsid() < 0 || ioctl(STDIN_FILENO, TIOCSCTTY, 0) < 0)
		err(1, "cannot take the terminal");
	attempt(TIOCSTI);
	attempt(TIOCSTI | ~0UL << 16 << 16); /* the kernel ignores the upper half */
	attempt(TIOCLINUX);
	return 0;
}
