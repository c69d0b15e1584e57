/* cleat_spawn, and what can be done with a command while it runs. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "scenario.h"

static void pipes(cleat_sandbox *box)
{
	cleat_process *process = spawn(box, SH("read a; echo out $a; read a; echo err $a >&2; cat; exit 3"));
	int in = cleat_take_stream(process, 0), out = cleat_take_stream(process, 1);
	int err = cleat_take_stream(process, 2);
	CHECK(cleat_take_stream(process, 0) == -1);
	CHECK(cleat_take_stream(process, 3) == -1 && cleat_take_stream(process, -1) == -1);
	put_text(in, "one\n");
	expect_text(out, "out one\n");
	put_text(in, "two\nthe rest");
	expect_text(err, "err two\n");
	close(in);
	cleat_result *result = finish(process);

	/* The pipes and the result outlive the object. */
	cleat_process_free(process);
	expect_text(out, "the rest");
	expect_end(out);
	expect_end(err);
	CHECK_EXITED(result, 3, "");
}

static void own_descriptors(cleat_sandbox *box)
{
	write_file("in", "from a file");
	int in = open("in", O_RDONLY), out = creat("out", 0644), err = creat("err", 0644);
	cleat_process *process = cleat_spawn(box, SH("cat; printf oops >&2"), in, out, err, &error);
	CHECK(process && cleat_take_stream(process, 1) == -1);
	CHECK(close(in) == 0 && close(out) == 0 && close(err) == 0);
	CHECK_EXITED(finish(process), 0, "");
	CHECK(file_holds("out", "from a file") && file_holds("err", "oops"));
	cleat_process_free(process);
}

static void null_and_merged(cleat_sandbox *box)
{
	const char *request = SH("cat && echo 1 && echo 2 >&2 && echo 3");
	cleat_process *process = cleat_spawn(box, request, CLEAT_NULL, CLEAT_PIPE, CLEAT_STDOUT, &error);
	CHECK(process && cleat_take_stream(process, 2) == -1);
	int out = cleat_take_stream(process, 1);
	expect_text(out, "1\n2\n3\n");
	CHECK_EXITED(finish(process), 0, "");
	expect_end(out);
	cleat_process_free(process);

	process = cleat_spawn(box, request, CLEAT_NULL, CLEAT_NULL, CLEAT_NULL, &error);
	CHECK_EXITED(finish(process), 0, "");
	cleat_process_free(process);
}

/* Reads the stream to its end, and then frees the process. */
static void check_flood(cleat_process *process, int stream, size_t size, const char *outcome)
{
	static char buffer[64 << 10];
	int fd = cleat_take_stream(process, stream);
	size_t total = 0;
	for (ssize_t length; (length = read(fd, buffer, sizeof(buffer))) > 0;)
		total += (size_t)length;
	close(fd);
	CHECK(total == size);
	cleat_result *result = finish(process);
	CHECK_TEXT(cleat_result_outcome(result), outcome);
	cleat_result_free(result);
	cleat_process_free(process);
}

static void captured(cleat_sandbox *box)
{
	const char *out = SH("head -c 65M /dev/zero"), *err = SH("head -c 65M /dev/zero >&2");
	const char *raised = SH_WITH("head -c 65M /dev/zero", "outputLimit", "66M");
	check_flood(cleat_spawn(box, out, CLEAT_NULL, CLEAT_PIPE, CLEAT_NULL, &error), 1, 65 << 20, "exited");
	check_flood(cleat_spawn(box, out, CLEAT_NULL, CLEAT_CAPTURE, CLEAT_STDOUT, &error), 1, 64 << 20,
		    "output-limit");
	check_flood(cleat_spawn(box, err, CLEAT_NULL, CLEAT_NULL, CLEAT_CAPTURE, &error), 2, 64 << 20,
		    "output-limit");
	check_flood(cleat_spawn(box, raised, CLEAT_NULL, CLEAT_CAPTURE, CLEAT_NULL, &error), 1, 65 << 20,
		    "exited");
}

