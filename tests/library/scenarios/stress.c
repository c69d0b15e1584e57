/*
 * Runs $COMMANDS commands from 32 threads, mostly in a few kept sandboxes that the threads share and close at
 * random. Each command prints its number and exits with a code made from it, so an answer that reaches the
 * wrong caller shows. Prints how the commands ended.
 */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "scenario.h"

enum { THREADS = 32, SLOTS = 4 };
enum fate { EXITED, KILLED, FREED, CLOSED, REFUSED, FATES };

struct shared_box {
	cleat_sandbox *box;
	atomic_int users; /* with one for its slot */
	atomic_bool is_closing;
};

static struct shared_box *slots[SLOTS];
static pthread_mutex_t slots_lock = PTHREAD_MUTEX_INITIALIZER;

static int command_count;
static atomic_int next_command, closes, fates[FATES];
static _Thread_local unsigned seed;

static int draw(int range)
{
	return rand_r(&seed) % range;
}

static struct shared_box *make_box(void)
{
	struct shared_box *shared = calloc(1, sizeof(*shared));
	CHECK(shared);
	shared->box = open_box("{\"pids\": 1000}");
	shared->users = 1;
	return shared;
}

static struct shared_box *borrow(int slot)
{
	pthread_mutex_lock(&slots_lock);
	struct shared_box *shared = slots[slot];
	shared->users++;
	pthread_mutex_unlock(&slots_lock);
	return shared;
}

static void give_back(struct shared_box *shared)
{
	if (--shared->users > 0)
		return;
	cleat_sandbox_free(shared->box);
	free(shared);
}

/* The sandbox stays in its slot while it closes, so that other threads run into that. */
static void close_and_replace(int slot, struct shared_box *shared)
{
	if (atomic_exchange(&shared->is_closing, true))
		return;
	struct shared_box *fresh = make_box();
	cleat_close(shared->box);
	pthread_mutex_lock(&slots_lock);
	slots[slot] = fresh;
	pthread_mutex_unlock(&slots_lock);
	shared->users--;
	closes++;
}

struct command {
	int number;
	const struct shared_box *shared; /* null for a sandbox of its own */
	char request[256];
};

static cleat_sandbox *box_of(const struct command *command)
{
	return command->shared ? command->shared->box : CLEAT_NEW_SANDBOX;
}

static void write_request(struct command *command, const char *then)
{
	bool has_cgroup = draw(4) == 0;
	snprintf(command->request, sizeof(command->request),
		 "{\"command\": [\"sh\", \"-c\", \"echo %d; %s exit %d\"]%s}", command->number, then,
		 command->number % 100, has_cgroup ? ", \"pids\": 100" : "");
}

static enum fate judge_error(const struct command *command)
{
	CHECK_ERROR(command->shared && command->shared->is_closing, "sandbox-closed");
	return REFUSED;
}

static enum fate judge(const struct command *command, cleat_result *result, bool was_killed)
{
	if (!result)
		return judge_error(command);
	if (cleat_result_signal(result) < 0) {
		CHECK_EXITED(result, command->number % 100, NULL);
		return EXITED;
	}
	CHECK(was_killed || (command->shared && command->shared->is_closing));
	CHECK_SIGNALED(result, SIGKILL);
	return was_killed ? KILLED : CLOSED;
}

static enum fate run_to_end(struct command *command)
{
	write_request(command, "");
	cleat_result *result = run(box_of(command), command->request);
	if (cleat_result_exit_code(result) >= 0)
		CHECK(strtol(cleat_result_stdout(result, NULL), NULL, 10) == command->number);
	return judge(command, result, false);
}

/* The library leaves the last answer in its socket, so a second one would be waiting behind it. */
static bool has_one_answer(const cleat_process *process)
{
	int fd = cleat_process_fd(process), queued = 0;
	ssize_t first = recv(fd, NULL, 0, MSG_PEEK | MSG_TRUNC);
	/* The socket says this once, if the keeper has exited without reading our kill. */
	if (first < 0 && errno == ECONNRESET)
		first = recv(fd, NULL, 0, MSG_PEEK | MSG_TRUNC);
	return ioctl(fd, FIONREAD, &queued) == 0 && first == queued;
}

/* The command ends by itself at about the same moment, or waits on its input with a child beside it. */
static enum fate spawn_and_end(struct command *command)
{
	write_request(command, draw(2) ? "" : "sleep 1000 & read a;");
	cleat_process *process =
		cleat_spawn(box_of(command), command->request, CLEAT_PIPE, CLEAT_PIPE, CLEAT_STDOUT, &error);
	if (!process)
		return judge_error(command);
	CHECK(cleat_wait(process, draw(3), NULL, &error) >= 0);
	enum fate fate = FREED;
	if (draw(4)) {
		cleat_kill(process);
		cleat_result *result = finish(process);
		CHECK(result);
		CHECK(has_one_answer(process));
		fate = judge(command, result, true);
	}
	cleat_process_free(process);
	return fate;
}

static void *work(void *argument)
{
	seed = *(const unsigned *)argument;
	for (int number; (number = next_command++) < command_count;) {
		int slot = draw(SLOTS);
		struct shared_box *shared = borrow(slot);
		struct command command = { number, draw(20) ? shared : NULL, "" };
		fates[draw(3) ? run_to_end(&command) : spawn_and_end(&command)]++;
		if (number % 100 == 50)
			close_and_replace(slot, shared);
		give_back(shared);
	}
	return NULL;
}

static void crowd(void)
{
	const char *count = getenv("COMMANDS");
	CHECK(count);
	command_count = (int)strtol(count, NULL, 10);
	for (int i = 0; i < SLOTS; i++)
		slots[i] = make_box();

	pthread_t threads[THREADS];
	unsigned seeds[THREADS];
	for (unsigned i = 0; i < THREADS; i++) {
		seeds[i] = i + 1;
		CHECK(pthread_create(&threads[i], NULL, work, &seeds[i]) == 0);
	}
	for (int i = 0; i < THREADS; i++)
		CHECK(pthread_join(threads[i], NULL) == 0);

	for (int i = 0; i < SLOTS; i++)
		give_back(slots[i]);
	printf("%d exited, %d killed, %d freed, %d ended by a close, %d refused after one; %d closes\n",
	       fates[EXITED], fates[KILLED], fates[FREED], fates[CLOSED], fates[REFUSED], closes);
	CHECK(fates[EXITED] > 0 && fates[KILLED] > 0 && fates[FREED] > 0 && closes > 0);
}

const struct scenario scenarios[] = { { ALONE(crowd) }, { 0 } };
