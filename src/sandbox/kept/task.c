#include "sandbox/kept/task.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "cgroup/branch.h"
#include "cgroup/stats/usage.h"
#include "sandbox/backend/namespaces_config.h"
#include "sys/clock.h"
#include "sys/unix_socket.h"

/* The search for files at the size limit holds up every other task, so it has to be short. */
enum { MOST_SEARCHED_ENTRIES = 1000 };

/*
 * A guest may have been taken over, and signals can hold up a shepherd that --why traces. If such a sandbox
 * does not kill a command in this time, it is killed itself.
 */
#define PATIENCE_NS (5 * SECOND_NS)

static bool is_in_guest(const struct task *task)
{
	return task->site->sandbox->backend->guest;
}

/* A guest could lie about its time, so each of its commands is charged that of the whole. */
static const struct cgroup_record *timed_cgroup(const struct task *task)
{
	return is_in_guest(task) ? &task->site->entrance.init->cgroup : &task->cgroup;
}

static bool has_guest_run_out_of_memory(const struct task *task)
{
	return is_in_guest(task) && cgroup_oom_kills(&task->site->entrance.init->cgroup) > 0;
}

static void send_signal(void *context, int number)
{
	const struct task *task = context;
	if (task->channel >= 0)
		note_send(task->channel, &(struct note){ NOTE_SIGNAL, number }, -1);
}

static void send_kill(struct task *task)
{
	task->kill_is_unsent = !note_send(task->channel, &(struct note){ NOTE_KILL }, -1) && errno == EAGAIN;
}

/* Killing through the cgroup too need not wait until the shepherd gets a turn amid a fork storm. */
static int kill_tree(void *context, struct error *err)
{
	(void)err;
	struct task *task = context;
	if (task->channel < 0)
		return 0;
	send_kill(task);
	cgroup_kill_others(&task->cgroup, 0);
	if (is_in_guest(task) || task->site->sandbox->plan->explains)
		task->patience_ends = clock_now_ns() + (task->request.plan->is_kept ? PATIENCE_NS : 0);
	return 0;
}

static int read_cpu_time(void *context, struct oci_u64 *total, struct error *err)
{
	(void)err;
	const struct task *task = context;
	*total = cgroup_cpu_time(timed_cgroup(task));
	return 0;
}

static void add_guests_figures(const struct task *task, struct usage *usage)
{
	const struct note *end = &task->end;
	usage->peak_memory = end->peak_memory;
	/* gVisor measures none. A command that has the sandbox to itself gets the figure of the whole. */
	if (!end->peak_memory.set && !task->site->sandbox->plan->is_kept)
		usage->peak_memory = cgroup_peak_memory(&task->site->entrance.init->cgroup);
	usage->oom_killed = end->oom_killed || has_guest_run_out_of_memory(task);
	for (size_t i = 0; i < DENIAL_COUNT; i++)
		usage->denials[i] = MAX(usage->denials[i], end->denials[i]);
}

static void read_usage(void *context, struct usage *usage)
{
	struct task *task = context;
	bool has_note = task->end.type == NOTE_ENDED;
	usage->cpu_time = cgroup_cpu_time(timed_cgroup(task));
	if (!usage->cpu_time.set)
		usage->cpu_time = (struct oci_u64){ true, task->end.cpu_time };
	usage->max_rss = (struct oci_u64){ has_note, task->end.max_rss };
	usage->peak_memory = cgroup_peak_memory(&task->cgroup);
	usage->oom_killed = cgroup_oom_kills(&task->cgroup) > 0;
	usage->thrashed = task->memory.paging.thrashes;
	usage->denials[DENIAL_PIDS] = cgroup_refused_forks(&task->cgroup);
	denial_watch_count(&task->denials, usage->status, usage->denials);
	denial_watch_close(&task->denials, task->site->loop);
	if (is_in_guest(task))
		add_guests_figures(task, usage);
}

static void tell_of_start(struct task *task)
{
	const struct task_events *events = &task->request.events;
	if (!task->has_started && events->started)
		events->started(events->context);
	task->has_started = true;
}

