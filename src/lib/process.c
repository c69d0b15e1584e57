#include "lib/process.h"

#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "lib/descriptor.h"
#include "lib/program.h"
#include "lib/result.h"
#include "lib/sandbox.h"

/* How long cleat_process_free waits for a killed command, which may be unable to end while it is paused. */
enum { PATIENCE_MS = 5000 };

enum { LAST_STANDARD_SIGNAL = 31 };

/*
 * There is no lock, as the state of the command is the state of its socket: that is readable from when the
 * last answer or a hang-up has come. Nobody takes the answer out, so it stays readable for every thread.
 */
struct cleat_process {
	struct connection connection;
	atomic_int pipes[STREAM_COUNT]; /* the caller's ends that have not been taken, or -1 */
};

static void write_request(struct wire_message *request, const char *policy, bool is_kept, bool captures)
{
	wire_add(request, "policy", policy);
	wire_add(request, "screen", "");
	if (captures)
		wire_add(request, "captures", "");
	/* A keeper that is started for this command inherits the rest. */
	if (!is_kept)
		return;
	connection_add_folder(request);
	for (char **variable = environ; variable && *variable; variable++)
		wire_add(request, "environment", *variable);
}

static int connect_for_command(const struct call *call, const cleat_sandbox *sandbox,
			       struct connection *connection)
{
	if (sandbox_is_kept(sandbox))
		return connection_branch(call, &sandbox->connection, connection);
	return connection_start(call, connection);
}

static int start(const struct call *call, cleat_process *process, const cleat_sandbox *sandbox,
		 const struct wire_message *request, const int choices[STREAM_COUNT])
{
	scoped_streams streams = STREAMS_NONE;
	scoped_wire answer = { 0 };
	if (streams_open(call, choices, &streams) < 0)
		return -1;
	if (connect_for_command(call, sandbox, &process->connection) < 0)
		return -1;
	if (connection_ask(call, &process->connection, request, streams.sent, STREAM_COUNT, &answer) < 0)
		return -1;
	for (int i = 0; i < STREAM_COUNT; i++) {
		atomic_init(&process->pipes[i], streams.kept[i]);
		streams.kept[i] = -1;
	}
	return 0;
}

cleat_process *process_start(const struct call *call, const cleat_sandbox *sandbox, const char *policy,
			     const int choices[STREAM_COUNT])
{
	/* Null is what a failed cleat_open returns. The command must not run without that sandbox's limits.
	 */
	if (!sandbox) {
		call_refuse(call, "the sandbox is null; give an open one, or CLEAT_NEW_SANDBOX");
		return NULL;
	}
	if (!policy) {
		call_refuse(call, "the request is null");
		return NULL;
	}
	cleat_process *process = malloc(sizeof(*process));
	if (!process) {
		call_fail_errno(call, "make the command's object");
		return NULL;
	}
	process->connection = CONNECTION_NONE;
	scoped_wire request = { .type = PROTOCOL_RUN };
	bool captures = choices[STDOUT_FILENO] == CLEAT_CAPTURE || choices[STDERR_FILENO] == CLEAT_CAPTURE;
	write_request(&request, policy, sandbox_is_kept(sandbox), captures);
	if (start(call, process, sandbox, &request, choices) == 0)
		return process;
	connection_drop(&process->connection);
	free(process);
	return NULL;
}

cleat_process *cleat_spawn(cleat_sandbox *sandbox, const char *request, int stdin_fd, int stdout_fd,
			   int stderr_fd, cleat_error **error)
{
	scoped_call call = call_begin("spawn", error);
	return process_start(&call, sandbox, request, (int[]){ stdin_fd, stdout_fd, stderr_fd });
}

int cleat_take_stream(cleat_process *process, int stream)
{
	if (!process || stream < 0 || stream >= STREAM_COUNT)
		return -1;
	return atomic_exchange(&process->pipes[stream], -1);
}

