#include "lib/program.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/descriptor.h"
#include "protocol/wire.h"

/* This is P_PIDFD, which glibc has only since 2.36. */
#define ID_IS_PIDFD ((idtype_t)3)

/* A set-user-id caller gets null from secure_getenv, so whoever starts it has no say in the choice. */
static const char *choose_program(void)
{
	const char *chosen = secure_getenv("CLEAT_PROGRAM");
	if (chosen && *chosen)
		return chosen;
	if (access(INSTALLED_PROGRAM, F_OK) < 0 && secure_getenv("PATH"))
		return "cleat";
	return INSTALLED_PROGRAM;
}

/* This and the next two return an errno, as posix_spawn does. */
static int set_streams(posix_spawn_file_actions_t *actions, int socket)
{
	int failure = posix_spawn_file_actions_adddup2(actions, socket, STDIN_FILENO);
	if (!failure)
		failure = posix_spawn_file_actions_addopen(actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	if (!failure)
		failure = posix_spawn_file_actions_adddup2(actions, STDOUT_FILENO, STDERR_FILENO);
	return failure;
}

/* The program gets a session of its own, so that Ctrl-C at the caller's terminal reaches only the caller. */
static int set_signals(posix_spawnattr_t *attributes)
{
	sigset_t none, all;
	sigemptyset(&none);
	/* sigfillset leaves out glibc's own two signals, which posix_spawn would then set to be ignored. */
	memset(&all, 0xff, sizeof(all));
	int failure = posix_spawnattr_setsigmask(attributes, &none);
	if (!failure)
		failure = posix_spawnattr_setsigdefault(attributes, &all);
	if (!failure)
		failure = posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK |
								       POSIX_SPAWN_SETSIGDEF);
	return failure;
}

static int spawn(const char *program, int socket, pid_t *pid)
{
	char name[] = "cleat", command[] = PROTOCOL_COMMAND;
	char *arguments[] = { name, command, NULL };
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	/* On Linux these two only fill in the structure, and cannot fail. */
	posix_spawn_file_actions_init(&actions);
	posix_spawnattr_init(&attributes);
	int failure = set_streams(&actions, socket);
	if (!failure)
		failure = set_signals(&attributes);
	if (!failure)
		failure = posix_spawnp(pid, program, &actions, &attributes, arguments, environ);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	return failure;
}

static int fail_to_start(const struct call *call, const char *program, int number)
{
	if (number == ENOMEM || number == EAGAIN || number == EMFILE || number == ENFILE) {
		errno = number;
		return call_fail_errno(call, "start cleat");
	}
	char message[PATH_MAX];
	snprintf(message, sizeof(message), "cannot start %s: %s", program, error_describe(number));
	return call_fail(call, (cleat_error){
				       .code = "keeper-unavailable",
				       .kind = "host",
				       .message = message,
				       .remedy = "install cleat, or set CLEAT_PROGRAM to its path",
				       .number = number,
			       });
}

static void await_end(idtype_t type, id_t id)
{
	siginfo_t ending;
	TEMP_FAILURE_RETRY(waitid(type, id, &ending, WEXITED));
}

int program_start(const struct call *call, int *socket, int *pidfd)
{
	*socket = *pidfd = -1;
	int far_end = -1;
	if (descriptor_socket_pair(socket, &far_end) < 0)
		return call_fail_errno(call, "make a connection to cleat");
	const char *program = choose_program();
	pid_t pid = 0;
	int failure = spawn(program, far_end, &pid);
	descriptor_close(&far_end);
	if (failure) {
		descriptor_close(socket);
		return fail_to_start(call, program, failure);
	}

	/* The program waits for its first message, so until we send that, its pid cannot pass to another. */
	*pidfd = descriptor_lift(pidfd_open(pid, 0));
	if (*pidfd >= 0 || errno == ESRCH)
		return 0;
	call_fail_errno(call, "watch the process of cleat");
	shutdown(*socket, SHUT_RDWR);
	descriptor_close(socket);
	await_end(P_PID, (id_t)pid);
	return -1;
}

void program_reap(int pidfd)
{
	if (pidfd >= 0)
		await_end(ID_IS_PIDFD, (id_t)pidfd);
}

void program_kill_after(int pidfd, int timeout_ms)
{
	if (pidfd >= 0 && descriptor_await(pidfd, POLLIN, timeout_ms) == 0)
		pidfd_send_signal(pidfd, SIGKILL, NULL, 0);
}