static void bad_streams(cleat_sandbox *box)
{
	/* This is the number that the library's next descriptor gets. */
	int closed = dup(STDERR_FILENO);
	close(closed);
	CHECK_ERROR(!cleat_spawn(box, SH("true"), CLEAT_PIPE, closed, CLEAT_NULL, &error), "invalid-value");
	CHECK_ERROR(!cleat_spawn(box, SH("true"), CLEAT_STDOUT, 1, 2, &error), "invalid-value");
	CHECK_ERROR(!cleat_spawn(box, SH("true"), 0, CLEAT_STDOUT, 2, &error), "invalid-value");
	CHECK_ERROR(!cleat_spawn(box, SH("true"), CLEAT_STDOUT - 1, 1, 2, &error), "invalid-value");
	CHECK_ERROR(!cleat_spawn(box, SH("true"), CLEAT_CAPTURE, 1, 2, &error), "invalid-value");
	CHECK_ERROR(!cleat_spawn(box, SH("true"), 0, -1, 2, &error), "invalid-value");
}

static void passed_descriptor(void)
{
	int file = creat("verdict", 0644);
	CHECK(dup2(file, 40) == 40 && close(file) == 0);
	CHECK_EXITED(run(CLEAT_NEW_SANDBOX, SH_WITH("bash -c 'printf passed >&40'", "passFd", [40])), 0, "");
	CHECK(file_holds("verdict", "passed"));
	close(40);

	/* No number may lead to the keeper's socket, or to a stream on its way there. */
	for (int fd = 3; fd < 16; fd++) {
		int flags = fcntl(fd, F_GETFD);
		if (flags >= 0 && !(flags & FD_CLOEXEC))
			continue;
		char request[64];
		snprintf(request, sizeof(request), "{\"command\": [\"true\"], \"passFd\": [%d]}", fd);
		CHECK(!run(CLEAT_NEW_SANDBOX, request));
		CHECK_TEXT(cleat_error_field(error), "passFd");
		CHECK_ERROR(true, NULL);
	}
}

static void terminal(cleat_sandbox *box)
{
	const char *request = "{\"tty\": true, \"rows\": 30, \"columns\": 100, \"command\": [\"sh\", \"-c\","
			      "\"stty size; read a; trap 'stty size; exit 5' WINCH; echo got $a;"
			      "while :; do sleep 0.01; done\"]}";
	cleat_process *process = spawn(box, request);
	int in = cleat_take_stream(process, 0), out = cleat_take_stream(process, 1);
	expect_text(out, "30 100\r\n");
	put_text(in, "typed\n");
	expect_text(out, "typed\r\ngot typed\r\n");
	CHECK_ERROR(cleat_resize(process, 0, 80, &error) < 0, "invalid-value");
	CHECK_ERROR(cleat_resize(process, 24, 65536, &error) < 0, "invalid-value");
	CHECK(cleat_resize(process, 50, 132, &error) == 0);
	expect_text(out, "50 132\r\n");
	CHECK_EXITED(finish(process), 5, "");
	cleat_process_free(process);
	close(in);
	close(out);

	CHECK_EXITED(run(box, SH_WITH("stty size", "tty", true)), 0, "24 80\r\n");
}

static bool is_readable(const cleat_process *process, int timeout_ms)
{
	struct pollfd watched = { .fd = cleat_process_fd(process), .events = POLLIN };
	return poll(&watched, 1, timeout_ms) == 1 && watched.revents & POLLIN;
}

static void timed_wait(cleat_sandbox *box)
{
	cleat_process *process = spawn(box, SH("cat; exit 7"));
	cleat_result *result = NULL;
	double start = now();
	CHECK(cleat_wait(process, 0, &result, &error) == 0);
	CHECK(cleat_wait(process, 100, &result, &error) == 0 && !result);
	CHECK(now() - start >= 0.1 && !is_readable(process, 0));

	close(cleat_take_stream(process, 0));
	CHECK(is_readable(process, -1));
	CHECK(cleat_wait(process, 0, NULL, &error) == 1);
	CHECK(cleat_wait(process, 0, &result, &error) == 1 && is_readable(process, 0));
	cleat_result *again = finish(process);
	CHECK_TEXT(cleat_result_report(again), cleat_result_report(result));
	CHECK_EXITED(result, 7, "");
	CHECK_EXITED(again, 7, "");
	cleat_process_free(process);
}

