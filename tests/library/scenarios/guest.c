/* The library as a guest: in a caller with unusual settings, and when either side dies. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scenario.h"

/* Uses each way in which the library starts and reaps a program. */
static void tour(void)
{
	CHECK(cleat_validate("{}", &error) == 0);
	CHECK_EXITED(cleat_run(CLEAT_NEW_SANDBOX, SH("cat; exit 3"), "own", 3, &error), 3, "own");
	cleat_process_free(spawn(CLEAT_NEW_SANDBOX, SH("sleep 1000")));
	cleat_sandbox *box = open_box("{}");
	CHECK_EXITED(cleat_run(box, SH("cat; exit 4"), "kept", 4, &error), 4, "kept");
	cleat_sandbox_free(box);

	cleat_sandbox_free(cleat_open("named", "{}", &error));
	box = cleat_attach("named", &error);
	CHECK_EXITED(run(box, SH("exit 5")), 5, "");
	cleat_close(box);
	cleat_sandbox_free(box);
}

static void children_ignored(void)
{
	signal(SIGCHLD, SIG_IGN);
	tour();
}

static void reap_all(int number)
{
	(void)number;
	int saved = errno;
	while (waitpid(-1, NULL, WNOHANG) > 0)
		continue;
	errno = saved;
}

static void children_reaped(void)
{
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = reap_all }, NULL);
	tour();
}

static void other_children(void)
{
	pid_t child = fork();
	if (child == 0)
		_exit(42);
	tour();
	int status = 0;
	CHECK(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 42);
}

static volatile sig_atomic_t alarms;

static void count_alarm(int number)
{
	(void)number;
	alarms = alarms + 1;
}

static void interrupted(void)
{
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = count_alarm }, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 500 }, { 0, 500 } }, NULL);
	tour();
	cleat_process *process = spawn(CLEAT_NEW_SANDBOX, SH("sleep 1000"));
	double start = now();
	CHECK(cleat_wait(process, 100, NULL, &error) == 0 && now() - start >= 0.1);
	cleat_process_free(process);
	setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
	CHECK(alarms > 0);
}

static void signal_settings(void)
{
	sigset_t all, after;
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	signal(SIGHUP, SIG_IGN);
	signal(SIGPIPE, SIG_IGN);
	const char *request = "{\"command\": [\"grep\", \"^Sig[BI]\", \"/proc/self/status\"]}";
	const char *clean = "SigBlk:\t0000000000000000\nSigIgn:\t0000000000000000\n";
	CHECK_EXITED(run(CLEAT_NEW_SANDBOX, request), 0, clean);
	cleat_sandbox *box = open_box("{}");
	CHECK_EXITED(run(box, request), 0, clean);
	CHECK(getsid(only_child()) == only_child());
	cleat_sandbox_free(box);
	sigprocmask(SIG_BLOCK, NULL, &after);
	CHECK(sigismember(&after, SIGTERM) && signal(SIGHUP, SIG_DFL) == SIG_IGN);
}

static void closed_streams(void)
{
	int saved[3];
	for (int fd = 0; fd < 3; fd++)
		saved[fd] = fcntl(fd, F_DUPFD_CLOEXEC, 3);
	CHECK(close_range(0, 2, 0) == 0);
	tour();
	cleat_sandbox *box = open_box("{}");
	cleat_process *process = spawn(box, SH("cat"));
	CHECK_ERROR(!cleat_spawn(box, SH("true"), 0, 1, 2, &error), "invalid-value");
	for (int fd = 0; fd < 3; fd++) {
		CHECK(fcntl(fd, F_GETFD) < 0);
		CHECK(dup2(saved[fd], fd) == fd && close(saved[fd]) == 0);
	}
	cleat_process_free(process);
	cleat_sandbox_free(box);
}

static int count_inheritable(void)
{
	int count = 0;
	for (int fd = 0; fd < 256; fd++)
		count += fcntl(fd, F_GETFD) == 0;
	return count;
}

static void descriptors(void)
{
	int ends[2];
	CHECK(pipe(ends) == 0);
	int inheritable = count_inheritable();
	cleat_sandbox *box = open_box("{}"), *named = cleat_open("named", "{}", &error);
	cleat_process *process = spawn(CLEAT_NEW_SANDBOX, SH("cat"));
	CHECK(named && count_inheritable() == inheritable);
	CHECK_EXITED(run(CLEAT_NEW_SANDBOX, SH("ls /proc/$$/fd")), 0, "0\n1\n2\n");
	CHECK_EXITED(run(box, SH("ls /proc/$$/fd")), 0, "0\n1\n2\n");

	/* None of the three keepers holds our pipe open. */
	close(ends[1]);
	CHECK(poll(&(struct pollfd){ .fd = ends[0] }, 1, 0) == 1);
	close(ends[0]);
	cleat_process_free(process);
	cleat_close(named);
	cleat_sandbox_free(named);
	cleat_sandbox_free(box);
}

