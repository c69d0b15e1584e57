#include "scenario.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

_Thread_local cleat_error *error;

/* A copy of standard error, as one scenario closes that. */
static int complaints = STDERR_FILENO;
static const char *place = "";

void fail_at(const char *file, int line, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	dprintf(complaints, "%s:%d%s: ", basename(file), line, place);
	vdprintf(complaints, format, arguments);
	va_end(arguments);
	dprintf(complaints, "\n");
	if (error)
		dprintf(complaints, "the error: %s: %s\n", cleat_error_code(error),
			cleat_error_message(error));
	_exit(1);
}

void text_at(const char *file, int line, const char *actual, const char *expected)
{
	if (strcmp(actual, expected) != 0)
		fail_at(file, line, "expected \"%s\", but got \"%s\"", expected, actual);
}

void error_at(const char *file, int line, bool has_failed, const char *code)
{
	if (!has_failed || !*cleat_error_message(error))
		fail_at(file, line, "expected a failure with an error");
	if (code)
		text_at(file, line, cleat_error_code(error), code);
	cleat_error_free(error);
	error = NULL;
}

void ending_at(const char *file, int line, cleat_result *result, const char *outcome, int number,
	       const char *output)
{
	bool is_exit = strcmp(outcome, "exited") == 0;
	if (strcmp(cleat_result_outcome(result), outcome) != 0 ||
	    cleat_result_exit_code(result) != (is_exit ? number : -1) ||
	    cleat_result_signal(result) != (is_exit ? -1 : number))
		fail_at(file, line, "expected %s with %d, but got: %s %s", outcome, number,
			cleat_result_report(result), cleat_result_stderr(result, NULL));
	if (output)
		text_at(file, line, cleat_result_stdout(result, NULL), output);
	cleat_result_free(result);
}

double now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

void nap(void)
{
	usleep(2000);
}

cleat_result *run(cleat_sandbox *box, const char *request)
{
	return cleat_run(box, request, NULL, 0, &error);
}

cleat_result *finish(cleat_process *process)
{
	cleat_result *result = NULL;
	int status = cleat_wait(process, -1, &result, &error);
	CHECK(status == (result ? 1 : -1));
	return result;
}

cleat_sandbox *open_box(const char *request)
{
	cleat_sandbox *box = cleat_open(NULL, request, &error);
	CHECK(box);
	return box;
}

cleat_process *spawn(cleat_sandbox *box, const char *request)
{
	cleat_process *process = cleat_spawn(box, request, CLEAT_PIPE, CLEAT_PIPE, CLEAT_PIPE, &error);
	CHECK(process);
	return process;
}

void expect_text(int fd, const char *text)
{
	char got[256] = "";
	size_t size = strlen(text);
	CHECK(size < sizeof(got));
	for (size_t have = 0; have < size;) {
		ssize_t length = read(fd, got + have, size - have);
		if (length <= 0)
			break;
		have += (size_t)length;
	}
	CHECK_TEXT(got, text);
}

void expect_end(int fd)
{
	char more[256] = "";
	CHECK(read(fd, more, sizeof(more) - 1) >= 0);
	CHECK_TEXT(more, "");
	close(fd);
}

void put_text(int fd, const char *text)
{
	CHECK(write(fd, text, strlen(text)) == (ssize_t)strlen(text));
}

void write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644);
	put_text(fd, text);
	close(fd);
}

/* Reads the start of a file, and ends it with a zero byte. A missing file reads as empty. */
static void read_start(const char *path, char *text, size_t size)
{
	memset(text, 0, size);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return;
	if (read(fd, text, size - 1) < 0)
		*text = '\0';
	close(fd);
}

bool file_holds(const char *path, const char *text)
{
	char got[256];
	read_start(path, got, sizeof(got));
	return strcmp(got, text) == 0;
}

char *make_noise(size_t size)
{
	char *bytes = malloc(size);
	CHECK(bytes);
	unsigned state = 1;
	for (size_t i = 0; i < size; i++) {
		state = state * 1103515245 + 12345;
		bytes[i] = (char)(state >> 24);
	}
	return bytes;
}

bool run_cleat(const char *arguments, const char *id)
{
	const char *script = "\"$CLEAT_PROGRAM\" $0 \"${1-$(\"$CLEAT_PROGRAM\" list -q)}\" >/dev/null 2>&1";
	const char *words[] = { "sh", "-c", script, arguments, id, NULL };
	pid_t pid = 0;
	int status = 0;
	CHECK(posix_spawnp(&pid, "sh", NULL, NULL, (char **)words, environ) == 0);
	CHECK(waitpid(pid, &status, 0) == pid);
	return status == 0;
}

static glob_t list(const char *pattern)
{
	glob_t found;
	CHECK(glob(pattern, GLOB_NOSORT, NULL, &found) == 0);
	return found;
}

int count_descriptors(void)
{
	glob_t found = list("/proc/self/fd/*");
	int count = (int)found.gl_pathc;
	globfree(&found);
	return count;
}

int count_sleepers(const char *argument)
{
	int count = 0;
	glob_t found = list("/proc/[0-9]*/cmdline");
	for (size_t i = 0; i < found.gl_pathc; i++) {
		char line[64];
		read_start(found.gl_pathv[i], line, sizeof(line));
		count += strcmp(line, "sleep") == 0 && strcmp(line + sizeof("sleep"), argument) == 0;
	}
	globfree(&found);
	return count;
}

pid_t only_child(void)
{
	pid_t child = 0;
	char wanted[32];
	snprintf(wanted, sizeof(wanted), "\nPPid:\t%d\n", getpid());
	glob_t found = list("/proc/[0-9]*/status");
	for (size_t i = 0; i < found.gl_pathc; i++) {
		char status[512];
		read_start(found.gl_pathv[i], status, sizeof(status));
		if (!strstr(status, wanted))
			continue;
		CHECK(!child);
		child = (pid_t)strtol(found.gl_pathv[i] + strlen("/proc/"), NULL, 10);
	}
	globfree(&found);
	CHECK(child > 0);
	return child;
}

bool is_blocked(pid_t thread)
{
	char path[64], status[512];
	snprintf(path, sizeof(path), "/proc/self/task/%d/status", thread);
	read_start(path, status, sizeof(status));
	return strstr(status, "\nState:\tS") != NULL;
}

static void play(const struct scenario *scenario)
{
	if (scenario->alone) {
		scenario->alone();
		return;
	}
	place = ", in a sandbox of its own";
	scenario->in_both(CLEAT_NEW_SANDBOX);
	place = ", in a kept sandbox";
	cleat_sandbox *box = open_box("{}");
	scenario->in_both(box);
	cleat_sandbox_free(box);
}

int main(int count, char **arguments)
{
	CHECK(count == 2);
	const struct scenario *scenario = scenarios;
	while (scenario->name && strcmp(scenario->name, arguments[1]) != 0)
		scenario++;
	CHECK(scenario->name);

	/* The caller may have this ignored, which would hide a write to a closed pipe. */
	signal(SIGPIPE, SIG_DFL);
	complaints = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 3);
	int descriptors = count_descriptors();
	play(scenario);
	CHECK(!error);
	CHECK(count_descriptors() == descriptors);
	CHECK(waitpid(-1, NULL, WNOHANG | __WALL) < 0 && errno == ECHILD);
	return 0;
}