static void signals(cleat_sandbox *box)
{
	cleat_process *process =
		spawn(box, SH("trap 'echo caught' USR1; echo ready; while :; do sleep 0.01; done"));
	int out = cleat_take_stream(process, 1);
	expect_text(out, "ready\n");
	CHECK_ERROR(cleat_signal(process, SIGSTOP, &error) < 0, "invalid-value");
	CHECK_ERROR(cleat_signal(process, SIGRTMAX, &error) < 0, "invalid-value");
	CHECK_ERROR(cleat_signal(process, SIGRTMIN - 1, &error) < 0, "invalid-value");
	CHECK_ERROR(cleat_signal(process, 0, &error) < 0, "invalid-value");
	CHECK_ERROR(cleat_signal(process, SIGRTMAX + 1, &error) < 0, "invalid-value");
	CHECK(cleat_resize(process, 10, 10, &error) == 0);
	CHECK(cleat_signal(process, SIGUSR1, &error) == 0);
	expect_text(out, "caught\n");
	CHECK(cleat_signal(process, SIGTERM, &error) == 0);
	CHECK_SIGNALED(finish(process), SIGTERM);

	/* There is nothing left to act on, and the answer stays what it was. */
	CHECK(cleat_signal(process, SIGTERM, &error) == 0 && cleat_resize(process, 10, 10, &error) == 0);
	cleat_kill(process);
	CHECK_SIGNALED(finish(process), SIGTERM);
	cleat_process_free(process);
	close(out);
}

static bool is_fatal(int number)
{
	const int others[] = { SIGCHLD, SIGCONT, SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU, SIGURG, SIGWINCH };
	for (size_t i = 0; i < sizeof(others) / sizeof(others[0]); i++)
		if (number == others[i])
			return false;
	return number < 32 || number >= SIGRTMIN;
}

static void fatal_signals(cleat_sandbox *box)
{
	CHECK(setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 }) == 0);
	for (int number = 1; number < SIGRTMAX; number++) {
		if (!is_fatal(number))
			continue;
		cleat_process *process = spawn(box, "{\"command\": [\"sleep\", \"5\"]}");
		CHECK(cleat_signal(process, number, &error) == 0);
		CHECK_SIGNALED(finish(process), number);
		cleat_process_free(process);
	}
}

static cleat_process *spawn_tree(cleat_sandbox *box)
{
	cleat_process *process =
		spawn(box, SH("trap '' TERM; (setsid sleep 1001 &); sleep 1001 & sleep 1001"));
	EVENTUALLY(count_sleepers("1001") == 3);
	return process;
}

static void kill_tree(cleat_sandbox *box)
{
	cleat_process *process = spawn_tree(box);
	cleat_kill(process);
	CHECK_SIGNALED(finish(process), SIGKILL);
	CHECK(count_sleepers("1001") == 0);
	cleat_process_free(process);
}

static void free_while_running(cleat_sandbox *box)
{
	cleat_process_free(spawn_tree(box));
	CHECK(count_sleepers("1001") == 0);
}

/* Returns once the command's output has filled the pipe, whose read end is then the caller's to close. */
static cleat_process *spawn_flood(cleat_sandbox *box, int *read_end)
{
	int ends[2];
	CHECK(pipe2(ends, O_CLOEXEC) == 0);
	cleat_process *process = cleat_spawn(box, SH("yes"), CLEAT_NULL, ends[1], CLEAT_NULL, &error);
	CHECK(process);
	EVENTUALLY(poll(&(struct pollfd){ .fd = ends[1], .events = POLLOUT }, 1, 0) == 0);
	close(ends[1]);
	*read_end = ends[0];
	return process;
}

static void kill_with_unread_output(cleat_sandbox *box)
{
	int out = -1;
	cleat_process *process = spawn_flood(box, &out);
	cleat_kill(process);
	CHECK(is_readable(process, 30000));
	CHECK_SIGNALED(finish(process), SIGKILL);
	cleat_process_free(process);
	close(out);
}

static void limits_without_a_wait(cleat_sandbox *box)
{
	cleat_process *process = spawn(box, "{\"command\": [\"sleep\", \"1002\"], \"timeout\": \"100ms\"}");
	EVENTUALLY(count_sleepers("1002") == 0);
	cleat_result *result = finish(process);
	CHECK_TEXT(cleat_result_outcome(result), "timeout");
	cleat_result_free(result);
	cleat_process_free(process);
}

const struct scenario scenarios[] = {
	{ IN_BOTH(pipes) },
	{ IN_BOTH(own_descriptors) },
	{ IN_BOTH(null_and_merged) },
	{ IN_BOTH(captured) },
	{ IN_BOTH(bad_streams) },
	{ ALONE(passed_descriptor) },
	{ IN_BOTH(terminal) },
	{ IN_BOTH(timed_wait) },
	{ IN_BOTH(signals) },
	{ IN_BOTH(fatal_signals) },
	{ IN_BOTH(kill_tree) },
	{ IN_BOTH(free_while_running) },
	{ IN_BOTH(kill_with_unread_output) },
	{ IN_BOTH(limits_without_a_wait) },
	{ 0 },
};
