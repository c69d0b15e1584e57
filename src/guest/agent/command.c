#include "guest/agent/command.h"

#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>

#include "container/child/place.h"
#include "guest/agent/keys.h"
#include "guest/agent/launch.h"
#include "libocispec/list.h"
#include "sys/clock.h"
#include "sys/fd.h"

#define KILL_PAUSE_NS (2 * MILLISECOND_NS)

/* How long connections get to pass on the last data of a command that has left nothing running. */
#define LINGER_NS SECOND_NS

struct command {
	struct oci_arena arena; /* holds the command itself */
	struct commands *all;
	struct command *next;
	struct loop_source source;
	uint64_t id;
	struct wall_tree *tree;
	struct fittings fittings;
	struct launched launched;

	struct note end; /* its type is NOTE_ENDED once the program has been reaped */
	uint64_t ended_at;
	bool may_be_empty; /* something has been reaped since the tree was last looked at */
	bool is_empty, has_reported;
	uint64_t next_kill; /* 0 unless the tree is being killed */
};

static struct link *link_of(const struct command *command)
{
	return command->all->ports->lanes->link;
}

static bool has_ended(const struct command *command)
{
	return command->end.type == NOTE_ENDED;
}

static void remove_command(struct command *command)
{
	struct command **place = &command->all->first;
	while (*place != command)
		place = &(*place)->next;
	*place = command->next;
	link_send(link_of(command), FRAME_GONE, command->id, NULL, 0);
	loop_remove(link_of(command)->loop, &command->source);
	if (command->launched.leader)
		kill(command->launched.leader, SIGKILL);
	fittings_close(&command->fittings);
	if (command->tree)
		command->all->wall->remove_tree(command->tree);
	struct oci_arena arena = command->arena;
	oci_arena_free(&arena);
}

static void pass_outcome_on(struct command *command)
{
	struct error failure;
	if (read(command->launched.outcome, &failure, sizeof(failure)) == sizeof(failure))
		link_send(link_of(command), FRAME_FAILED, command->id, &failure, sizeof(failure));
	else
		link_send(link_of(command), FRAME_STARTED, command->id, NULL, 0);
	fd_drop(&command->launched.outcome);
}

static void report_end(struct command *command)
{
	struct note *end = &command->end;
	if (command->launched.outcome >= 0)
		pass_outcome_on(command);
	command->all->wall->conclude_tree(command->tree, end);
	struct frame_ending ending = { (uint32_t)end->value, 0, end->cpu_time, end->max_rss,
				       end->peak_memory.value };
	ending.flags = (command->is_empty ? ENDED_IS_LAST : 0U) | (end->oom_killed ? ENDED_OOM_KILLED : 0U) |
		       (end->peak_memory.set ? ENDED_HAS_PEAK : 0U);
	memcpy(ending.denials, end->denials, sizeof(ending.denials));
	fittings_flush(&command->fittings);
	link_send(link_of(command), FRAME_ENDED, command->id, &ending, sizeof(ending));
	command->has_reported = true;
}

/* The program may not have entered its tree yet. */
static void kill_if_due(struct command *command, uint64_t *deadline)
{
	if (!command->next_kill || command->is_empty)
		return;
	if (clock_now_ns() >= command->next_kill) {
		if (!has_ended(command))
			kill(command->launched.program, SIGKILL);
		command->all->wall->kill_tree(command->tree);
		command->next_kill = clock_now_ns() + KILL_PAUSE_NS;
		command->may_be_empty = true;
	}
	*deadline = command->next_kill;
}

/* A one-off sandbox is killed as soon as the end is known, along with whatever it has yet to send. */
static bool lingers(const struct command *command, uint64_t *deadline)
{
	bool is_alone = command->all->first == command && !command->next;
	uint64_t end = command->ended_at + LINGER_NS;
	if (!is_alone || !command->is_empty || command->next_kill || clock_now_ns() >= end ||
	    !ports_are_sending(command->all->ports))
		return false;
	*deadline = MIN(*deadline, end);
	return true;
}

static int prepare(void *context, struct loop_wait *wait, struct error *err)
{
	(void)err;
	struct command *command = context;
	kill_if_due(command, &wait->deadline);
	if (has_ended(command) && command->may_be_empty && !command->is_empty)
		command->is_empty = command->all->wall->is_empty(command->tree);
	command->may_be_empty = false;
	bool is_due = command->next_kill ? command->is_empty : has_ended(command);
	if (is_due && !command->has_reported && !lingers(command, &wait->deadline))
		report_end(command);
	if (command->has_reported && command->is_empty && fittings_are_flushed(&command->fittings)) {
		remove_command(command);
		return 0;
	}
	wait->fd = command->launched.outcome;
	wait->events = POLLIN;
	return 0;
}

static int take_outcome(void *context, short revents, struct error *err)
{
	(void)revents;
	(void)err;
	pass_outcome_on(context);
	return 0;
}

static struct order read_order(struct oci_arena *arena, const struct frame_order *head, const char *texts,
			       const char *end)
{
	struct order order = { head->settings, texts, .cgroups = CGROUP_ENTRY_NONE };
	for (const char *text = strchr(texts, '\0') + 1; text < end; text += strlen(text) + 1)
		list_add(arena, order.args.count < head->arg_count ? &order.args : &order.env, text);
	return order;
}

