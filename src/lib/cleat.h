/*
 * libcleat: run untrusted commands in cleat's sandbox.
 *
 *	cleat_error *error = NULL;
 *	const char *request = "{\"command\": [\"echo\", \"hi\"], \"timeout\": \"2s\"}";
 *	cleat_result *result = cleat_run(CLEAT_NEW_SANDBOX, request, NULL, 0, &error);
 *	if (!result)
 *		fprintf(stderr, "%s\n", cleat_error_message(error));
 *	cleat_result_free(result);
 *	cleat_error_free(error);
 *
 * Requests. A request is the JSON of a policy file, as UTF-8 text. One that makes a sandbox may also have
 * "preset" and "policy", each a name or a list of names, which work as the flags do. One with "tty" may have
 * "rows" and "columns", which default to 24 and 80. Relative paths start at the current folder. "{}" asks for
 * the defaults.
 *
 * Errors. A function that can fail returns null or -1, and sets *error to an error that the caller owns. On
 * success it leaves *error alone. error may be null. A command that fails is a result, not an error. Where an
 * object or a request is null by mistake, a function fails with "invalid-value" if it can fail, and otherwise
 * does nothing and returns "" or -1.
 *
 * Ownership. Arguments stay the caller's, and are not used after the call. Each of the four kinds of object
 * is freed by its own function, which accepts null. Text that an accessor returns belongs to its object. The
 * objects are independent of each other, and may be freed in any order.
 *
 * Threads. Any thread may call any function at any time, also on an object that other threads are using. The
 * one exception is an object's free function: no other call on that object may be running, or come later. No
 * object depends on the thread that made it. As with getenv, no thread may change the environment meanwhile.
 * No function is a cancellation point: pthread_cancel takes effect after the call has returned.
 *
 * The library installs no signal handler, starts no thread, never calls fork, and neither prints nor exits.
 * Its descriptors are close-on-exec. It starts the program `cleat` with posix_spawn, so the caller may get a
 * SIGCHLD, and is free to ignore that or to reap the child. The program is $CLEAT_PROGRAM if that is set;
 * otherwise the one that was installed with the library; or, if that is gone, the first in $PATH. If the
 * caller forks, the child may free its copies of the objects, which ends no command and no sandbox.
 */
#ifndef CLEAT_H
#define CLEAT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct cleat_sandbox cleat_sandbox; /* a kept sandbox */
typedef struct cleat_process cleat_process; /* a command that has been started */
typedef struct cleat_result cleat_result;   /* how a command has ended */
typedef struct cleat_error cleat_error;

/*
 * In place of a kept sandbox, this gives the command of cleat_run or cleat_spawn a sandbox of its own, which
 * ends with it. Every other function treats it as null.
 */
#define CLEAT_NEW_SANDBOX ((cleat_sandbox *)1)

/*
 * The library's release, such as "0.1.0".
 * Ownership: the text is static.
 * Threads: any.
 */
const char *cleat_version(void);

/*
 * Checks a request, and the paths that it names. It creates and runs nothing, and needs no "command".
 * Ownership: only an error passes to the caller.
 * Threads: any.
 */
int cleat_validate(const char *request, cleat_error **error);

/*
 * Starts a sandbox as the request says, runs `true` in it, and removes it. "{}" checks the host alone.
 * Ownership: only an error passes to the caller.
 * Threads: any.
 */
int cleat_check(const char *request, cleat_error **error);

/*
 * Makes a kept sandbox. With a null name it is private, and ends when it is freed or the caller dies. With a
 * name it stays until it is closed, as after `cleat sandbox --keep`.
 * Ownership: the caller frees the object with cleat_sandbox_free.
 * Threads: any. The sandbox outlives the thread that opened it.
 */
cleat_sandbox *cleat_open(const char *name, const char *request, cleat_error **error);

/*
 * Finds a kept sandbox that has a name.
 * Ownership: the caller frees the object with cleat_sandbox_free, which leaves the sandbox running.
 * Threads: any. Many objects and many processes may use one sandbox at once.
 */
cleat_sandbox *cleat_attach(const char *name, cleat_error **error);

/*
 * The sandbox's id in `cleat list`. That is its name, if it has one.
 * Ownership: the text lasts until the object is freed.
 * Threads: any.
 */
