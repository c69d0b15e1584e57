/* Real processes as jobs, on streams that are not descriptors 0 to 2, and with no container behind them. */
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

#include "supervise/supervisor.h"
#include "support.h"
#include "sys/fd.h"
#include "sys/task.h"

struct shell {
	pid_t pid;
	int output, errors; /* the reading ends of the caller's streams */
	struct streams streams;
	struct pipes pipes;
	struct job job;
};

static void send_signal(void *context, int number)
{
	const struct shell *shell = context;
	kill(shell->pid, number);
}

static int kill_shell(void *context, struct error *err)
{
	(void)err;
	send_signal(context, SIGKILL);
	return 0;
}

static void no_usage(void *context, struct usage *usage)
{
	(void)context;
	(void)usage;
}

static struct shell *start_shell(struct oci_arena *arena, const char *script, struct supervision_plan plan)
{
	struct shell *shell = oci_new(arena, struct shell, 1);
	int output[2];
	int errors[2];
	assert_int_equal(pipe2(output, O_CLOEXEC | O_NONBLOCK), 0);
	assert_int_equal(pipe2(errors, O_CLOEXEC | O_NONBLOCK), 0);
	shell->output = output[0];
	shell->errors = errors[0];
	shell->streams =
		(struct streams){ { open("/dev/null", O_RDONLY | O_CLOEXEC), output[1], errors[1] } };
	shell->pipes = PIPES_NONE;

	scoped_pipes theirs = PIPES_NONE;
	struct process_plan process = { .supervision = plan };
	struct error err = { 0 };
	assert_int_equal(pipes_make(&process, false, -1, &shell->streams, &shell->pipes, &theirs, &err), 0);
	shell->pid = fork();
	if (shell->pid == 0) {
		if (streams_install(pipes_substitute(&theirs, shell->streams)) == 0 &&
		    task_reset_signals() == 0)
			execl("/bin/sh", "sh", "-c", script, (char *)NULL);
		_exit(127);
	}
	assert_true(shell->pid > 0);
	struct job_request request = {
		.pid = shell->pid,
		.workload = { .signal = send_signal,
			      .kill = kill_shell,
			      .usage = no_usage,
			      .context = shell },
		.streams = shell->streams,
		.terminal = -1,
		.pipes = &shell->pipes,
		.plan = plan,
	};
	job_begin(&shell->job, &request);
	return shell;
}

static void assert_holds(int reader, const char *expected)
{
	char text[64] = "";
	assert_true(read(reader, text, sizeof(text) - 1) > 0);
	assert_string_equal(text, expected);
}

static struct ending supervise(const char *script, struct supervision_plan plan, const char *output,
			       const char *errors)
{
	scoped_arena arena = { 0 };
	struct supervisor supervisor;
	struct ending ending;
	struct error err = { 0 };
	assert_int_equal(supervisor_open(&supervisor, &arena, false, &err), 0);
	struct shell *shell = start_shell(&arena, script, plan);
	assert_int_equal(supervisor_wait(&supervisor, &shell->job, &ending, &err), 0);
	supervisor_close(&supervisor);
	assert_int_equal(task_reset_signals(), 0);

	if (output)
		assert_holds(shell->output, output);
	if (errors)
		assert_holds(shell->errors, errors);
	pipes_close(&shell->pipes);
	for (size_t i = 0; i < STREAM_COUNT; i++)
		fd_drop(&shell->streams.fds[i]);
	fd_drop(&shell->output);
	fd_drop(&shell->errors);
	return ending;
}

static void each_stream_is_relayed_to_its_own_descriptor(void **state)
{
	(void)state;
	struct supervision_plan plan = { .output_limit = { true, 100 } };
	struct ending ending = supervise("printf out; printf err >&2; exit 3", plan, "out", "err");
	assert_int_equal(ending.limit, LIMIT_NONE);
	assert_int_equal(ending.status, W_EXITCODE(3, 0));
}

static void output_is_cut_at_its_limit(void **state)
{
	(void)state;
	struct supervision_plan plan = { .output_limit = { true, 4 } };
	struct ending ending = supervise("printf 123456; exec sleep 60", plan, "1234", NULL);
	assert_int_equal(ending.limit, LIMIT_OUTPUT);
	assert_int_equal(ending.status, SIGKILL);
}

static void a_timeout_kills_through_the_workload(void **state)
{
	(void)state;
	struct supervision_plan plan = { .timeout = 20 * MILLISECOND_NS };
	struct ending ending = supervise("exec sleep 60", plan, NULL, NULL);
	assert_int_equal(ending.limit, LIMIT_TIMEOUT);
	assert_true(ending.wall_time >= plan.timeout);
}

static void streams_may_have_each_others_numbers(void **state)
{
	(void)state;
	int first[2];
	int second[2];
	assert_int_equal(pipe2(first, O_NONBLOCK), 0);
	assert_int_equal(pipe2(second, O_NONBLOCK), 0);
	pid_t pid = fork();
	if (pid == 0) {
		dup2(first[1], STDOUT_FILENO);
		dup2(second[1], STDERR_FILENO);
		if (streams_install((struct streams){ { first[0], STDERR_FILENO, STDOUT_FILENO } }) == 0)
			execl("/bin/sh", "sh", "-c", "printf out; printf err >&2", (char *)NULL);
		_exit(127);
	}
	assert_int_equal(task_reap(pid), 0);
	assert_holds(first[0], "err");
	assert_holds(second[0], "out");
	for (size_t i = 0; i < 2; i++) {
		fd_drop(&first[i]);
		fd_drop(&second[i]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_stream_is_relayed_to_its_own_descriptor),
		cmocka_unit_test(output_is_cut_at_its_limit),
		cmocka_unit_test(a_timeout_kills_through_the_workload),
		cmocka_unit_test(streams_may_have_each_others_numbers),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
