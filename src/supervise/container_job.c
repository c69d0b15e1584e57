#include "supervise/container_job.h"

#include <sys/pidfd.h>
#include <sys/socket.h>

#include "cgroup/fs/dir.h"
#include "cgroup/stats/stats.h"
#include "cgroup/stats/usage.h"
#include "container/child/tiny_init.h"
#include "container/launch/channel.h"
#include "container/launch/notify.h"
#include "sys/clock.h"
#include "sys/fd.h"

enum { INIT_PATIENCE_MS = 1000, INIT_TURN_MS = 5 };

/* A figure that can no longer be read keeps its last value. */
static void read_usage(struct container_job *container)
{
	const struct child *child = container->child;
	struct usage *usage = &container->usage;
	bool measures = container->job.request.measures;
	if (measures || child->supervision.end_on_oom)
		usage->oom_killed |= cgroup_oom_kills(&child->cgroup) > 0;
	if (!measures)
		return;
	struct oci_u64 time = cgroup_cpu_time(&child->cgroup);
	struct oci_u64 peak = cgroup_peak_memory(&child->cgroup);
	if (time.set)
		usage->cpu_time = time;
	if (peak.set)
		usage->peak_memory = peak;
	uint64_t forks = cgroup_refused_forks(&child->cgroup);
	if (forks)
		usage->denials[DENIAL_PIDS] = forks;
}

/*
 * systemd removes a scope, figures and all, as soon as it is empty. So in a scope the tiny init waits after
 * its report, and the figures are read here before it is let go or killed.
 */
static void let_tiny_init_exit(struct container_job *container)
{
	if (container->child->cgroup.unit)
		read_usage(container);
	if (container->holds_init)
		shutdown(container->child->init_channel, SHUT_WR);
	container->holds_init = false;
}

static void send_signal(void *context, int number)
{
	const struct container_job *container = context;
	pidfd_send_signal(container->child->pidfd, number, NULL, 0);
}

/* Returns whether the tiny init has ended, after killing and reaping every other process. */
static bool ask_init_to_end(const struct child *child)
{
	if (cgroup_is_frozen(&child->cgroup, &(struct error){ 0 }) > 0)
		return false;
	if (pidfd_send_signal(child->pidfd, TINY_INIT_END, NULL, 0) < 0)
		return false;
	/* Amid a crowd of busy processes init may wait long for its turn, so we thin the crowd meanwhile. */
	uint64_t patience_ends = clock_now_ns() + INIT_PATIENCE_MS * MILLISECOND_NS;
	while (fd_wait(child->pidfd, POLLIN, INIT_TURN_MS) <= 0) {
		if (clock_now_ns() >= patience_ends)
			return false;
		cgroup_kill_others(&child->cgroup, child->pid);
	}
	return true;
}

static int kill_all(void *context, struct error *err)
{
	struct container_job *container = context;
	const struct child *child = container->child;
	let_tiny_init_exit(container);

	/* The tiny init learns what each process has used by reaping it, and SIGKILL would lose all that. */
	bool init_counts = child->supervision.tiny_init && container->job.request.measures;
	if (init_counts && ask_init_to_end(child))
		return 0;

	/* Killing through the cgroup too need not wait until init gets a turn amid a fork storm. */
	scoped_arena arena = { 0 };
	send_signal(container, SIGKILL);
	return cgroup_kill(&arena, &child->cgroup, SIGKILL, err);
}

static int read_cpu_time(void *context, struct oci_u64 *total, struct error *err)
{
	const struct container_job *container = context;
	*total = cgroup_cpu_time(&container->child->cgroup);
	if (total->set || cgroup_gone())
		return 0;
	return fail_errno(err, ERROR_SYSTEM, "cannot read the CPU time of the container's cgroup");
}

/* Returns whether there was one more report. */
static bool read_report(const struct child *child, struct usage *usage)
{
	scoped_message report = { 0 };
	if (child->init_channel < 0 || fd_wait(child->init_channel, POLLIN, 0) <= 0)
		return false;
	if (channel_receive(child->init_channel, false, &report, &(struct error){ 0 }) < 0 ||
	    report.type != MESSAGE_ENDED)
		return false;
	usage->status = report.value;
	usage->max_rss = (struct oci_u64){ true, report.detail };
	return true;
}

static void final_usage(void *context, struct usage *usage)
{
	struct container_job *container = context;
	/* A tiny init that has reported nothing was killed, and the program with it, so its own status holds.
	 */
	container->usage.status = usage->status;
	if (read_report(container->child, &container->usage) && container->job.request.measures)
		read_report(container->child, &container->usage); /* It may have corrected the first. */
	read_usage(container);
	container->usage.thrashed = container->memory.paging.thrashes;
	denial_watch_count(&container->denials, container->usage.status, container->usage.denials);
	denial_watch_close(&container->denials, container->loop);
	*usage = container->usage;
}

static int await_report(void *context, struct loop_wait *wait, struct error *err)
{
	(void)err;
	const struct container_job *container = context;
	if (container->holds_init)
		wait->fd = container->child->init_channel;
	wait->events = POLLIN;
	return 0;
}

/* The report itself stays in the channel, for final_usage. */
static int take_report(void *context, short revents, struct error *err)
{
	(void)revents;
	(void)err;
	let_tiny_init_exit(context);
	return 0;
}

static int await_notify(void *context, struct loop_wait *wait, struct error *err)
{
	(void)err;
	const struct container_job *container = context;
	if (!container->job.ended)
		wait->fd = container->child->notify;
	wait->events = POLLIN;
	return 0;
}

static int take_notify(void *context, short revents, struct error *err)
{
	(void)revents;
	(void)err;
	const struct container_job *container = context;
	notify_forward(container->child->notify, container->child->notify_socket, 0);
	return 0;
}

int container_job_begin(struct container_job *container, struct loop *loop, struct child *child,
			bool measures, struct error *err)
{
	container->child = child;
	container->loop = loop;
	container->memory = (struct memory_watch){ 0 };
	container->usage = (struct usage){ 0 };
	container->denials = (struct denial_watch){ 0 };

	bool has_init = child->init_channel >= 0;
	container->holds_init = has_init && child->cgroup.unit;
	if (has_init && !container->holds_init && shutdown(child->init_channel, SHUT_WR) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot tell the tiny init not to wait");
	if (child->supervision.end_on_oom &&
	    memory_watch_open(&container->memory, loop, &child->cgroup, &container->job, err) < 0)
		return -1;

	container->report_source = (struct loop_source){ await_report, take_report, container };
	container->notify_source = (struct loop_source){ await_notify, take_notify, container };
	loop_add(loop, &container->report_source);
	loop_add(loop, &container->notify_source);
	if (measures && has_init)
		denial_watch_open(&container->denials, loop->arena, loop, child,
				  child->supervision.file_size);

	struct job_request request = {
		.pid = child->pid,
		.workload = { send_signal, kill_all, read_cpu_time, final_usage, container },
		.streams = child->streams,
		.terminal = child->terminal,
		.pipes = &child->pipes,
		.plan = child->supervision,
		.measures = measures,
	};
	job_begin(&container->job, &request);
	return 0;
}

void container_job_close(struct container_job *container)
{
	loop_remove(container->loop, &container->report_source);
	loop_remove(container->loop, &container->notify_source);
	denial_watch_close(&container->denials, container->loop);
	memory_watch_close(&container->memory, container->loop);
}
