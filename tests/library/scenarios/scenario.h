/*
 * What the library's test programs share. Each program is a table of scenarios, and its first argument names
 * one. After every scenario, main checks that the library has left no descriptor and no child.
 */
#pragma once

#include <cleat.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* A scenario has one of the two functions. in_both gets CLEAT_NEW_SANDBOX, and then a kept sandbox. */
struct scenario {
	const char *name;
	void (*alone)(void);
	void (*in_both)(cleat_sandbox *box);
};
#define ALONE(function) .name = #function, .alone = (function)
#define IN_BOTH(function) .name = #function, .in_both = (function)

/* Ends with a row of zeros. */
extern const struct scenario scenarios[];

/* Requests. A script is one string literal, in which a backslash means what it does in JSON. */
#define SH(script) "{\"command\": [\"sh\", \"-c\", " #script "]}"
#define SH_WITH(script, key, value) "{\"command\": [\"sh\", \"-c\", " #script "], " #key ": " #value "}"

/* The error that the checks below look at. Pass &error to the library. */
extern _Thread_local cleat_error *error;

#define HERE __FILE__, __LINE__
_Noreturn void fail_at(const char *file, int line, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
void text_at(const char *file, int line, const char *actual, const char *expected);
void error_at(const char *file, int line, bool has_failed, const char *code);
void ending_at(const char *file, int line, cleat_result *result, const char *outcome, int number,
	       const char *output);

#define CHECK(condition) ((condition) ? (void)0 : fail_at(HERE, "not true: %s", #condition))
#define CHECK_TEXT(actual, expected) text_at(HERE, actual, expected)

/* A call has failed with this code, or with any if that is null. Frees the error. */
#define CHECK_ERROR(has_failed, code) error_at(HERE, has_failed, code)

/* These free the result. The output is not looked at if it is null. */
#define CHECK_EXITED(result, code, output) ending_at(HERE, result, "exited", code, output)
#define CHECK_SIGNALED(result, signal) ending_at(HERE, result, "signaled", signal, NULL)

/* Waits up to 30 seconds for the condition. */
#define EVENTUALLY(condition) \
	for (double deadline = now() + 30; !(condition); nap()) \
	CHECK(now() < deadline && #condition)

double now(void);
void nap(void);

/* cleat_run with no input, and cleat_wait with no time limit. Both return null after an error. */
cleat_result *run(cleat_sandbox *box, const char *request);
cleat_result *finish(cleat_process *process);

/* These two must succeed. The command's three streams are pipes. */
cleat_sandbox *open_box(const char *request);
cleat_process *spawn(cleat_sandbox *box, const char *request);

/* Reads exactly this text from the descriptor. */
void expect_text(int fd, const char *text);
void expect_end(int fd);
void put_text(int fd, const char *text);

void write_file(const char *path, const char *text);
bool file_holds(const char *path, const char *text);

/* Bytes of every value, in an order that does not repeat soon. The caller frees them. */
char *make_noise(size_t size);

/* Runs `cleat ARGUMENTS ID`, and returns whether it succeeded. A null id stands for the only sandbox. */
bool run_cleat(const char *arguments, const char *id);

/* How many processes run `sleep ARGUMENT`. */
int count_sleepers(const char *argument);

/* The pid of our one child, which is a keeper. */
pid_t only_child(void);

int count_descriptors(void);

/* Whether this thread of ours sleeps in a system call. */
bool is_blocked(pid_t thread);
