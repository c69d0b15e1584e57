/* The monitor's part of the microVM: it starts virtiofsd and QEMU. */
#include <ctype.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include "guest/microvm/file_server.h"
#include "guest/microvm/machine.h"
#include "guest/wall.h"
#include "sandbox/guest/microvm_settings.h"
#include "sys/clock.h"
#include "sys/fd.h"
#include "sys/task.h"
#include "sys/text/strings.h"

enum { SET_UP_SECONDS = 30, FIRST_SIGN_SECONDS = 5, BOOT_SECONDS = 120, LOG_SIZE = 4096, LONGEST_LINE = 300 };

struct program {
	struct oci_strings arguments;
	int sockets[MACHINE_SOCKETS]; /* any may be -1 */
	bool is_file_server;
};

static void execute(struct oci_arena *arena, const struct guest_spec *spec, const struct program *program,
		    int log)
{
	if (dup2(log, STDOUT_FILENO) < 0 || dup2(log, STDERR_FILENO) < 0 || task_reset_signals() < 0)
		return;
	for (size_t i = 0; i < MACHINE_SOCKETS; i++)
		if (program->sockets[i] >= 0 && fcntl(program->sockets[i], F_SETFD, 0) < 0)
			return;
	if (program->is_file_server && file_server_confine(arena, spec) < 0)
		return;
	execve(program->arguments.items[0], (char *const *)program->arguments.items, (char *[]){ NULL });
}

/* A program that cannot be executed says so in the log, as it would of any other failure. */
static int spawn(struct oci_arena *arena, const struct guest_spec *spec, const struct program *program,
		 int log, struct error *err)
{
	const char *path = program->arguments.items[0];
	long pid = syscall(SYS_clone, SIGCHLD | (program->is_file_server ? FILE_SERVER_NAMESPACES : 0), 0, 0,
			   0, 0);
	if (pid < 0)
		return fail_errno(err, ERROR_NO_ISOLATION, "cannot start %s", path);
	if (pid > 0)
		return 0;
	execute(arena, spec, program, log);
	dprintf(log, "cannot start %s: %s\n", path, strerror(errno));
	_exit(1);
}

/*
 * Returns the socket for QEMU. virtiofsd wants one that listens, but that is connected to and loses its name
 * beforehand. So QEMU need not wait for it, and nobody else can be its client.
 */
static int start_file_server(struct oci_arena *arena, const struct guest_spec *spec, int log,
			     struct error *err)
{
	const struct sockaddr_un address = { AF_UNIX, "/tmp/files" };
	scoped_fd listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	scoped_fd client = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (listener < 0 || client < 0 ||
	    bind(listener, (const struct sockaddr *)&address, sizeof(address)) < 0 ||
	    listen(listener, 1) < 0 ||
	    connect(client, (const struct sockaddr *)&address, sizeof(address)) < 0 ||
	    unlink(address.sun_path) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot make the socket for virtiofsd");
	struct program program = { file_server_arguments(arena, spec, listener), { listener, -1, -1 }, true };
	return spawn(arena, spec, &program, log, err) < 0 ? -1 : fd_take(&client);
}

static int make_pair(int *ours, struct error *err)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot make a socket pair");
	*ours = ends[0];
	return ends[1];
}

/* *stream and *control get the monitor's ends, which the caller closes even on failure. Only KVM needs the
 * second. */
static int start_programs(struct oci_arena *arena, const struct guest_spec *spec, int log, int *stream,
			  int *control, struct error *err)
{
	scoped_fd files = start_file_server(arena, spec, log, err);
	scoped_fd its_stream = files < 0 ? -1 : make_pair(stream, err);
	if (its_stream < 0)
		return -1;
	scoped_fd its_control = machine_has_kvm(spec) ? make_pair(control, err) : -1;
	if (machine_has_kvm(spec) && its_control < 0)
		return -1;
	struct program program = { .sockets = { files, its_stream, its_control } };
	program.arguments = machine_arguments(arena, spec, program.sockets);
	return spawn(arena, spec, &program, log, err);
}

/* Every boot prints these, and the old virtiofsd prints the last whenever QEMU has ended. */
static bool is_routine(const char *line)
{
	return strstr(line, "[    0.000000]") || strstr(line, "Poking KASLR") || strstr(line, "virtio_loop:");
}

/* The first line that says something is usually the cause. A panic ends with a long trace, which says little.
 */
