/*
 * Times `true` through libcleat beside a plain spawn that captures output, in turns.
 *
 * Usage: commands ROUNDS
 * Prints for each way: its name, and the median and p95 of wall time in ms.
 */
#include <cleat.h>
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PROGRAM "/usr/bin/true"
#define REQUEST "{\"command\": [\"" PROGRAM "\"], \"timeout\": 10}"

enum { MAX_ROUNDS = 10000, WARM_UP_ROUNDS = 5 };

static void spawn_plainly(void)
{
	int out[2];
	int errors[2];
	pid_t pid = 0;
	posix_spawn_file_actions_t actions;
	if (pipe2(out, O_CLOEXEC) < 0 || pipe2(errors, O_CLOEXEC) < 0)
		err(1, "cannot make a pipe");
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, out[1], STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, errors[1], STDERR_FILENO);
	if (posix_spawn(&pid, PROGRAM, &actions, NULL, (char *[]){ (char[]){ "true" }, NULL }, environ) != 0)
		errx(1, "cannot start " PROGRAM);
	posix_spawn_file_actions_destroy(&actions);
	close(out[1]);
	close(errors[1]);
	char bytes[64];
	while (read(out[0], bytes, sizeof(bytes)) > 0 || read(errors[0], bytes, sizeof(bytes)) > 0)
		;
	close(out[0]);
	close(errors[0]);
	waitpid(pid, NULL, 0);
}

static void run_in(cleat_sandbox *sandbox)
{
	cleat_error *error = NULL;
	cleat_result *result = cleat_run(sandbox, REQUEST, NULL, 0, &error);
	if (!result || cleat_result_exit_code(result) != 0 || !cleat_result_report(result))
		errx(1, "failed: %s", result ? cleat_result_report(result) : cleat_error_message(error));
	cleat_result_free(result);
}

static double now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

static int compare(const void *left, const void *right)
{
	double a = *(const double *)left;
	double b = *(const double *)right;
	return (a > b) - (a < b);
}

int main(int argc, char **argv)
{
	static const char *const names[] = { "spawn", "kept" };
	static double samples[2][MAX_ROUNDS];
	long rounds = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
	if (rounds < 1 || rounds > MAX_ROUNDS)
		errx(2, "usage: commands ROUNDS");
	cleat_error *error = NULL;
	cleat_sandbox *sandbox = cleat_open(NULL, "{}", &error);
	if (!sandbox)
		errx(1, "%s", cleat_error_message(error));
	for (long round = -WARM_UP_ROUNDS; round < rounds; round++)
		for (int way = 0; way < 2; way++) {
			/* Each leaves the kernel some work to finish. */
			usleep(1000);
			double start = now();
			if (way)
				run_in(sandbox);
			else
				spawn_plainly();
			samples[way][round < 0 ? 0 : round] = now() - start;
		}
	cleat_close(sandbox);
	cleat_sandbox_free(sandbox);
	for (int way = 0; way < 2; way++) {
		qsort(samples[way], (size_t)rounds, sizeof(double), compare);
		printf("%s %.3f %.3f\n", names[way], samples[way][rounds / 2],
		       samples[way][rounds * 95 / 100]);
	}
	return 0;
}
