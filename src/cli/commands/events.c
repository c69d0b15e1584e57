#include <poll.h>
#include <stdio.h>
#include <sys/timerfd.h>

#include "cgroup/stats/stats.h"
#include "cli/command.h"
#include "cli/output/completion.h"
#include "cli/output/output.h"
#include "sys/fd.h"
#include "sys/text/json_member.h"

#define SECOND UINT64_C(1000000000)

struct events_args {
	struct oci_u64 interval;
	bool stats;
};

static const struct opt options[] = {
	{ "interval", 0, "DURATION", "time between statistics (default: 5s)",
	  OPT_WITH(struct events_args, interval, opt_duration) },
	{ "stats", 0, NULL, "print the statistics once and exit", OPT(struct events_args, stats) },
	{ 0 },
};

static int write_stats(struct oci_writer *out, const struct record *record, struct error *err)
{
	oci_write_key(out, "data");
	oci_write_begin_object(out);
	if (cgroup_stats_write(out->arena, &record->cgroup, out, err) < 0)
		return -1;
	oci_write_key(out, "intel_rdt");
	oci_write_begin_object(out);
	if (record->rdt.set)
		cgroup_stats_write_rdt(out, record->rdt.class, record->rdt.monitor);
	oci_write_end_object(out);
	/* runc writes null too: it lists only the interfaces that it makes, and no config asks for any. */
	oci_write_key(out, "network_interfaces");
	oci_write_null(out);
	oci_write_end_object(out);
	return 0;
}

static void begin_event(struct oci_writer *out, const struct call *call, const char *type)
{
	oci_write_begin_object(out);
	member_text(out, "type", type);
	member_text(out, "id", call->operands.items[0]);
}

static int end_event(struct oci_writer *out, struct error *err)
{
	oci_write_end_object(out);
	puts(oci_writer_text(out).bytes);
	return output_flush(err);
}

/*
 * Prints a stats event for record, or an oom event if that is null. Each event has an arena of its own,
 * because this command may run for months.
 */
static int print_event(const struct call *call, const struct record *record, struct error *err)
{
	scoped_arena arena = { 0 };
	struct oci_writer out = { .arena = &arena, .style = OCI_COMPACT };
	begin_event(&out, call, record ? "stats" : "oom");
	if (record && write_stats(&out, record, err) < 0)
		return -1;
	return end_event(&out, err);
}

static int print_new_requests(const struct call *call, struct request_reader *reader, struct error *err)
{
	scoped_arena arena = { 0 };
	struct logged_requests requests;
	if (request_reader_next(&arena, reader, &requests, err) < 0)
		return -1;
	for_each(request, requests) {
		struct oci_writer out = { .arena = &arena, .style = OCI_COMPACT };
		begin_event(&out, call, "request");
		member_object(&out, "data", true);
		member_text(&out, "kind", request->kind);
		member_text(&out, "target", request->target);
		oci_write_key(&out, "reason");
		oci_write_string(&out, request->reason);
		oci_write_end_object(&out);
		if (end_event(&out, err) < 0)
			return -1;
	}
	return 0;
}

static int timer_open(uint64_t nanoseconds, struct error *err)
{
	struct timespec period = { (time_t)(nanoseconds / SECOND), (long)(nanoseconds % SECOND) };
	scoped_fd timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	if (timer < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot start a timer");
	if (timerfd_settime(timer, 0, &(struct itimerspec){ period, period }, NULL) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot start a timer");
	return fd_take(&timer);
}

static int print_oom_if_any(const struct call *call, struct cgroup_oom_watch *oom, struct error *err)
{
	int ran_out = cgroup_oom_watch_read(oom, err);
	if (ran_out <= 0)
		return ran_out;
	return print_event(call, NULL, err);
}

static int print_stats_if_due(const struct call *call, const struct record *record, int pidfd, int timer,
			      struct error *err)
{
	uint64_t ticks = 0;
	if (read(timer, &ticks, sizeof(ticks)) <= 0 || !record->cgroup.dirs.count)
		return 0;
	if (print_event(call, record, err) == 0)
		return 0;
	/* A container that has ended may have taken its statistics along. The next poll sees its end. */
	return fd_wait(pidfd, POLLIN, 0) == 1 ? 0 : -1;
}

/* Prints events until the container stops. */
static int follow(const struct call *call, const struct record *record, int pidfd, int timer,
		  struct cgroup_oom_watch *oom, struct request_reader *requests, struct error *err)
{
	if (print_new_requests(call, requests, err) < 0)
		return -1;
	for (;;) {
		struct pollfd fds[] = { { pidfd, POLLIN },
					{ timer, POLLIN },
					{ oom->fd, oom->events },
					{ requests->changes, POLLIN } };
		if (poll(fds, COUNT(fds), -1) < 0 && errno != EINTR)
			return fail_errno(err, ERROR_SYSTEM, "cannot wait for events");
		bool stopped = fds[0].revents;
		if ((stopped || fds[3].revents) && print_new_requests(call, requests, err) < 0)
			return -1;
		/* Running out of memory may be what has stopped it, so that is looked at once more. */
		if ((stopped || fds[2].revents) && print_oom_if_any(call, oom, err) < 0)
			return -1;
		if (stopped)
			return 0;
		if (print_stats_if_due(call, record, pidfd, timer, err) < 0)
			return -1;
	}
}

static int run(const struct call *call, struct error *err)
{
	const struct events_args *args = call->args;
	struct record record = { 0 };
	scoped_fd pidfd = -1;
	scoped_request_reader requests = REQUEST_READER_NONE;
	if (container_follow(call->rt, call->operands.items[0], &record, &pidfd,
			     args->stats ? NULL : &requests, err) < 0)
		return -1;
	if (args->stats)
		return print_event(call, &record, err);

	scoped_fd timer = timer_open(args->interval.set ? args->interval.value : 5 * SECOND, err);
	if (timer < 0)
		return -1;
	struct cgroup_oom_watch oom;
	if (cgroup_oom_watch_open(&record.cgroup, &oom, err) < 0)
		return -1;
	int status = follow(call, &record, pidfd, timer, &oom, &requests, err);
	cgroup_oom_watch_close(&oom);
	return status;
}

const struct command events_command = {
	.name = "events",
	.summary = "Print a container's statistics, out-of-memory events and requests",
	TAKES_ID,
	.options = options,
	.args_size = sizeof(struct events_args),
	.output_is_parsed = true,
	.complete = completion_offer_ids,
	.run = run,
};