static const char *quote_log(struct oci_arena *arena, const char *log)
{
	const char *first = "";
	const char *last = "";
	struct oci_strings lines = strings_split(arena, log, "\r\n");
	for_each(line, lines) {
		if (is_routine(*line))
			continue;
		if (*first)
			last = oci_format(arena, "; %.*s", LONGEST_LINE, *line);
		else
			first = oci_format(arena, ": %.*s", LONGEST_LINE, *line);
		if (strstr(*line, "Kernel panic"))
			break;
	}
	return oci_format(arena, "%s%s", first, last);
}

static void explain(const struct guest_spec *spec, enum wall_loss loss, const char *log, struct error *err)
{
	scoped_arena arena = { 0 };
	const char *quote = quote_log(&arena, log);
	(void)spec;
	if (loss == WALL_TIMED_OUT)
		error_set(err, ERROR_NO_ISOLATION, 0, NULL, "the microVM did not boot within %d s%s",
			  BOOT_SECONDS, quote);
	else if (loss == WALL_DIED_BOOTING)
		error_set(err, ERROR_NO_ISOLATION, 0, NULL, "the microVM did not boot%s", quote);
	else
		error_set(err, ERROR_SANDBOX_CLOSED, 0, NULL, "the microVM has stopped%s", quote);
}

enum wait { WAIT_SEEN, WAIT_HUNG_UP, WAIT_TIMED_OUT };

/* Reads into text, in which all that is not printable becomes a newline. A flood counts as the awaited text.
 */
static enum wait await_text(int fd, const char *awaited, int seconds, char text[static LOG_SIZE])
{
	int64_t deadline = clock_now_ms() + (int64_t)seconds * 1000;
	memset(text, 0, LOG_SIZE);
	for (size_t length = 0; !strstr(text, awaited) && length < LOG_SIZE - 1;) {
		int64_t left = deadline - clock_now_ms();
		if (fd_wait(fd, POLLIN, left > 0 ? (int)left : 0) <= 0)
			return WAIT_TIMED_OUT;
		ssize_t got = read(fd, text + length, LOG_SIZE - 1 - length);
		if (got <= 0)
			return WAIT_HUNG_UP;
		for (; got > 0; got--, length++)
			if (!isprint((unsigned char)text[length]))
				text[length] = '\n';
	}
	return WAIT_SEEN;
}

/*
 * In some virtual machines KVM takes every request, but its guest never runs. That should not cost a whole
 * boot's time. On a busy host QEMU itself is slow to start, so the time counts from its first answer.
 */
static int await_first_sign(const struct guest_spec *spec, int control, int log, struct error *err)
{
	static const char question[] = "{\"execute\": \"qmp_capabilities\"}\n";
	char text[LOG_SIZE];
	if (send(control, question, strlen(question), MSG_NOSIGNAL) > 0)
		await_text(control, "\"return\"", SET_UP_SECONDS, text);
	enum wait result = await_text(log, MACHINE_BANNER, FIRST_SIGN_SECONDS, text);
	if (result == WAIT_SEEN)
		return 0;
	if (result == WAIT_HUNG_UP) {
		explain(spec, WALL_DIED_BOOTING, text, err);
		return -1;
	}
	suggest(err, "if this host is a virtual machine, give it nested virtualisation; "
		     "--backend gvisor needs none");
	return fail(err, ERROR_NO_ISOLATION,
		    MICROVM_KVM " opens, but a guest hangs on it: its kernel printed nothing in %d s",
		    FIRST_SIGN_SECONDS);
}

static int start(struct oci_arena *arena, const struct guest_spec *spec, struct wall_guest *guest,
		 struct error *err)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot make a pipe");
	scoped_fd log = ends[0];
	scoped_fd in = -1;
	scoped_fd control = -1;
	int result = start_programs(arena, spec, ends[1], &in, &control, err);
	close(ends[1]);
	if (result < 0 || (control >= 0 && await_first_sign(spec, control, log, err) < 0))
		return -1;
	int out = fcntl(in, F_DUPFD_CLOEXEC, 0);
	if (out < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot copy a descriptor");
	*guest = (struct wall_guest){ { fd_take(&in), out },
				      fd_take(&log),
				      BOOT_SECONDS * UINT64_C(1000000000) };
	return 0;
}

const struct wall_outside microvm_outside = { .start = start, .explain = explain };