/* With no word from the shepherd, the program has been killed along with it, or with the whole sandbox. */
static void take_end(struct task *task)
{
	bool has_note = task->end.type == NOTE_ENDED;
	job_take_end(&task->job, has_note ? task->end.value : W_EXITCODE(0, SIGKILL), &(struct rusage){ 0 });
	services_end_tally(task->site->services, &task->tally);
	if (!has_note && !task->job.ending.limit)
		task->job.ending.limit = task->site->job->limits.reached;
	/* A client reads no output until it has heard of the start, and the relay may wait for it to read. */
	if (task->end.type != NOTE_FAILED)
		tell_of_start(task);
}

static void detach(struct task *task)
{
	if (task->is_attached)
		job_detach(&task->job, task->site->loop);
	task->is_attached = false;
}

static void fail_task(struct task *task, const struct error *err)
{
	if (task->end.type != NOTE_FAILED)
		task->end = (struct note){ NOTE_FAILED, .error = *err };
}

/* A limit can come to light only now, as when the last of the output was too much. */
static void conclude(struct task *task)
{
	struct error err = { 0 };
	if (task->is_attached && job_conclude(&task->job, &err) < 0)
		fail_task(task, &err);
	detach(task);
	plumbing_disconnect(&task->plumbing, task->site->loop);
	if (task->job.ending.limit)
		limits_reach(&task->job.limits, task->job.ending.limit, &err);
	task->is_concluded = true;
}

static void answer(struct task *task)
{
	const struct task_events *events = &task->request.events;
	const struct sandbox *sandbox = task->site->sandbox;
	bool has_failed = task->end.type == NOTE_FAILED;
	if (has_failed)
		sandbox->backend->reword(sandbox->box, task->request.plan, &task->end.error);
	services_account(task->site->services, &task->tally, &task->job.ending,
			 has_failed ? &task->end.error : NULL);
	events->finished(events->context, &task->job.ending, has_failed ? &task->end.error : NULL);
	task->is_answered = true;
	task->site->commands_running--;
	task->site->last_used = clock_now_ns();
}

static void release_cgroup(struct task *task)
{
	memory_watch_close(&task->memory, task->site->loop);
	task->memory = (struct memory_watch){ 0 };
	task->site->refused_forks += cgroup_refused_forks(&task->cgroup);
	cgroup_branch_remove(&task->cgroup);
}

/* Takes each step of the diagram in task.h that is due. Returns whether it took any. */
static bool advance(struct task *task)
{
	struct job *job = &task->job;
	bool is_gone = task->channel < 0;
	bool lives_on = task->end.type == NOTE_ENDED && !task->end.is_last && !job->limits.has_killed;
	if (!job->ended && (is_gone || lives_on)) {
		take_end(task);
	} else if (job->ended && !task->is_concluded && (!task->is_attached || job_is_done(job))) {
		conclude(task);
	} else if (job->ended && is_gone && task->cgroup.dirs.count) {
		release_cgroup(task);
	} else if (task->is_concluded && !task->is_answered && (is_gone || !job->limits.has_killed)) {
		answer(task);
	} else {
		return false;
	}
	return true;
}

/* A sandbox that is paused cannot obey. */
static int check_patience(struct task *task, uint64_t *deadline, struct error *err)
{
	struct job *whole = task->site->job;
	if (clock_now_ns() >= task->patience_ends && task->request.plan->is_kept &&
	    cgroup_is_frozen(&task->site->entrance.init->cgroup, &(struct error){ 0 }) > 0)
		task->patience_ends = clock_now_ns() + PATIENCE_NS;
	if (clock_now_ns() < task->patience_ends) {
		*deadline = MIN(*deadline, task->patience_ends);
		return 0;
	}
	return whole->ended ? 0 : limits_reach(&whole->limits, LIMIT_NONE, err);
}

static int prepare(void *context, struct loop_wait *wait, struct error *err)
{
	struct task *task = context;
	/* Stopping the loop restarts the turn, so that the sources before this one see the change too. */
	while (advance(task))
		loop_stop(task->site->loop);
	if (task->channel < 0)
		return 0;
	/* The job keeps the time only while it is attached, and only until the program has ended. */
	if ((!task->is_attached || task->job.ended) &&
	    limits_check(&task->job.limits, &wait->deadline, err) < 0)
		return -1;
	if (check_patience(task, &wait->deadline, err) < 0)
		return -1;
	wait->fd = task->channel;
	wait->events = task->kill_is_unsent ? POLLIN | POLLOUT : POLLIN;
	return 0;
}

