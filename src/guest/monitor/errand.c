#include "guest/monitor/errand.h"

#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>

#include "guest/monitor/claims.h"
#include "guest/monitor/outlets.h"
#include "sys/clock.h"

/* After a kill the keeper may read no more, so output that makes no progress for this long is dropped. */
#define STALLED_NS (250 * MILLISECOND_NS)

/* Nor may a slow reader use up the keeper's patience (kept/task.c), which would end the whole sandbox. */
#define LAST_OUTPUT_NS (2 * SECOND_NS)

/* This is the most that a user may ask for by default, and holds a window and the guest's own pipe. */
enum { ENLARGED_PIPE = 1 << 20 };

struct errand {
	struct oci_arena arena; /* holds the errand itself */
	struct errands *all;
	struct errand *next;
	struct loop_source source;
	uint64_t id;
	pid_t label;
	int channel; /* -1 once the keeper has hung up */
	struct outlets outlets;

	/* What the agent has said. */
	bool has_outcome, has_failed, is_gone;
	struct note end;

	bool is_killing, has_reported;
	uint64_t killed_at;
};

static struct link *link_of(const struct errand *errand)
{
	return errand->all->lanes->link;
}

static void tell_keeper(const struct errand *errand, const struct note *note)
{
	if (errand->channel >= 0)
		note_send(errand->channel, note, -1);
}

static void remove_errand(struct errand *errand)
{
	struct errand **place = &errand->all->first;
	while (*place != errand)
		place = &(*place)->next;
	*place = errand->next;
	loop_remove(link_of(errand)->loop, &errand->source);
	loop_stop(link_of(errand)->loop);
	outlets_close(&errand->outlets);
	fd_drop(&errand->channel);
	struct oci_arena arena = errand->arena;
	oci_arena_free(&arena);
}

static void kill_tree(struct errand *errand)
{
	if (errand->is_killing)
		return;
	link_send(link_of(errand), FRAME_KILL, errand->id, NULL, 0);
	errand->is_killing = true;
	errand->killed_at = clock_now_ns();
}

/* A program that has ended is not to wait for a slow reader, any more than it would without a guest. */
static bool finish_output(const struct errand *errand, struct outlet *outlet, uint64_t *deadline)
{
	struct lane *output = &outlet->output;
	if (lane_is_flushed(output))
		return true;
	if (!output->held.length)
		return errand->is_gone;
	if (!outlet->is_enlarged)
		fd_enlarge_pipe(output->fd, ENLARGED_PIPE);
	outlet->is_enlarged = true;
	if (!errand->is_killing)
		return false;
	uint64_t end = MIN(output->last_progress + STALLED_NS, errand->killed_at + LAST_OUTPUT_NS);
	if (clock_now_ns() < end) {
		*deadline = MIN(*deadline, end);
		return false;
	}
	lane_close(output);
	return true;
}

static void report_end_if_due(struct errand *errand, uint64_t *deadline)
{
	bool is_due = errand->is_gone || !errand->end.is_last;
	for_each(outlet, errand->outlets.list)
		is_due &= finish_output(errand, outlet, deadline);
	if (!is_due)
		return;
	struct note failure = { NOTE_FAILED };
	if (outlets_check_files(&errand->outlets, &failure.error) < 0) {
		tell_keeper(errand, &failure);
		kill_tree(errand);
	}
	errand->end.is_last = errand->is_gone;
	tell_keeper(errand, &errand->end);
	errand->has_reported = true;
}

static int prepare(void *context, struct loop_wait *wait, struct error *err)
{
	(void)err;
	struct errand *errand = context;
	bool has_ended = errand->end.type == NOTE_ENDED;
	if (has_ended && !errand->has_reported)
		report_end_if_due(errand, &wait->deadline);
	if (errand->is_gone && (errand->has_reported || !has_ended)) {
		remove_errand(errand);
		return 0;
	}
	wait->fd = errand->channel;
	wait->events = POLLIN;
	return 0;
}

static int take_note(void *context, short revents, struct error *err)
{
	(void)revents;
	(void)err;
	struct errand *errand = context;
	struct note note = note_receive(errand->channel, NULL);
	if (note.type == NOTE_HANG_UP)
		fd_drop(&errand->channel);
	if (note.type == NOTE_HANG_UP || note.type == NOTE_KILL)
		kill_tree(errand);
	else if (note.type == NOTE_SIGNAL && note.value == SIGWINCH && errand->outlets.terminal >= 0)
		outlets_pass_size(&errand->outlets);
	else if (note.type == NOTE_SIGNAL)
		link_send(link_of(errand), FRAME_SIGNAL, errand->id, &(uint32_t){ (uint32_t)note.value },
			  sizeof(uint32_t));
	return 0;
}

/* It is the monitor that writes to a passed file. Only a one-off sandbox has any, so the limit can stay. */
static int limit_passed_files(const struct errands *all, struct oci_u64 size, struct error *err)
{
	struct rlimit limit = { 0 };
	if (!all->passed_fds.count || !size.set)
		return 0;
	getrlimit(RLIMIT_FSIZE, &limit);
	limit.rlim_cur = size.value;
	return setrlimit(RLIMIT_FSIZE, &limit) < 0
		       ? fail_errno_at(err, ERROR_HOST, "fileSize", "cannot set it")
		       : 0;
}

