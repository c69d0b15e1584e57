/*
 * All that a guest sends to its monitor. The input is a script for the agent and the keeper, so that the
 * fuzzer gets past the frames' headers and into the monitor's states. Each step is four bytes, some with a
 * payload. No port is allowed and the desk is /dev/null, so no connection leads anywhere.
 */
#include <stdlib.h>
#include <sys/param.h>
#include <sys/wait.h>

#include "tests/fuzz/fuzz.h"
#include "tests/unit/stand_in.h"

enum action {
	SEND_RAW,
	SEND_FRAME,
	SEND_MUCH,
	READ_FRAMES,
	PRINT,
	DIE,
	ORDER,
	TYPE,
	DRAIN,
	NOTE,
	CLOSE,
	ACTION_COUNT
};
enum { MOST_CLIENTS = 4, MOST_STEPS = 48 };

/* What the keeper has heard of a command. */
struct heard {
	bool has_outcome, has_ended;
};

struct script {
	struct stage stage;
	struct oci_text rest;
	struct client clients[MOST_CLIENTS];
	struct heard heard[MOST_CLIENTS];
	size_t count;
};

static char much[FRAME_LONGEST_PAYLOAD];

static size_t take(struct script *script, void *bytes, size_t length)
{
	length = MIN(length, script->rest.length);
	memcpy(bytes, script->rest.bytes, length);
	script->rest = (struct oci_text){ script->rest.bytes + length, script->rest.length - length };
	return length;
}

static void check_error(const struct error *error)
{
	assert((unsigned)error->code < ERROR_CODE_COUNT && error->number >= 0);
	assert(memchr(error->path, 0, sizeof(error->path)) &&
	       memchr(error->remedy, 0, sizeof(error->remedy)));
	assert(*error->message && memchr(error->message, 0, sizeof(error->message)));
	assert(error->cause <= strlen(error->message));
}

static void check_note(struct heard *heard, const struct note *note)
{
	assert(!heard->has_ended && note->type != NOTE_SIGNAL && note->type != NOTE_KILL);
	if (note->type == NOTE_STARTED)
		assert(!heard->has_outcome);
	if (note->type == NOTE_FAILED)
		check_error(&note->error);
	if (note->type == NOTE_ENDED) {
		assert(heard->has_outcome && note->cpu_time <= INT64_MAX && note->max_rss <= INT64_MAX);
		assert(WIFEXITED(note->value) || (WIFSIGNALED(note->value) && WTERMSIG(note->value) < NSIG));
	}
	heard->has_outcome |= note->type == NOTE_STARTED || note->type == NOTE_FAILED;
	heard->has_ended = note->type == NOTE_ENDED;
}

static void check_notes(struct client *client, struct heard *heard)
{
	while (client->channel >= 0 && fd_wait(client->channel, POLLIN, 0) > 0) {
		int terminal = -1;
		struct note note = note_receive(client->channel, &terminal);
		if (note.type == NOTE_HANG_UP)
			fd_drop(&client->channel);
		else
			check_note(heard, &note);
		if (terminal >= 0) {
			client->output = terminal;
			client->input = fcntl(terminal, F_DUPFD_CLOEXEC, 0);
		}
	}
}

/* The payload is as long as the type wants it, and begins with count bytes of the input. */
static void send_frame(struct script *script, uint32_t type, uint64_t id, size_t count)
{
	static const size_t lengths[FRAME_TYPE_COUNT] = {
		[FRAME_FAILED] = sizeof(struct error),
		[FRAME_ENDED] = sizeof(struct frame_ending),
		[FRAME_END] = sizeof(uint32_t),
		[FRAME_CREDIT] = sizeof(uint32_t),
		[FRAME_CONNECT] = sizeof(struct frame_connection),
	};
	struct error payload = { .message = "failed" };
	size_t length = take(script, &payload, count);
	agent_send(&script->stage, type, id, &payload, type == FRAME_DATA ? length : lengths[type]);
}

static void act_as_agent(struct script *script, enum action action, const uint8_t step[static 4])
{
	struct stage *stage = &script->stage;
	uint64_t id = step[2] < 128 ? step[2] : AGENTS_IDS + step[2] - 128;
	char bytes[2048];
	if (action == SEND_RAW)
		agent_write(stage, bytes, take(script, bytes, step[3] + 256U * (step[2] % 8)));
	else if (action == SEND_FRAME)
		send_frame(script, step[1] % FRAME_TYPE_COUNT, id, step[3]);
	else if (action == SEND_MUCH)
		agent_send(stage, FRAME_DATA, id, much, sizeof(much) - (size_t)step[3] * 256);
	else if (action == READ_FRAMES)
		agent_read(stage);
	else if (action == PRINT)
		(void)!write(stage->log, much, (size_t)step[3] * 32);
	else if (action == DIE) {
		fd_drop(&stage->log);
		fd_drop(&stage->stream);
	}
}

static void act_as_keeper(struct script *script, enum action action, const uint8_t step[static 4])
{
	if (action == ORDER && script->count < MOST_CLIENTS && script->stage.monitor.phase == MONITOR_READY)
		script->clients[script->count++] = keeper_order(&script->stage, step[1] % 3, "");
	if (!script->count)
		return;
	struct client *client = &script->clients[step[1] % script->count];
	int *fds[] = { &client->channel, &client->input, &client->output, &client->errors };
	char bytes[FRAME_LONGEST_PAYLOAD];
	if (action == TYPE)
		(void)!write(client->input, much, (size_t)step[3] * 256 + step[2]);
	else if (action == DRAIN)
		(void)!read(step[2] % 2 ? client->errors : client->output, bytes, (size_t)step[3] * 256);
	else if (action == NOTE)
		note_send(client->channel, &(struct note){ step[2] ? NOTE_SIGNAL : NOTE_KILL, step[2] }, -1);
	else if (action == CLOSE)
		fd_drop(fds[step[2] % COUNT(fds)]);
}

static void check_bounds(const struct monitor *monitor)
{
	for (const struct lane *lane = monitor->lanes.first; lane; lane = lane->next)
		assert(lane->held.length <= LANE_WINDOW && lane->passed - lane->credited <= LANE_WINDOW);
}

static int count_open_fds(void)
{
	int count = 0;
	for (int fd = 0; fd < 64; fd++)
		count += fcntl(fd, F_GETFD) >= 0;
	return count;
}

static void fuzz(struct oci_arena *arena, struct oci_text input)
{
	int open_fds = count_open_fds();
	struct script *script = oci_new(arena, struct script, 1);
	struct stage *stage = &script->stage;
	script->rest = input;
	stage->spec.has_doctor = true;
	stage->is_hasty = true;
	stage_open(stage);
	uint8_t step[4];
	for (int count = 0; count < MOST_STEPS && !stage->is_over && take(script, step, 4) == 4; count++) {
		enum action action = step[0] % ACTION_COUNT;
		(action < ORDER ? act_as_agent : act_as_keeper)(script, action, step);
		stage_run(stage);
		check_bounds(&stage->monitor);
		for (size_t i = 0; i < script->count; i++)
			check_notes(&script->clients[i], &script->heard[i]);
	}
	if (stage->is_over)
		check_error(&stage->failure);
	for (size_t i = 0; i < script->count; i++)
		client_close(&script->clients[i]);
	stage_close(stage);
	assert(count_open_fds() == open_fds);
}