/* The keeper would inherit a lower limit, so the free numbers are used up instead. */
static void few_descriptors(cleat_sandbox *box)
{
	enum { LIMIT = 128 };
	CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ LIMIT, LIMIT }) == 0);
	int held[LIMIT], count = 0;
	for (int fd; (fd = open("/dev/null", O_RDONLY | O_CLOEXEC)) >= 0;)
		held[count++] = fd;
	cleat_result *result = NULL;
	while (!(result = run(box, SH("echo ran")))) {
		CHECK(cleat_error_errno(error) == EMFILE && count > 0);
		CHECK_ERROR(true, "system-error");
		close(held[--count]);
	}
	CHECK_EXITED(result, 0, "ran\n");
	while (count)
		close(held[--count]);
}

static void forked_copies(void)
{
	cleat_sandbox *box = open_box("{}");
	cleat_process *processes[] = { spawn(box, SH("read a; exit $a")),
				       spawn(CLEAT_NEW_SANDBOX, SH("read a; exit $a")) };
	pid_t child = fork();
	if (child == 0) {
		cleat_process_free(processes[0]);
		cleat_process_free(processes[1]);
		cleat_sandbox_free(box);
		_exit(0);
	}
	int status = -1;
	CHECK(waitpid(child, &status, 0) == child && status == 0);

	/* This second child keeps its copies, which must not hold up the parent. */
	child = fork();
	if (child == 0)
		for (;;)
			pause();
	for (int i = 0; i < 2; i++) {
		int in = cleat_take_stream(processes[i], 0);
		put_text(in, "6\n");
		close(in);
		CHECK_EXITED(finish(processes[i]), 6, "");
		cleat_process_free(processes[i]);
	}
	cleat_sandbox_free(box);
	CHECK(kill(child, SIGKILL) == 0 && waitpid(child, NULL, 0) == child);
}

/* Starts three sleepers, and then a child that holds copies of all descriptors until the pipe is closed. */
static _Noreturn void be_doomed_caller(int pipe_end)
{
	cleat_sandbox *box = open_box("{}");
	CHECK_EXITED(run(box, SH("sleep 1005 &")), 0, "");
	spawn(box, SH("sleep 1005"));
	spawn(CLEAT_NEW_SANDBOX, SH("sleep 1005"));
	if (fork() == 0) {
		expect_end(pipe_end);
		_exit(0);
	}
	EVENTUALLY(count_sleepers("1005") == 3);
	raise(SIGKILL);
	abort();
}

static void caller_killed(void)
{
	int ends[2], status = 0;
	CHECK(pipe2(ends, O_CLOEXEC) == 0);
	pid_t caller = fork();
	if (caller == 0) {
		close(ends[1]);
		be_doomed_caller(ends[0]);
	}
	CHECK(waitpid(caller, &status, 0) == caller && status == SIGKILL);
	EVENTUALLY(count_sleepers("1005") == 0);
	close(ends[0]);
	close(ends[1]);
}

static void keeper_killed(cleat_sandbox *box)
{
	cleat_process *process = spawn(box, SH("sleep 1006"));
	EVENTUALLY(count_sleepers("1006") == 1);
	CHECK(kill(only_child(), SIGKILL) == 0);
	CHECK(!finish(process));
	CHECK_TEXT(cleat_error_operation(error), "wait");
	CHECK_ERROR(true, "sandbox-closed");
	CHECK_ERROR(!finish(process), "sandbox-closed");
	CHECK(cleat_signal(process, SIGTERM, &error) == 0);
	EVENTUALLY(count_sleepers("1006") == 0);
	cleat_process_free(process);
	if (box != CLEAT_NEW_SANDBOX)
		CHECK_ERROR(!run(box, SH("true")), "sandbox-closed");
	cleat_close(box);

	/* The next sandbox removes what the keeper could not. */
	CHECK_EXITED(run(CLEAT_NEW_SANDBOX, SH("true")), 0, "");
}

static void keeper_stopped(void)
{
	cleat_process *process = spawn(CLEAT_NEW_SANDBOX, SH("sleep 1006"));
	EVENTUALLY(count_sleepers("1006") == 1);
	CHECK(kill(only_child(), SIGSTOP) == 0);
	cleat_process_free(process);
	EVENTUALLY(count_sleepers("1006") == 0);
	CHECK_EXITED(run(CLEAT_NEW_SANDBOX, SH("true")), 0, "");
}

/* Prints the outcome of a start, for the tests of how the program is found. */
static void say_if_usable(void)
{
	if (cleat_validate("{}", &error) == 0) {
		puts("usable");
		return;
	}
	printf("%s %s %d: %s\n", cleat_error_code(error), cleat_error_kind(error), cleat_error_errno(error),
	       cleat_error_message(error));
	CHECK(*cleat_error_remedy(error));
	CHECK_ERROR(true, "keeper-unavailable");
	CHECK_ERROR(!run(CLEAT_NEW_SANDBOX, SH("true")), "keeper-unavailable");
	CHECK_ERROR(!cleat_open(NULL, "{}", &error), "keeper-unavailable");
}

const struct scenario scenarios[] = {
	{ ALONE(tour) },           { ALONE(children_ignored) }, { ALONE(children_reaped) },
	{ ALONE(other_children) }, { ALONE(interrupted) },      { ALONE(signal_settings) },
	{ ALONE(closed_streams) }, { ALONE(descriptors) },      { IN_BOTH(few_descriptors) },
	{ ALONE(forked_copies) },  { ALONE(caller_killed) },    { IN_BOTH(keeper_killed) },
	{ ALONE(keeper_stopped) }, { ALONE(say_if_usable) },    { 0 },
};