int process_wait(const struct call *call, const cleat_process *process, int timeout_ms, cleat_result **result)
{
	int ready = descriptor_await(process->connection.socket, POLLIN, timeout_ms);
	if (ready < 0)
		return call_fail_errno(call, "wait for the command");
	if (!ready)
		return 0;
	scoped_wire answer = { 0 };
	if (connection_peek(call, &process->connection, &answer) < 0)
		return -1;
	if (!result)
		return 1;
	cleat_result *made = result_make(call, &answer);
	if (!made)
		return -1;
	*result = made;
	return 1;
}

int cleat_wait(cleat_process *process, int timeout_ms, cleat_result **result, cleat_error **error)
{
	scoped_call call = call_begin("wait", error);
	if (!process)
		return call_refuse(&call, "the process is null");
	return process_wait(&call, process, timeout_ms, result);
}

int cleat_process_fd(const cleat_process *process)
{
	return process ? process->connection.socket : -1;
}

/* The C library keeps the numbers just below SIGRTMIN for itself, and a sandbox's init keeps SIGRTMAX. */
static bool can_pass_on(int number)
{
	return (number >= 1 && number <= LAST_STANDARD_SIGNAL && number != SIGSTOP) ||
	       (number >= SIGRTMIN && number < SIGRTMAX);
}

int cleat_signal(cleat_process *process, int number, cleat_error **error)
{
	scoped_call call = call_begin("signal", error);
	if (!process)
		return call_refuse(&call, "the process is null");
	if (!can_pass_on(number))
		return call_refuse(&call, "this is not the number of a signal that can be passed on");
	scoped_wire message = { .type = PROTOCOL_SIGNAL };
	wire_add_number(&message, "number", (uint64_t)number);
	return connection_tell(&call, &process->connection, &message);
}

void cleat_kill(cleat_process *process)
{
	scoped_call call = call_begin("kill", NULL);
	if (process)
		connection_tell(&call, &process->connection, &(struct wire_message){ .type = PROTOCOL_KILL });
}

int cleat_resize(cleat_process *process, int rows, int columns, cleat_error **error)
{
	scoped_call call = call_begin("resize", error);
	if (!process)
		return call_refuse(&call, "the process is null");
	if (rows < 1 || rows > UINT16_MAX || columns < 1 || columns > UINT16_MAX)
		return call_refuse(&call, "rows and columns must be from 1 to 65535");
	scoped_wire message = { .type = PROTOCOL_RESIZE };
	wire_add_number(&message, "rows", (uint64_t)rows);
	wire_add_number(&message, "columns", (uint64_t)columns);
	return connection_tell(&call, &process->connection, &message);
}

static void close_pipes(cleat_process *process)
{
	for (int i = 0; i < STREAM_COUNT; i++) {
		int fd = cleat_take_stream(process, i);
		descriptor_close(&fd);
	}
}

/* The kill comes first, so that the command cannot take the closing of its input for the input's real end. */
static void end_command(cleat_process *process)
{
	const struct connection *connection = &process->connection;
	wire_send(connection->socket, &(struct wire_message){ .type = PROTOCOL_KILL }, NULL, 0, MSG_DONTWAIT);
	close_pipes(process);
	if (descriptor_await(connection->socket, POLLIN, PATIENCE_MS) > 0)
		return;
	/* A kept sandbox's keeper finishes the job after the hang-up. Our own has to be reaped now. */
	shutdown(connection->socket, SHUT_RDWR);
	program_kill_after(connection->pidfd, PATIENCE_MS);
}

void cleat_process_free(cleat_process *process)
{
	if (!process)
		return;
	scoped_call call = call_begin("process_free", NULL);
	struct connection *connection = &process->connection;
	if (connection_is_ours(connection) && descriptor_await(connection->socket, POLLIN, 0) <= 0)
		end_command(process);
	close_pipes(process);
	connection_drop(connection);
	free(process);
}