const char *cleat_sandbox_id(const cleat_sandbox *sandbox);

/*
 * What `cleat sandbox` would have warned of in cleat_open, one line each. Mostly that is "".
 * Ownership: the text lasts until the object is freed.
 * Threads: any.
 */
const char *cleat_sandbox_warnings(const cleat_sandbox *sandbox);

/*
 * Kills all that runs in the sandbox, and returns once the sandbox has been removed. Waits for its commands
 * return, and later commands fail with "sandbox-closed". It may be called again.
 * Ownership: it frees nothing. The caller still frees the object, and those of its commands.
 * Threads: any, also while others run commands in the sandbox, wait for them, or close it too.
 */
void cleat_close(cleat_sandbox *sandbox);

/*
 * Closes the sandbox first, unless it has a name.
 * Ownership: the object and its text are gone. The objects of its commands stay valid.
 * Threads: no other call on this object may be running, or come later. cleat_close makes those return.
 */
void cleat_sandbox_free(cleat_sandbox *sandbox);

/*
 * These copy one regular file. A relative path of the sandbox starts where its commands do. No link that the
 * sandbox could have made is followed, on either side. cleat_copy_in makes missing folders, and gives a new
 * file the mode of the original. cleat_copy_out fails if the file has more than limit bytes, and replaces
 * the host's file only if it succeeds.
 * Ownership: only an error passes to the caller.
 * Threads: any, also while commands and other copies run.
 */
int cleat_copy_in(cleat_sandbox *sandbox, const char *host_path, const char *sandbox_path,
		  cleat_error **error);
int cleat_copy_out(cleat_sandbox *sandbox, const char *sandbox_path, const char *host_path, uint64_t limit,
		   cleat_error **error);

/*
 * Runs a command to its end in a kept sandbox or in CLEAT_NEW_SANDBOX, with these bytes as its input, and
 * captures its output. Unless the request or the sandbox has an "outputLimit", that is 64M.
 * Signals do not interrupt it: to give up early, use cleat_spawn, or close the sandbox.
 * Ownership: the caller frees the result with cleat_result_free. The input must last until the return.
 * Threads: any. Commands from many threads run side by side, also in one sandbox.
 */
cleat_result *cleat_run(cleat_sandbox *sandbox, const char *request, const void *input, size_t input_size,
			cleat_error **error);

/*
 * What a command's stream can be, other than a descriptor of the caller's. None is -1, so that the -1
 * of a failed open(2) is refused.
 *
 * CLEAT_CAPTURE is for output that the caller will keep in memory. If either stream has it, "outputLimit"
 * defaults to 64M as in cleat_run. That limit counts both streams, wherever the other one leads.
 */
enum {
	CLEAT_PIPE = -2,    /* a new pipe, whose other end cleat_take_stream gives */
	CLEAT_CAPTURE = -3, /* not for standard input: the same, with a default limit */
	CLEAT_NULL = -4,    /* /dev/null */
	CLEAT_STDOUT = -5,  /* only for standard error: the same as standard output */
};

/*
 * Starts a command in a kept sandbox or in CLEAT_NEW_SANDBOX, and returns once its program runs. With "tty"
 * the command has a terminal, which is fed from stdin_fd and writes to stdout_fd. The limits hold whether or
 * not anyone waits.
 * Ownership: the caller frees the object with cleat_process_free. The three descriptors stay the caller's,
 * who may close them as soon as this returns.
 * Threads: any. The command outlives the thread that started it.
 */
cleat_process *cleat_spawn(cleat_sandbox *sandbox, const char *request, int stdin_fd, int stdout_fd,
			   int stderr_fd, cleat_error **error);

/*
 * Hands over the caller's end of the CLEAT_PIPE or CLEAT_CAPTURE for stream 0, 1 or 2. Returns -1 if there is
 * none, or it has been taken. As with any pipe, a write can raise SIGPIPE.
 * Ownership: the caller closes the descriptor, before or after it frees the object.
 * Threads: any. If several ask for one stream, exactly one of them gets it.
 */
int cleat_take_stream(cleat_process *process, int stream);

/*
 * Waits for the command to end and its output to be passed on, so keep reading its pipes. A negative
 * timeout_ms waits for ever. Returns 1 and sets *result, unless result is null; 0 if the time is up; or -1.
 * Signals do not interrupt it. It may be called again.
 * Ownership: each call makes a new result, which the caller frees with cleat_result_free.
 * Threads: any number may wait at once, and all learn the same. cleat_kill and cleat_close wake them.
 */
