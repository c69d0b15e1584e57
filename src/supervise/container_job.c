#include "supervise/container_job.h"

#include <sys/pidfd.h>
#include <sys/socket.h>

#include "cgroup/fs/dir.h"
#include "cgroup/stats/usage.h"
#include "container/child/tiny_init.h"
#include "container/launch/channel.h"
#include "container/launch/notify.h"
#include "sys/clock.h"
#include "sys/fd.h"

#define OOM_CHECKS_NS SECOND_NS
#define OOM_CHECK_INTERVAL_NS (2 * MILLISECOND_NS)
#define SOCKET_CHECK_INTERVAL_NS (20 * MILLISECOND_NS)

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
	denial_watch_count(&container->denials, container->usage.status, container->usage.denials);
	denial_watch_close(&container->denials, container->loop);
	*usage = container->usage;
}

/*
 * A notice does not prove that one of our processes was killed. On cgroup v1 it comes before the kill, and
 * also when a parent cgroup runs out and the victim is elsewhere. So the count of kills is checked for a
 * while.
 */
static int await_oom(void *context, struct loop_wait *wait, struct error *err)
{
	struct container_job *container = context;
	if (container->job.ended || container->job.limits.has_killed)
		return 0;
	uint64_t now = clock_now_ns();
	if (now < container->oom_checks_end) {
		if (cgroup_oom_kills(&container->child->cgroup))
			return limits_reach(&container->job.limits, LIMIT_MEMORY, err);
		wait->deadline = now + OOM_CHECK_INTERVAL_NS;
	}
	wait->fd = container->oom.fd;
	wait->events = container->oom.events;
	return 0;
}

static int take_oom_notice(void *context, short revents, struct error *err)
{
	(void)revents;
	struct container_job *container = context;
	if (container->job.ended)
		return 0;
	int noticed = cgroup_oom_watch_read(&container->oom, err);
	if (noticed > 0)
		container->oom_checks_end = clock_now_ns() + OOM_CHECKS_NS;
	return noticed < 0 ? -1 : 0;
}

/* On cgroup v1 the kernel never adds the network's buffers to the other memory, so we have to. */
static int check_sockets(void *context, struct loop_wait *wait, struct error *err)
{
	struct container_job *container = context;
	if (container->job.ended || container->job.limits.has_killed)
		return 0;
	if (clock_now_ns() >= container->next_socket_check) {
		if (cgroup_sockets_exceed_memory(&container->child->cgroup))
			return limits_reach(&container->job.limits, LIMIT_MEMORY, err);
		container->next_socket_check = clock_now_ns() + SOCKET_CHECK_INTERVAL_NS;
	}
	wait->deadline = container->next_socket_check;
	return 0;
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
	container->oom = (struct cgroup_oom_watch){ .fd = -1 };
	container->oom_checks_end = container->next_socket_check = 0;
	container->usage = (struct usage){ 0 };
	container->denials = (struct denial_watch){ 0 };

	bool has_init = child->init_channel >= 0;
	container->holds_init = has_init && child->cgroup.unit;
	if (has_init && !container->holds_init && shutdown(child->init_channel, SHUT_WR) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot tell the tiny init not to wait");
	if (child->supervision.end_on_oom && cgroup_oom_watch_open(&child->cgroup, &container->oom, err) < 0)
		return -1;

	container->oom_source = (struct loop_source){ await_oom, take_oom_notice, container };
	container->socket_source = (struct loop_source){ .prepare = check_sockets, .context = container };
	container->report_source = (struct loop_source){ await_report, take_report, container };
	container->notify_source = (struct loop_source){ await_notify, take_notify, container };
	loop_add(loop, &container->oom_source);
	if (child->supervision.end_on_oom && cgroup_dir_v1(&child->cgroup.dirs, "memory"))
		loop_add(loop, &container->socket_source);
	loop_add(loop, &container->report_source);
	loop_add(loop, &container->notify_source);
	if (measures && has_init)
		denial_watch_open(&container->denials, loop, child);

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
	loop_remove(container->loop, &container->oom_source);
	loop_remove(container->loop, &container->socket_source);
	loop_remove(container->loop, &container->report_source);
	loop_remove(container->loop, &container->notify_source);
	denial_watch_close(&container->denials, container->loop);
	cgroup_oom_watch_close(&container->oom);
}
