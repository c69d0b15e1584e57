#include "guest/monitor/monitor.h"

#include <netinet/in.h>

#include "guest/monitor/claims.h"
#include "libocispec/document.h"
#include "libocispec/list.h"
#include "sandbox/guest/label.h"
#include "sys/clock.h"
#include "sys/unix_socket.h"

static bool has_port(struct oci_u32s ports, uint32_t wanted)
{
	for_each(port, ports)
		if (*port == wanted)
			return true;
	return false;
}

static int dial(void *context, const struct frame_connection *request, int *fd, struct error *err)
{
	const struct monitor *monitor = context;
	bool is_ip = request->route == ROUTE_IPV4 || request->route == ROUTE_IPV6;
	if (request->route == ROUTE_DOCTOR && monitor->spec->has_doctor)
		*fd = label_connect(monitor->desk, errands_label(&monitor->errands, request->asker));
	else if (!is_ip || !has_port(monitor->spec->loopback_ports, request->port))
		return frame_refuse(err, "it asks for a connection that the sandbox does not have");
	/* The agent listens on every address, so a command can name the guest's own. */
	else if (request->route == ROUTE_IPV6 || request->address >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET)
		*fd = ports_dial((enum route)request->route, request->address, request->port);
	return 0;
}

/* A port may be published twice, or be one on which the relay itself listens. */
static int publish_ports(struct monitor *monitor, struct error *err)
{
	for_each(port, monitor->spec->published)
		if (ports_listen(&monitor->ports, ROUTE_IPV4, INADDR_LOOPBACK, (uint16_t)*port) < 0 &&
		    errno != EADDRINUSE)
			return fail_errno(err, ERROR_SYSTEM, "cannot listen on port %u for the guest", *port);
	return 0;
}

static void send_spec(struct monitor *monitor)
{
	scoped_arena arena = { 0 };
	struct oci_text text = oci_write(&arena, &guest_spec_schema, monitor->spec, OCI_COMPACT);
	link_send_text(&monitor->link, text.bytes, text.length);
	link_send(&monitor->link, FRAME_SPEC, 0, &monitor->limits, sizeof(monitor->limits));
	monitor->phase = MONITOR_PREPARING;
}

static void tell_of_boot(const struct monitor *monitor, const struct error *outcome)
{
	socket_send((int)monitor->spec->orders, outcome, sizeof(*outcome), NULL, 0);
}

static int become_ready(struct monitor *monitor, struct error *err)
{
	if (publish_ports(monitor, err) < 0)
		return -1;
	if (monitor->wall->narrow && monitor->wall->narrow(monitor->spec, err) < 0)
		return -1;
	monitor->phase = MONITOR_READY;
	tell_of_boot(monitor, &(struct error){ 0 });
	return 0;
}

static int take_while_booting(struct monitor *monitor, const struct frame *frame, struct error *err)
{
	struct error claim;
	if (!frame->id && frame->type == FRAME_AWAKE && monitor->phase == MONITOR_BOOTING) {
		send_spec(monitor);
		return 0;
	}
	if (!frame->id && frame->type == FRAME_READY && monitor->phase == MONITOR_PREPARING)
		return become_ready(monitor, err);
	if (frame->id || frame->type != FRAME_FAILED)
		return frame_refuse(err, "a frame comes before its time");
	return claims_read_error(&frame->error, &claim, err) < 0 ? -1 : error_accept(err, &claim);
}

static int take_frame(void *context, const struct frame *frame, struct error *err)
{
	struct monitor *monitor = context;
	if (monitor->phase != MONITOR_READY)
		return take_while_booting(monitor, frame, err);
	switch (frame->type) {
	case FRAME_STARTED:
	case FRAME_FAILED:
	case FRAME_ENDED:
	case FRAME_GONE:
		return errands_take(&monitor->errands, frame, err);
	case FRAME_CONNECT:
		return ports_take(&monitor->ports, frame, err);
	case FRAME_DATA:
	case FRAME_MARK:
	case FRAME_END:
	case FRAME_CREDIT:
	case FRAME_CLOSE:
		return lanes_take(&monitor->lanes, frame, err);
	default:
		return frame_refuse(err, "a frame is of a type that it may not send");
	}
}

/* An error with no message would tell the keeper that all is well. */
static int explain(struct monitor *monitor, enum wall_loss loss, struct error *err)
{
	*err = (struct error){ 0 };
	monitor->wall->explain(monitor->spec, loss, log_tail_finish(&monitor->log), err);
	return *err->message ? -1 : fail(err, ERROR_PROCESS_DIED, "the sandbox's guest has died");
}

int monitor_mourn(struct monitor *monitor, struct error *err)
{
	return explain(monitor, monitor->phase == MONITOR_READY ? WALL_DIED_RUNNING : WALL_DIED_BOOTING, err);
}

/* During the boot only a hang-up is of interest, which poll reports unasked. */
static int await_order(void *context, struct loop_wait *wait, struct error *err)
{
	struct monitor *monitor = context;
	wait->fd = (int)monitor->spec->orders;
	if (monitor->phase == MONITOR_READY) {
		wait->events = POLLIN;
		return 0;
	}
	wait->deadline = monitor->boot_ends;
	return clock_now_ns() < monitor->boot_ends ? 0 : explain(monitor, WALL_TIMED_OUT, err);
}

static int take_order(void *context, short revents, struct error *err)
{
	struct monitor *monitor = context;
	char byte = 0;
	int channel = -1;
	monitor->is_dismissed = revents & POLLHUP;
	if (monitor->is_dismissed)
		return fail(err, ERROR_SANDBOX_CLOSED, "the sandbox has been closed");
	if (socket_receive((int)monitor->spec->orders, &byte, 1, &channel, &(size_t){ 1 }) > 0 &&
	    channel >= 0)
		errands_begin(&monitor->errands, channel);
	return 0;
}

int monitor_open(struct monitor *monitor, const struct wall_guest *guest, struct error *err)
{
	monitor->loop.arena = &monitor->arena;
	monitor->link = (struct link){ &monitor->loop, SIDE_MONITOR, take_frame, monitor };
	monitor->lanes = (struct lanes){ &monitor->link };
	monitor->ports = (struct ports){ &monitor->lanes, dial, NULL, monitor };
	monitor->errands = (struct errands){ &monitor->lanes };
	for_each(fd, monitor->spec->passed_fds)
		list_add(&monitor->arena, &monitor->errands.passed_fds, (int)*fd);
	monitor->boot_ends = clock_now_ns() + guest->boot_time_ns;
	monitor->orders = (struct loop_source){ await_order, take_order, monitor };
	loop_add(&monitor->loop, &monitor->orders);
	log_tail_open(&monitor->log, &monitor->loop, guest->log);
	return link_open(&monitor->link, guest->stream, err);
}

int monitor_run(struct monitor *monitor, struct error *err)
{
	if (loop_run(&monitor->loop, err) == 0)
		return 0;
	return monitor->link.has_ended ? monitor_mourn(monitor, err) : -1;
}

void monitor_close(struct monitor *monitor, const struct error *failure)
{
	if (failure && monitor->phase != MONITOR_READY)
		tell_of_boot(monitor, failure);
	errands_close(&monitor->errands, failure);
	ports_close(&monitor->ports);
	log_tail_close(&monitor->log, &monitor->loop);
	link_close(&monitor->link);
	oci_arena_free(&monitor->arena);
}