int cleat_wait(cleat_process *process, int timeout_ms, cleat_result **result, cleat_error **error);

/*
 * A descriptor that is readable from when cleat_wait would not block.
 * Ownership: it is the object's, and lasts until that is freed. Only poll it: do not read or close it.
 * Threads: any number may poll it.
 */
int cleat_process_fd(const cleat_process *process);

/*
 * These three only send their request, and do nothing if there is nothing left to act on. cleat_signal is for
 * the command's first process, and takes any signal but SIGSTOP and SIGRTMAX. cleat_kill ends its whole
 * tree, with what it has left in the background; waits then return. cleat_resize is for a command with "tty".
 * Ownership: they free nothing, and only an error passes to the caller.
 * Threads: any, also while others wait for the command.
 */
int cleat_signal(cleat_process *process, int number, cleat_error **error);
void cleat_kill(cleat_process *process);
int cleat_resize(cleat_process *process, int rows, int columns, cleat_error **error);

/*
 * Kills the command if it has not ended, and waits until it is gone, but for 10 seconds at most. What a
 * command that has ended left in a kept sandbox runs on.
 * Ownership: the object is gone, with its descriptor and the pipes that were not taken. Results stay valid.
 * Threads: no other call on this object may be running, or come later. cleat_kill makes waits return.
 */
void cleat_process_free(cleat_process *process);

/*
 * "exited", "signaled", "timeout", "cpu-limit", "memory-limit" or "output-limit". Releases may add more.
 * Ownership: the text lasts until the result is freed.
 * Threads: any. A result never changes.
 */
const char *cleat_result_outcome(const cleat_result *result);

/*
 * One of these two is -1.
 * Ownership: nothing passes.
 * Threads: any.
 */
int cleat_result_exit_code(const cleat_result *result);
int cleat_result_signal(const cleat_result *result);

/*
 * What cleat_run has captured, followed by a zero byte that *size does not count. size may be null. A result
 * of cleat_wait has "".
 * Ownership: the bytes last until the result is freed.
 * Threads: any.
 */
const char *cleat_result_stdout(const cleat_result *result, size_t *size);
const char *cleat_result_stderr(const cleat_result *result, size_t *size);

/*
 * The figures of the report. A size is -1 if it is not known.
 * Ownership: nothing passes.
 * Threads: any.
 */
double cleat_result_wall_seconds(const cleat_result *result);
double cleat_result_cpu_seconds(const cleat_result *result);
int64_t cleat_result_peak_memory_bytes(const cleat_result *result);
int64_t cleat_result_max_rss_bytes(const cleat_result *result);

/*
 * The whole report, as the JSON of --report.
 * Ownership: the text lasts until the result is freed.
 * Threads: any.
 */
const char *cleat_result_report(const cleat_result *result);

/*
 * As cleat_sandbox_warnings, for a command that had a sandbox of its own.
 * Ownership: the text lasts until the result is freed.
 * Threads: any.
 */
const char *cleat_result_warnings(const cleat_result *result);

/*
 * Ownership: the result is gone, with its text and its output.
 * Threads: no other call on this result may be running, or come later.
 */
void cleat_result_free(cleat_result *result);

/*
 * No text is null: what an error does not have is "", or 0. Act on the code and the field, which keep
 * their names in every release.
 * Ownership: the text lasts until the error is freed.
 * Threads: any. An error never changes.
 */
const char *cleat_error_code(const cleat_error *error);      /* such as "program-not-found" */
const char *cleat_error_kind(const cleat_error *error);      /* "config", "host", "state" or "system" */
const char *cleat_error_operation(const cleat_error *error); /* the function without cleat_, such as "run" */
int cleat_error_errno(const cleat_error *error);
const char *cleat_error_field(const cleat_error *error); /* the request's key that is at fault */
const char *cleat_error_message(const cleat_error *error);
const char *cleat_error_remedy(const cleat_error *error);

/*
 * Ownership: the error is gone, with its text.
 * Threads: no other call on this error may be running, or come later.
 */
void cleat_error_free(cleat_error *error);

#ifdef __cplusplus
}
#endif

#endif