static int gather_outlets(struct errand *errand, const struct order *order, struct error *err)
{
	for (int i = 0; i < STREAM_COUNT; i++)
		if (order->streams.fds[i] >= 0)
			outlets_add(&errand->arena, &errand->outlets, order->streams.fds[i], i);
	if (limit_passed_files(errand->all, order->settings.file_size, err) < 0)
		return -1;
	for_each(fd, errand->all->passed_fds)
		outlets_add(&errand->arena, &errand->outlets, *fd, *fd);
	errand->all->passed_fds.count = 0;
	if (!order->settings.has_terminal)
		return 0;
	scoped_fd master = outlets_add_terminal(&errand->arena, &errand->outlets, order->settings.size, err);
	if (master >= 0 && !note_send(errand->channel, &(struct note){ NOTE_TERMINAL }, master))
		return fail_errno(err, ERROR_SYSTEM, "cannot set up the terminal");
	return master < 0 ? -1 : 0;
}

static void add_text(struct buffer *texts, const char *text)
{
	buffer_add(texts, text, strlen(text) + 1);
}

static void send_order(struct errand *errand, const struct order *order)
{
	const struct outlets *outlets = &errand->outlets;
	struct frame_order head = { order->settings, outlets->list.count, order->args.count };
	struct buffer texts = { 0 };
	buffer_add(&texts, outlets->descriptors.items,
		   head.descriptor_count * sizeof(struct frame_descriptor));
	add_text(&texts, order->cwd);
	for_each(text, order->args)
		add_text(&texts, *text);
	for_each(text, order->env)
		add_text(&texts, *text);
	link_send_text(link_of(errand), buffer_front(&texts), texts.length);
	buffer_clear(&texts);
	errand->id = link_take_ids(link_of(errand), SIDE_MONITOR, 1 + 2 * head.descriptor_count);
	link_send(link_of(errand), FRAME_RUN, errand->id, &head, sizeof(head));
}

static int pass_order_on(struct errand *errand, struct error *err)
{
	scoped_arena arena = { 0 };
	struct order order;
	if (order_receive(&arena, errand->channel, &order, err) < 0)
		return -1;
	if (order.settings.tells_pid)
		tell_keeper(errand, &(struct note){ NOTE_BEGUN, errand->label });
	if (gather_outlets(errand, &order, err) < 0)
		return -1;
	send_order(errand, &order);
	outlets_connect(&errand->outlets, errand->all->lanes, errand->id);
	return 0;
}

void errands_begin(struct errands *all, int channel)
{
	struct oci_arena arena = { 0 };
	struct errand *errand = oci_new(&arena, struct errand, 1);
	*errand =
		(struct errand){ arena, all, all->first, { prepare, take_note, errand }, .channel = channel };
	errand->label = (pid_t)(all->begun++ % INT_MAX + 1);
	errand->outlets = OUTLETS_NONE;
	all->first = errand;
	loop_add(link_of(errand)->loop, &errand->source);
	struct note failure = { NOTE_FAILED };
	if (pass_order_on(errand, &failure.error) == 0)
		return;
	tell_keeper(errand, &failure);
	remove_errand(errand);
}

static struct errand *find_errand(const struct errands *all, uint64_t id)
{
	struct errand *errand = all->first;
	while (errand && errand->id != id)
		errand = errand->next;
	return errand;
}

static int take_outcome(struct errand *errand, const struct frame *frame, struct error *err)
{
	struct note note = { frame->type == FRAME_FAILED ? NOTE_FAILED : NOTE_STARTED };
	if (note.type == NOTE_FAILED && claims_read_error(&frame->error, &note.error, err) < 0)
		return -1;
	/* That code promises that nothing has run, and a caller may answer it with a weaker backend. */
	if (note.error.code == ERROR_NO_ISOLATION)
		note.error.code = ERROR_SYSTEM;
	errand->has_outcome = true;
	errand->has_failed = note.type == NOTE_FAILED;
	tell_keeper(errand, &note);
	return 0;
}

int errands_take(struct errands *all, const struct frame *frame, struct error *err)
{
	struct errand *errand = find_errand(all, frame->id);
	if (!errand || errand->is_gone)
		return frame_refuse(err, "a frame is for no command");
	bool has_ended = errand->end.type == NOTE_ENDED;
	if ((frame->type == FRAME_STARTED || frame->type == FRAME_FAILED) && !errand->has_outcome)
		return take_outcome(errand, frame, err);
	if (frame->type == FRAME_ENDED && errand->has_outcome && !has_ended)
		return claims_read_ending(&frame->ending, &errand->end, err);
	if (frame->type != FRAME_GONE || !(has_ended || errand->has_failed))
		return frame_refuse(err, "the news of a command is out of order");
	errand->is_gone = true;
	return 0;
}

pid_t errands_label(const struct errands *all, uint64_t id)
{
	const struct errand *errand = find_errand(all, id);
	return errand ? errand->label : 0;
}

void errands_close(struct errands *all, const struct error *failure)
{
	while (all->first) {
		struct errand *errand = all->first;
		if (failure && !errand->has_reported && !errand->has_failed)
			tell_keeper(errand, &(struct note){ NOTE_FAILED, .error = *failure });
		remove_errand(errand);
	}
}