void task_abort(struct task *task, const struct error *reason)
{
	fail_task(task, reason);
	job_abandon(&task->job);
}

static void attach(struct task *task)
{
	struct error err = { 0 };
	task->job.request.terminal = task->plumbing.terminal;
	task->is_attached = true;
	if (job_attach(&task->job, task->site->loop, &err) < 0)
		task_abort(task, &err);
}

static int take_note(void *context, short revents, struct error *err)
{
	(void)err;
	struct task *task = context;
	if (task->kill_is_unsent)
		send_kill(task);
	if (revents == POLLOUT)
		return 0;
	scoped_fd terminal = -1;
	struct note note = note_receive(task->channel, &terminal);
	if (note.type == NOTE_HANG_UP) {
		fd_drop(&task->channel);
	} else if (note.type == NOTE_BEGUN) {
		task->tally.desk.shepherd = note.value;
	} else if (note.type == NOTE_TERMINAL) {
		task->plumbing.terminal = fd_take(&terminal);
		attach(task);
	} else if (note.type == NOTE_STARTED) {
		tell_of_start(task);
	} else if (note.type == NOTE_FAILED && has_guest_run_out_of_memory(task)) {
		return 0; /* The monitor knows only that its guest has died. */
	} else if (task->end.type != NOTE_FAILED) {
		task->end = note;
	}
	return 0;
}

static int check_timing(const struct task *task, struct error *err)
{
	if (task->request.plan->limits.cpu_time.set && !cgroup_counts_cpu(timed_cgroup(task)))
		return fail_at(err, ERROR_NO_CGROUP, "annotations[\"" ANNOTATION_CPU_TIME "\"]",
			       "cannot be enforced without a cgroup");
	return 0;
}

static int make_cgroup(struct oci_arena *arena, struct task *task, struct cgroup_entry *entry,
		       struct error *err)
{
	const struct sandbox_limits *limits = &task->request.plan->limits;
	if (is_in_guest(task))
		return check_timing(task, err);
	if (!limits->memory.set && !limits->pids.set && !limits->cpu_time.set && !task->request.measures)
		return 0;
	const char *name = oci_format(arena, "command-%" PRIu64, task->site->commands_begun);
	struct oci_resources resources = namespaces_resources(limits, 0);
	const struct cgroup_record *trunk = &task->site->entrance.init->cgroup;
	if (cgroup_branch_make(arena, trunk, name, &resources, &task->cgroup, entry, err) < 0)
		return -1;
	if (check_timing(task, err) < 0)
		return -1;
	if (!limits->memory.set)
		return 0;
	return memory_watch_open(&task->memory, task->site->loop, &task->cgroup, &task->job, err);
}

static struct oci_u64 as_number(struct sandbox_limit limit)
{
	return (struct oci_u64){ limit.set, limit.value };
}

static struct order make_order(const struct task *task)
{
	const struct sandbox_plan *plan = task->request.plan;
	const struct sandbox_command *command = &plan->command;
	const struct streams *callers = &task->plumbing.callers;
	bool is_screen = command->screen.ws_row;
	return (struct order){
		.settings = {
			.kind = task->request.kind,
			.stack = as_number(plan->limits.stack),
			.file_size = as_number(plan->limits.file_size),
			.open_files = as_number(plan->limits.open_files),
			.memory = as_number(plan->limits.memory),
			.pids = as_number(plan->limits.pids),
			.dies_first = task->site->sandbox->plan->limits.memory.set,
			.tells_pid = plan->desk.is_open,
			.mode = task->request.mode,
			.has_terminal = command->tty,
			.size = is_screen || !command->tty ? command->screen : streams_size(callers),
			.has_crlf = command->tty && (is_screen || streams_are_terminal(callers)),
		},
		.cwd = command->cwd,
		.args = command->args,
		.env = command->env,
		.cgroups = CGROUP_ENTRY_NONE,
	};
}