static ssize_t write_keys(void *context, const char *bytes, size_t length)
{
	const struct command *command = context;
	return keys_write(command->fittings.terminal, command->launched.leader, bytes, length);
}

static int add_terminal(struct command *command, struct error *err)
{
	const struct wall_inside *wall = command->all->wall;
	for_each(fitting, command->fittings.list)
		if (wall->has_mute_terminals && fitting->number == STDIN_FILENO) {
			fitting->input.write = write_keys;
			fitting->input.context = command;
		}
	if (!wall->add_terminal)
		return 0;
	return wall->add_terminal(&command->arena, command->tree, command->fittings.terminal, err);
}

static int start(struct command *command, const struct frame_order *head, const struct buffer *text,
		 struct error *err)
{
	struct commands *all = command->all;
	scoped_arena arena = { 0 };
	struct frame_descriptor *descriptors =
		oci_new(&arena, struct frame_descriptor, head->descriptor_count);
	size_t table_size = head->descriptor_count * sizeof(*descriptors);
	const char *bytes = buffer_front(text);
	memcpy(descriptors, bytes, table_size);

	struct fittings_request request = { head, descriptors, command->id };
	if (fittings_open(&command->arena, &command->fittings, all->ports->lanes, &request, err) < 0)
		return -1;
	command->tree = all->wall->make_tree(&command->arena, ++all->begun, &head->settings, err);
	if (!command->tree || (command->fittings.terminal >= 0 && add_terminal(command, err) < 0))
		return -1;
	struct launch launch = { &arena,
				 all->wall,
				 command->tree,
				 all->spec,
				 &all->limits,
				 &command->fittings,
				 read_order(&arena, head, bytes + table_size, bytes + text->length) };
	return launch_program(&launch, &command->launched, err);
}

void commands_begin(struct commands *all, const struct frame_order *order, const struct buffer *text)
{
	struct oci_arena arena = { 0 };
	struct command *command = oci_new(&arena, struct command, 1);
	*command = (struct command){ arena, all, all->first, { prepare, take_outcome, command } };
	command->id = link_take_ids(link_of(command), SIDE_MONITOR, 1 + 2 * order->descriptor_count);
	command->fittings = FITTINGS_NONE;
	all->first = command;
	loop_add(link_of(command)->loop, &command->source);
	struct error err = { 0 };
	if (start(command, order, text, &err) == 0) {
		fittings_let_go(&command->fittings);
		return;
	}
	link_send(link_of(command), FRAME_FAILED, command->id, &err, sizeof(err));
	remove_command(command);
}

void commands_take(struct commands *all, const struct frame *frame)
{
	struct command *command = all->first;
	while (command && command->id != frame->id)
		command = command->next;
	if (!command)
		return;
	if (frame->type == FRAME_KILL)
		command->next_kill = clock_now_ns();
	if (frame->type == FRAME_RESIZE)
		ioctl(command->fittings.terminal, TIOCSWINSZ, &frame->size);
	if (frame->type == FRAME_RESIZE && all->wall->has_mute_terminals && command->launched.leader)
		kill(command->launched.leader, SIGWINCH);
	/* Once the program has been reaped, its pid may be another's. */
	if (frame->type == FRAME_SIGNAL && !has_ended(command))
		place_signal(command->launched.program, (int)frame->number);
}

static void take_programs_status(struct command *command, int status, const struct rusage *usage)
{
	pid_t program = command->launched.program;
	if (WIFSTOPPED(status) && command->launched.outcome >= 0) {
		kill(program, SIGCONT); /* Its client cannot give up on it before it has started. */
	} else if (WIFSTOPPED(status)) {
		place_resume((struct program_place){ command->fittings.terminal >= 0 }, program, program,
			     WSTOPSIG(status));
	} else {
		command->end = (struct note){ NOTE_ENDED, status, .cpu_time = clock_cpu_time_ns(usage),
					      .max_rss = (uint64_t)usage->ru_maxrss * 1024 };
		command->ended_at = clock_now_ns();
	}
}

/* A stream of orphans must not keep us from hearing KILL, so only so many are reaped in one turn. */
void commands_reap(struct commands *all)
{
	enum { MOST_AT_ONCE = 256 };
	all->has_more_to_reap = true;
	for (int count = 0; count < MOST_AT_ONCE && all->has_more_to_reap; count++) {
		int status = 0;
		struct rusage usage = { 0 };
		pid_t pid = wait4(-1, &status, WNOHANG | WUNTRACED, &usage);
		all->has_more_to_reap = pid > 0;
		for (struct command *command = all->first; pid > 0 && command; command = command->next) {
			command->may_be_empty = true;
			if (pid == command->launched.program && !has_ended(command))
				take_programs_status(command, status, &usage);
			if (pid == command->launched.leader && !WIFSTOPPED(status))
				command->launched.leader = 0;
		}
	}
}

uint64_t commands_find_owner(const struct commands *all, pid_t pid)
{
	for (const struct command *command = all->first; command; command = command->next)
		if (all->wall->holds(command->tree, pid))
			return command->id;
	return 0;
}
