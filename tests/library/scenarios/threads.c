/* Threads that share objects. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "scenario.h"

enum { THREADS = 8 };

struct worker {
	pthread_t thread;
	atomic_int id;
	cleat_sandbox *box;
	cleat_process *process;
	int stream;
};

static void start(struct worker *worker, void *(*work)(void *worker))
{
	CHECK(pthread_create(&worker->thread, NULL, work, worker) == 0);
}

static void *join(struct worker *worker)
{
	void *value = NULL;
	CHECK(pthread_join(worker->thread, &value) == 0);
	return value;
}

static void *wait_for_end(void *argument)
{
	struct worker *worker = argument;
	worker->id = gettid();
	cleat_result *result = finish(worker->process);
	CHECK(result);
	return result;
}

static void start_waiters(struct worker waiters[THREADS], cleat_process *process)
{
	for (int i = 0; i < THREADS; i++) {
		waiters[i].process = process;
		start(&waiters[i], wait_for_end);
	}
	for (int i = 0; i < THREADS; i++)
		EVENTUALLY(is_blocked(waiters[i].id));
}

static void kill_wakes(cleat_sandbox *box)
{
	struct worker waiters[THREADS] = { 0 };
	cleat_process *process = spawn(box, SH("sleep 1000"));
	start_waiters(waiters, process);
	cleat_kill(process);
	for (int i = 0; i < THREADS; i++)
		CHECK_SIGNALED(join(&waiters[i]), SIGKILL);
	cleat_process_free(process);
}

static void *run_for_long(void *argument)
{
	const struct worker *worker = argument;
	cleat_result *result = run(worker->box, SH("sleep 1007"));
	CHECK(result);
	return result;
}

static void *close_box(void *argument)
{
	const struct worker *worker = argument;
	cleat_close(worker->box);
	CHECK(count_sleepers("1007") == 0);
	return NULL;
}

static void close_wakes(void)
{
	cleat_sandbox *box = open_box("{}");
	struct worker waiters[THREADS] = { 0 }, closers[THREADS] = { 0 }, runner = { .box = box };
	cleat_process *process = spawn(box, SH("sleep 1007"));
	start_waiters(waiters, process);
	start(&runner, run_for_long);
	EVENTUALLY(count_sleepers("1007") == 2);
	for (int i = 0; i < THREADS; i++) {
		closers[i].box = box;
		start(&closers[i], close_box);
	}
	for (int i = 0; i < THREADS; i++) {
		join(&closers[i]);
		CHECK_SIGNALED(join(&waiters[i]), SIGKILL);
	}
	CHECK_SIGNALED(join(&runner), SIGKILL);
	cleat_process_free(process);
	cleat_sandbox_free(box);
}

static void *take_and_meddle(void *argument)
{
	struct worker *worker = argument;
	worker->stream = cleat_take_stream(worker->process, 1);
	CHECK(cleat_signal(worker->process, SIGWINCH, &error) == 0);
	CHECK(cleat_resize(worker->process, 10, 10, &error) == 0);
	cleat_kill(worker->process);
	return wait_for_end(worker);
}

static void one_command_for_all(cleat_sandbox *box)
{
	for (int round = 0; round < 10; round++) {
		struct worker workers[THREADS] = { 0 };
		cleat_process *process = spawn(box, SH("sleep 1000"));
		for (int i = 0; i < THREADS; i++) {
			workers[i].process = process;
			start(&workers[i], take_and_meddle);
		}
		int takers = 0;
		for (int i = 0; i < THREADS; i++) {
			CHECK_SIGNALED(join(&workers[i]), SIGKILL);
			if (workers[i].stream < 0)
				continue;
			takers++;
			close(workers[i].stream);
		}
		CHECK(takers == 1);
		cleat_process_free(process);
	}
}

static void *open_and_end(void *argument)
{
	struct worker *worker = argument;
	worker->id = gettid();
	worker->box = open_box("{\"dieWithParent\": true}");
	worker->process = spawn(CLEAT_NEW_SANDBOX, SH_WITH("cat; exit 8", "dieWithParent", true));
	return NULL;
}

static void opener_ends(void)
{
	struct worker opener = { 0 };
	start(&opener, open_and_end);
	join(&opener);
	/* The kernel gives the thread's children a new parent only after the join can return. */
	EVENTUALLY(tgkill(getpid(), opener.id, 0) < 0);
	CHECK_EXITED(run(opener.box, SH("echo alive")), 0, "alive\n");
	close(cleat_take_stream(opener.process, 0));
	CHECK_EXITED(finish(opener.process), 8, "");
	cleat_process_free(opener.process);
	cleat_sandbox_free(opener.box);
}

static void *work_while_cancelled(void *argument)
{
	struct worker *worker = argument;
	pthread_cancel(pthread_self());
	cleat_sandbox *box = open_box("{}");
	CHECK_EXITED(run(box, SH("echo ran")), 0, "ran\n");
	cleat_process *process = spawn(CLEAT_NEW_SANDBOX, SH("sleep 1000"));
	CHECK(cleat_wait(process, 1, NULL, &error) == 0);
	cleat_process_free(process);
	cleat_sandbox_free(box);
	worker->id = gettid();
	pthread_testcancel();
	return NULL;
}

static void cancellation(void)
{
	struct worker worker = { 0 };
	start(&worker, work_while_cancelled);
	CHECK(join(&worker) == PTHREAD_CANCELED && worker.id != 0);
}

const struct scenario scenarios[] = {
	{ IN_BOTH(kill_wakes) }, { ALONE(close_wakes) },  { IN_BOTH(one_command_for_all) },
	{ ALONE(opener_ends) },  { ALONE(cancellation) }, { 0 },
};