/* The clocks start before the order is sent, so that no time of the program's goes uncounted. */
static void begin_job(struct oci_arena *arena, struct task *task)
{
	const struct sandbox_limits *limits = &task->request.plan->limits;
	struct job_request request = {
		.workload = { send_signal, kill_tree, read_cpu_time, read_usage, task },
		.streams = task->plumbing.callers,
		.terminal = -1,
		.tells_of_resize = is_in_guest(task),
		.sides = task->request.sides,
		.pipes = &task->plumbing.pipes,
		.plan = {
			.die_with_caller = true,
			.kill_after = limits->kill_after.value,
			.relay_streams = true,
			.end_on_oom = limits->memory.set,
			.timeout = limits->timeout.value,
			.cpu_time = limits->cpu_time.value,
			.output_limit = as_number(limits->output),
		},
		.measures = true,
		.may_leave_processes = true,
	};
	if (task->request.kind == ORDER_EXECUTE)
		denial_watch_open(&task->denials, arena, task->site->loop, task->site->entrance.init,
				  as_number(limits->file_size));
	task->denials.most_entries = MOST_SEARCHED_ENTRIES;
	job_begin(&task->job, &request);
}

static int fail_to_reach_init(struct error *err)
{
	if (errno == EPIPE || errno == ECONNRESET)
		return fail(err, ERROR_SANDBOX_CLOSED, "the sandbox has been closed");
	return fail_errno(err, ERROR_SYSTEM, "cannot pass the command to the sandbox");
}

static int open_channel(struct task *task, struct error *err)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot make a socket pair");
	task->channel = ends[0];
	scoped_fd far_end = ends[1];
	return socket_send(task->site->entrance.socket, "", 1, &far_end, 1) < 0 ? fail_to_reach_init(err) : 0;
}

static int send_order(struct oci_arena *arena, struct task *task, struct order *order, struct error *err)
{
	scoped_pipes theirs = PIPES_NONE;
	if (make_cgroup(arena, task, &order->cgroups, err) < 0)
		return -1;
	services_begin_tally(task->site->services, &task->tally);
	/* Init forks the shepherd while we do the rest, none of which may wait for another process. */
	if (open_channel(task, err) < 0)
		return -1;
	if (!order->settings.has_terminal && plumbing_make_pipes(&task->plumbing, &theirs, err) < 0)
		return -1;
	order->streams = pipes_substitute(&theirs, (struct streams){ { -1, -1, -1 } });
	begin_job(arena, task);
	return order_send(task->channel, order, err);
}

struct task *task_begin(struct oci_arena *arena, struct site *site, const struct task_request *request,
			struct error *err)
{
	struct task *task = oci_new(arena, struct task, 1);
	task->site = site;
	task->request = *request;
	task->source = (struct loop_source){ prepare, take_note, task };
	task->tally = (struct tally){ arena, request->plan };
	task->tally.desk.command = (struct desk_subject){ request->plan, &task->job, &task->cgroup };
	task->channel = -1;
	task->patience_ends = LOOP_NEVER;
	task->plumbing = PLUMBING_NONE;
	task->plumbing.callers = request->streams;
	site->commands_begun++;

	struct order order = make_order(task);
	int result = send_order(arena, task, &order, err);
	cgroup_entry_close(&order.cgroups);
	if (result < 0) {
		task_close(task);
		site->sandbox->backend->reword(site->sandbox->box, request->plan, err);
		return NULL;
	}
	site->commands_running++;
	loop_add(site->loop, &task->source);
	if (!order.settings.has_terminal)
		attach(task);
	return task;
}

bool task_is_over(const struct task *task)
{
	return task->is_answered && task->channel < 0;
}

void task_close(struct task *task)
{
	struct loop *loop = task->site->loop;
	loop_remove(loop, &task->source);
	detach(task);
	denial_watch_close(&task->denials, loop);
	services_end_tally(task->site->services, &task->tally);
	plumbing_close(&task->plumbing, loop);
	fd_drop(&task->channel);
	release_cgroup(task);
}
