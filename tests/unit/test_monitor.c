/* The guest's monitor, with an agent that is honest, slow or hostile. The sockets and pipes are real. */
#include <netinet/in.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "sandbox/guest/label.h"
#include "sys/clock.h"
#include "tests/unit/scratch.h"
#include "tests/unit/stand_in.h"
#include "tests/unit/support.h"

/* The ids of the first command with three streams, and of the next command. */
enum { COMMAND = 1, INPUT = 2, OUTPUT = 5, ERRORS = 7, NEXT = 7 };
enum { TERMINAL_OUTPUT = 3, PATIENCE_MS = 20000 };
#define CONNECTION (AGENTS_IDS + 1)

static struct stage *stage;
static struct client client;
static char pattern[FRAME_LONGEST_PAYLOAD];

static int set_up(void **state)
{
	stage = calloc(1, sizeof(*stage));
	client = (struct client){ -1, -1, -1, -1 };
	for (size_t i = 0; i < sizeof(pattern); i++)
		pattern[i] = (char)(i + i / 256);
	return scratch_enter(state);
}

static int tear_down(void **state)
{
	client_close(&client);
	stage_close(stage);
	free(stage);
	return scratch_leave(state);
}

static void start_again(void)
{
	client_close(&client);
	stage_close(stage);
	memset(stage, 0, sizeof(*stage));
}

static void boot(void)
{
	stage_open(stage);
	stage_boot(stage);
}

static void say(uint32_t type, uint64_t id)
{
	agent_send(stage, type, id, NULL, 0);
}

static void say_number(uint32_t type, uint64_t id, uint32_t number)
{
	agent_send(stage, type, id, &number, sizeof(number));
}

static void say_ended(struct frame_ending ending)
{
	agent_send(stage, FRAME_ENDED, COMMAND, &ending, sizeof(ending));
}

static bool has_note(void)
{
	stage_run(stage);
	return fd_wait(client.channel, POLLIN, 0) > 0;
}

static struct note expect_note(enum note_type type)
{
	assert_true(has_note());
	struct note note = note_receive(client.channel, NULL);
	assert_int_equal(note.type, type);
	return note;
}

static void start_command(enum client_kind kind)
{
	boot();
	client = keeper_order(stage, kind, "argument");
	say(FRAME_STARTED, COMMAND);
	if (kind == CLIENT_TERMINAL)
		assert_int_equal(note_receive(client.channel, &client.output).type, NOTE_TERMINAL);
	expect_note(NOTE_STARTED);
}

/* Skips frames until one is of this type and id. */
static bool find_frame(enum frame_type type, uint64_t id, struct frame *frame)
{
	agent_read(stage);
	while (stage->got.length) {
		ssize_t size = frame_parse(buffer_front(&stage->got), stage->got.length, frame);
		assert_true(size > 0);
		frame->bytes = oci_copy(&stage->arena, frame->bytes, frame->length);
		buffer_drop(&stage->got, (size_t)size);
		if (frame->type == type && frame->id == id)
			return true;
	}
	return false;
}

/* Terminals and TCP hand their bytes on a little later. */
static struct frame expect_frame(enum frame_type type, uint64_t id)
{
	struct frame frame;
	for (int64_t deadline = clock_now_ms() + PATIENCE_MS; !find_frame(type, id, &frame);)
		assert_true(clock_now_ms() < deadline);
	return frame;
}

static void expect_bytes(int fd, const char *bytes, size_t length)
{
	char *got = oci_new(&stage->arena, char, length);
	for (size_t have = 0; have < length;) {
		stage_run(stage);
		assert_int_equal(fd_wait(fd, POLLIN, PATIENCE_MS), 1);
		ssize_t count = read(fd, got + have, length - have);
		assert_true(count > 0);
		have += (size_t)count;
	}
	assert_memory_equal(got, bytes, length);
}

static void expect_breach(const char *what)
{
	assert_true(stage->is_over);
	assert_contains(stage->failure.message, "broken its protocol");
	assert_contains(stage->failure.message, what);
}

static struct error boot_outcome(void)
{
	struct error outcome;
	assert_int_equal(read(stage->orders, &outcome, sizeof(outcome)), sizeof(outcome));
	return outcome;
}

static int unread_in(int fd)
{
	int count = -1;
	ioctl(fd, FIONREAD, &count);
	return count;
}

static void test_frames_are_parsed_from_any_pieces(void **state)
{
	(void)state;
	struct {
		struct frame_header header;
		uint32_t number;
	} sent = { { FRAME_CREDIT, sizeof(uint32_t), 9 }, 1234 };
	size_t size = sizeof(sent.header) + sizeof(sent.number);
	struct frame frame;
	for (size_t length = 0; length < size; length++)
		assert_int_equal(frame_parse((const char *)&sent, length, &frame), 0);
	assert_int_equal(frame_parse((const char *)&sent, size, &frame), size);
	assert_int_equal(frame.number, 1234);

	start_command(CLIENT_PIPES);
	struct frame_header header = { FRAME_DATA, 2, OUTPUT };
	for (size_t i = 0; i < sizeof(header); i++)
		agent_write(stage, (const char *)&header + i, 1);
	agent_write(stage, "o", 1);
	assert_int_equal(unread_in(client.output), 0);
	agent_write(stage, "k", 1);
	expect_bytes(client.output, "ok", 2);
}

static void test_a_bad_header_is_refused_before_its_payload_comes(void **state)
{
	(void)state;
	const struct frame_header headers[] = {
		{ 0 },
		{ FRAME_TYPE_COUNT },
		{ UINT32_MAX },
		{ FRAME_DATA, 0 },
		{ FRAME_DATA, FRAME_LONGEST_PAYLOAD + 1 },
		{ FRAME_DATA, UINT32_MAX },
		{ FRAME_GONE, 1 },
		{ FRAME_FAILED, sizeof(struct error) + 1 },
		{ FRAME_ENDED, sizeof(struct frame_ending) - 1 },
	};
	for (size_t i = 0; i < COUNT(headers); i++) {
		if (i)
			start_again();
		start_command(CLIENT_PIPES);
		agent_write(stage, &headers[i], sizeof(headers[i]));
		expect_breach("wrong type or length");
		assert_contains(expect_note(NOTE_FAILED).error.message, "broken its protocol");
		expect_note(NOTE_HANG_UP);
	}
}

static void test_the_spec_goes_to_an_agent_that_is_awake(void **state)
{
	(void)state;
	stage->spec.backend = "some";
	stage_open(stage);
	agent_read(stage);
	assert_int_equal(stage->got.length, 0);
	say(FRAME_AWAKE, 0);
	assert_contains(expect_frame(FRAME_TEXT, 0).bytes, "\"backend\":\"some\"");
	expect_frame(FRAME_SPEC, 0);
	assert_int_equal(fd_wait(stage->orders, POLLIN, 0), 0);
	say(FRAME_READY, 0);
	assert_string_equal(boot_outcome().message, "");
}

static void test_a_boot_can_fail_in_four_ways(void **state)
{
	(void)state;
	stage_open(stage);
	say(FRAME_READY, 0);
	assert_contains(boot_outcome().message, "before its time");

	start_again();
	stage_open(stage);
	agent_send(stage, FRAME_FAILED, 0, &(struct error){ .message = "no root" }, sizeof(struct error));
	assert_string_equal(boot_outcome().message, "no root");

	start_again();
	stage_open(stage);
	assert_int_equal(fd_write_all(stage->log, "panic\033[2J\r\n", 11), 0);
	fd_drop(&stage->log);
	fd_drop(&stage->stream);
	stage_run(stage);
	assert_string_equal(boot_outcome().message, "loss 1: panic?[2J\n");

	start_again();
	stage_open(stage);
	stage->monitor.boot_ends = clock_now_ns();
	stage_run(stage);
	assert_string_equal(boot_outcome().message, "loss 0: ");
}

static void test_an_empty_error_does_not_pass_for_a_boot(void **state)
{
	(void)state;
	stage_open(stage);
	agent_send(stage, FRAME_FAILED, 0, &(struct error){ 0 }, sizeof(struct error));
	assert_contains(boot_outcome().message, "an error is malformed");
}

static void test_only_the_end_of_the_log_is_kept(void **state)
{
	(void)state;
	boot();
	for (int i = 0; i < 100; i++) {
		assert_int_equal(fd_write_all(stage->log, pattern, 3000), 0);
		stage_run(stage);
	}
	assert_int_equal(fd_write_all(stage->log, "last", 4), 0);
	fd_drop(&stage->log);
	const char *text = log_tail_finish(&stage->monitor.log);
	assert_true(strlen(text) <= LOG_TAIL_SIZE);
	assert_string_equal(strchr(text, '\0') - 4, "last");
}

static void test_a_dead_guest_fails_each_command(void **state)
{
	(void)state;
	start_command(CLIENT_PIPES);
	struct client other = keeper_order(stage, CLIENT_PIPES, "");
	fd_drop(&stage->log);
	fd_drop(&stage->stream);
	assert_string_equal(expect_note(NOTE_FAILED).error.message, "loss 2: ");
	expect_note(NOTE_HANG_UP);
	assert_int_equal(note_receive(other.channel, NULL).type, NOTE_FAILED);
	client_close(&other);
}

static void test_the_keepers_hang_up_ends_the_monitor_even_in_the_boot(void **state)
{
	(void)state;
	stage_open(stage);
	fd_drop(&stage->orders);
	stage_run(stage);
	assert_true(stage->is_over && stage->monitor.is_dismissed);
}

static void test_a_long_order_arrives_whole(void **state)
{
	(void)state;
	enum { LENGTH = 3 << 20 };
	boot();
	expect_frame(FRAME_SPEC, 0);
	client = keeper_order(stage, CLIENT_PIPES,
			      memset(oci_new(&stage->arena, char, LENGTH + 1), 'x', LENGTH));
	size_t total = 0;
	for (struct frame frame; find_frame(FRAME_TEXT, 0, &frame);)
		total += frame.length;
	assert_int_equal(total,
			 3 * sizeof(struct frame_descriptor) + sizeof("/") + sizeof("program") + LENGTH + 1);
}

static void test_two_streams_that_are_one_pipe_stay_one(void **state)
{
	(void)state;
	struct frame_descriptor descriptors[STREAM_COUNT];
	start_command(CLIENT_ONE_OUTPUT);
	expect_frame(FRAME_SPEC, 0);
	memcpy(descriptors, expect_frame(FRAME_TEXT, 0).bytes, sizeof(descriptors));
	assert_int_equal(descriptors[STREAM_INPUT].kind, DESCRIPTOR_INPUT);
	assert_int_equal(descriptors[STREAM_OUTPUT].kind, DESCRIPTOR_OUTPUT);
	assert_int_equal(descriptors[STREAM_ERRORS].kind, DESCRIPTOR_COPY);
	assert_int_equal(descriptors[STREAM_ERRORS].original, STREAM_OUTPUT);
}

static void test_output_comes_before_the_end_even_if_nobody_reads(void **state)
{
	(void)state;
	start_command(CLIENT_PIPES);
	say_ended((struct frame_ending){ W_EXITCODE(3, 0), ENDED_HAS_PEAK, .peak_memory = 99 });
	for (int i = 0; i < 3; i++)
		agent_send(stage, FRAME_DATA, OUTPUT, pattern, sizeof(pattern));
	say(FRAME_MARK, OUTPUT);
	assert_false(has_note());
	say_number(FRAME_END, ERRORS, END_CLOSED);
	struct note end = expect_note(NOTE_ENDED);
	assert_int_equal(unread_in(client.output), 3 * sizeof(pattern));
	assert_int_equal(end.value, W_EXITCODE(3, 0));
	assert_int_equal(end.peak_memory.value, 99);
	assert_false(end.is_last);
	for (int i = 0; i < 3; i++)
		expect_bytes(client.output, pattern, sizeof(pattern));
	assert_false(has_note());
	say(FRAME_GONE, COMMAND);
	expect_note(NOTE_HANG_UP);
}

static void test_the_last_end_comes_with_the_hang_up(void **state)
{
	(void)state;
	start_command(CLIENT_PIPES);
	say(FRAME_MARK, OUTPUT);
	say(FRAME_MARK, ERRORS);
	say_ended((struct frame_ending){ 0, ENDED_IS_LAST });
	assert_false(has_note());
	say(FRAME_GONE, COMMAND);
	assert_true(expect_note(NOTE_ENDED).is_last);
	expect_note(NOTE_HANG_UP);
}

static void test_a_stalled_stream_holds_up_no_other_and_gets_no_more_credit(void **state)
{
	(void)state;
	start_command(CLIENT_PIPES);
	assert_int_equal(fcntl(client.output, F_SETPIPE_SZ, sizeof(pattern)), sizeof(pattern));
	for (int i = 0; i < 3; i++)
		agent_send(stage, FRAME_DATA, OUTPUT, pattern, sizeof(pattern));
	agent_send(stage, FRAME_DATA, ERRORS, "free", 4);
	expect_bytes(client.errors, "free", 4);
	assert_int_equal(expect_frame(FRAME_CREDIT, OUTPUT).number, sizeof(pattern));
	assert_false(find_frame(FRAME_CREDIT, OUTPUT, &(struct frame){ 0 }));
	agent_send(stage, FRAME_DATA, OUTPUT, "x", 1);
	expect_breach("more than it has credit for");
}

static void test_a_reader_that_has_gone_closes_the_lane(void **state)
{
	(void)state;
	start_command(CLIENT_PIPES);
	fd_drop(&client.output);
	expect_frame(FRAME_CLOSE, OUTPUT);
	agent_send(stage, FRAME_DATA, OUTPUT, "crossing", 8);
	assert_false(stage->is_over);
	say(FRAME_CLOSE, INPUT);
	assert_int_equal(write(client.input, "x", 1), -1);
	assert_int_equal(errno, EPIPE);
}

static void test_input_is_taken_only_as_the_command_reads_it(void **state)
{
	(void)state;
	start_command(CLIENT_PIPES);
	assert_int_equal(fd_write_all(client.input, "one\ntwo\n", 8), 0);
	assert_string_equal(expect_frame(FRAME_DATA, INPUT).bytes, "one\ntwo\n");
	assert_int_equal(unread_in(client.input), 8);
	say_number(FRAME_CREDIT, INPUT, 4);
	assert_int_equal(unread_in(client.input), 4);
	assert_false(find_frame(FRAME_DATA, INPUT, &(struct frame){ 0 }));
	say_number(FRAME_CREDIT, INPUT, 4);
	fd_drop(&client.input);
	assert_int_equal(expect_frame(FRAME_END, INPUT).number, END_CLOSED);
}

static void test_later_input_is_read_ahead_by_one_window(void **state)
{
	(void)state;
	start_command(CLIENT_PIPES);
	assert_int_equal(fd_write_all(client.input, pattern, LANE_LENT), 0);
	assert_memory_equal(expect_frame(FRAME_DATA, INPUT).bytes, pattern, LANE_LENT);
	say_number(FRAME_CREDIT, INPUT, LANE_LENT);
	size_t sent = 0;
	for (int i = 0; i < 3; i++) {
		assert_int_equal(write(client.input, pattern, sizeof(pattern)), sizeof(pattern));
		for (struct frame frame; find_frame(FRAME_DATA, INPUT, &frame);)
			sent += frame.length;
	}
	assert_int_equal(sent, LANE_WINDOW);
	assert_int_equal(unread_in(client.input), sizeof(pattern));
}

static void test_signals_and_kills_reach_the_agent(void **state)
{
	(void)state;
	start_command(CLIENT_PIPES);
	note_send(client.channel, &(struct note){ NOTE_SIGNAL, SIGWINCH }, -1);
	assert_int_equal(expect_frame(FRAME_SIGNAL, COMMAND).number, SIGWINCH);
	note_send(client.channel, &(struct note){ NOTE_KILL }, -1);
	expect_frame(FRAME_KILL, COMMAND);
	struct client other = keeper_order(stage, CLIENT_PIPES, "");
	client_close(&other);
	expect_frame(FRAME_KILL, COMMAND + NEXT);
}

static void test_a_terminal_is_raw_and_its_size_comes_before_later_keys(void **state)
{
	(void)state;
	start_command(CLIENT_TERMINAL);
	agent_send(stage, FRAME_DATA, TERMINAL_OUTPUT, "a\nb", 3);
	expect_bytes(client.output, "a\nb", 3);
	ioctl(client.output, TIOCSWINSZ, &(struct winsize){ 50, 132 });
	assert_int_equal(write(client.output, "\003\004\r\021\023", 5), 5);
	assert_int_equal(expect_frame(FRAME_RESIZE, COMMAND).size.ws_col, 132);
	assert_string_equal(expect_frame(FRAME_DATA, INPUT).bytes, "\003\004\r\021\023");
	ioctl(client.output, TIOCSWINSZ, &(struct winsize){ 10, 20 });
	note_send(client.channel, &(struct note){ NOTE_SIGNAL, SIGWINCH }, -1);
	assert_int_equal(expect_frame(FRAME_RESIZE, COMMAND).size.ws_row, 10);
}

static void test_after_a_kill_output_that_nobody_reads_is_dropped(void **state)
{
	(void)state;
	start_command(CLIENT_TERMINAL);
	agent_send(stage, FRAME_DATA, TERMINAL_OUTPUT, pattern, sizeof(pattern));
	agent_send(stage, FRAME_DATA, TERMINAL_OUTPUT, pattern, sizeof(pattern));
	say_ended((struct frame_ending){ SIGKILL, ENDED_IS_LAST });
	say(FRAME_GONE, COMMAND);
	assert_false(has_note());
	note_send(client.channel, &(struct note){ NOTE_KILL }, -1);
	for (int64_t deadline = clock_now_ms() + PATIENCE_MS; !has_note();
	     fd_wait(client.channel, POLLIN, 10))
		assert_true(clock_now_ms() < deadline);
	assert_int_equal(expect_note(NOTE_ENDED).value, SIGKILL);
}

/* At this pace the output would last for over six seconds, and the keeper waits five. */
static void test_after_a_kill_a_slow_reader_does_not_hold_the_end_up(void **state)
{
	(void)state;
	char piece[1024];
	size_t total = 0;
	start_command(CLIENT_TERMINAL);
	agent_send(stage, FRAME_DATA, TERMINAL_OUTPUT, pattern, sizeof(pattern));
	agent_send(stage, FRAME_DATA, TERMINAL_OUTPUT, pattern, sizeof(pattern));
	note_send(client.channel, &(struct note){ NOTE_KILL }, -1);
	say_ended((struct frame_ending){ SIGKILL, ENDED_IS_LAST });
	say(FRAME_GONE, COMMAND);
	for (; !has_note(); fd_wait(client.channel, POLLIN, 50)) {
		ssize_t length = read(client.output, piece, sizeof(piece));
		total += length > 0 ? (size_t)length : 0;
		assert_true(total < sizeof(pattern));
	}
	assert_int_equal(expect_note(NOTE_ENDED).value, SIGKILL);
}

static void test_a_passed_socket_is_carried_both_ways_and_keeps_its_flags(void **state)
{
	(void)state;
	enum { SOCKET_INPUT = 8, SOCKET_OUTPUT = 9 };
	int ends[2];
	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
	scoped_fd peer = ends[0];
	scoped_fd callers = dup(ends[1]);
	list_add(&stage->arena, &stage->spec.passed_fds, (uint32_t)ends[1]);
	start_command(CLIENT_PIPES);
	assert_int_equal(write(peer, "in", 2), 2);
	assert_string_equal(expect_frame(FRAME_DATA, SOCKET_INPUT).bytes, "in");
	agent_send(stage, FRAME_DATA, SOCKET_OUTPUT, "out", 3);
	say_number(FRAME_END, SOCKET_OUTPUT, END_CLOSED);
	assert_int_equal(send(callers, "!", 1, 0), 1);
	expect_bytes(peer, "out!", 4);
	assert_false(fcntl(callers, F_GETFL) & O_NONBLOCK);
}

static void test_a_passed_file_keeps_the_size_limit_and_lost_output_is_an_error(void **state)
{
	(void)state;
	enum { FILE_OUTPUT = 9 };
	struct rlimit before;
	struct stat st;
	assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
	signal(SIGXFSZ, SIG_IGN);
	list_add(&stage->arena, &stage->spec.passed_fds, (uint32_t)creat("file", 0600));
	stage->file_size = (struct oci_u64){ true, 1000 };
	start_command(CLIENT_PIPES);
	agent_send(stage, FRAME_DATA, FILE_OUTPUT, pattern, 2000);
	assert_int_equal(setrlimit(RLIMIT_FSIZE, &before), 0);
	expect_frame(FRAME_CLOSE, FILE_OUTPUT);
	say_ended((struct frame_ending){ 0 });
	say(FRAME_GONE, COMMAND);
	assert_int_equal(expect_note(NOTE_FAILED).error.number, EFBIG);
	assert_int_equal(stat("file", &st), 0);
	assert_int_equal(st.st_size, 1000);
}

static void test_an_error_is_made_harmless(void **state)
{
	(void)state;
	struct error claim;
	memset(&claim, 'x', sizeof(claim));
	claim.code = ERROR_SANDBOX_CLOSED;
	claim.number = ENOENT;
	claim.cause = 0;
	boot();
	client = keeper_order(stage, CLIENT_PIPES, "");
	agent_send(stage, FRAME_FAILED, COMMAND, &claim, sizeof(claim));
	struct error told = expect_note(NOTE_FAILED).error;
	assert_int_equal(told.code, ERROR_SYSTEM);
	assert_string_equal(told.path, "");
	assert_int_equal(strlen(told.message), sizeof(told.message) - 1);
	assert_int_equal(strlen(told.remedy), sizeof(told.remedy) - 1);
	say(FRAME_GONE, COMMAND);
	expect_note(NOTE_HANG_UP);

	claim.cause = sizeof(claim.message);
	client_close(&client);
	client = keeper_order(stage, CLIENT_PIPES, "");
	agent_send(stage, FRAME_FAILED, COMMAND + NEXT, &claim, sizeof(claim));
	expect_breach("an error is malformed");
}

static void test_only_a_boot_can_lack_isolation(void **state)
{
	(void)state;
	const struct error claim = { ERROR_NO_ISOLATION, .message = "take a weaker backend" };
	stage_open(stage);
	agent_send(stage, FRAME_FAILED, 0, &claim, sizeof(claim));
	assert_int_equal(boot_outcome().code, ERROR_NO_ISOLATION);

	start_again();
	boot();
	client = keeper_order(stage, CLIENT_PIPES, "");
	agent_send(stage, FRAME_FAILED, COMMAND, &claim, sizeof(claim));
	assert_int_equal(expect_note(NOTE_FAILED).error.code, ERROR_SYSTEM);
}

static void test_figures_are_bounded(void **state)
{
	(void)state;
	start_command(CLIENT_PIPES);
	say_ended((struct frame_ending){
		SIGSEGV | WCOREFLAG, ENDED_ALL_FLAGS, UINT64_MAX, UINT64_MAX, UINT64_MAX, { UINT64_MAX } });
	say(FRAME_GONE, COMMAND);
	struct note end = expect_note(NOTE_ENDED);
	assert_int_equal(end.cpu_time, UINT64_C(1) << 53);
	assert_int_equal(end.denials[0], UINT64_C(1) << 53);
	assert_true(end.oom_killed);
}

static void test_a_status_has_to_be_that_of_an_end(void **state)
{
	(void)state;
	const struct frame_ending endings[] = {
		{ W_STOPCODE(SIGSTOP) },    { 0xffff }, { 0x10000 },    { WCOREFLAG },
		{ W_EXITCODE(1, SIGKILL) }, { NSIG },   { UINT32_MAX }, { 0, 8 }
	};
	for (size_t i = 0; i < COUNT(endings); i++) {
		if (i)
			start_again();
		start_command(CLIENT_PIPES);
		say_ended(endings[i]);
		expect_breach("ending is malformed");
		expect_note(NOTE_FAILED);
	}
}

static void test_a_frame_out_of_place_ends_everything(void **state)
{
	(void)state;
	static const struct {
		struct frame_header header;
		uint32_t number;
		const char *breach;
	} cases[] = {
		{ { FRAME_STARTED, 0, COMMAND }, 0, "out of order" },
		{ { FRAME_GONE, 0, COMMAND }, 0, "out of order" },
		{ { FRAME_STARTED, 0, OUTPUT }, 0, "for no command" },
		{ { FRAME_STARTED, 0, 0 }, 0, "for no command" },
		{ { FRAME_READY }, 0, "may not send" },
		{ { FRAME_AWAKE }, 0, "may not send" },
		{ { FRAME_KILL, 0, COMMAND }, 0, "may not send" },
		{ { FRAME_TEXT, 4 }, 0, "may not send" },
		{ { FRAME_DATA, 4, INPUT }, 0, "does not suit" },
		{ { FRAME_CLOSE, 0, OUTPUT }, 0, "does not suit" },
		{ { FRAME_CREDIT, 4, OUTPUT }, 1, "does not suit" },
		{ { FRAME_END, 4, OUTPUT }, END_COUNT, "does not suit" },
		{ { FRAME_CREDIT, 4, INPUT }, 1, "has not got" },
		{ { FRAME_DATA, 4, COMMAND + NEXT }, 0, "for no lane" },
		{ { FRAME_DATA, 4, CONNECTION }, 0, "for no lane" },
		{ { FRAME_DATA, 4, 0 }, 0, "for no lane" },
	};
	for (size_t i = 0; i < COUNT(cases); i++) {
		if (i)
			start_again();
		start_command(CLIENT_PIPES);
		agent_send(stage, cases[i].header.type, cases[i].header.id, &cases[i].number,
			   cases[i].header.length);
		expect_breach(cases[i].breach);
		expect_note(NOTE_FAILED);
		expect_note(NOTE_HANG_UP);
	}
}

static void test_nothing_follows_the_end_of_a_lane(void **state)
{
	(void)state;
	start_command(CLIENT_PIPES);
	say_number(FRAME_END, OUTPUT, END_CLOSED);
	assert_int_equal(read(client.output, (char[1]){ 0 }, 1), 0);
	agent_send(stage, FRAME_DATA, OUTPUT, "x", 1);
	expect_breach("does not suit");
}

/* Returns a socket that has a port of the loopback to itself. It refuses connections unless it listens. */
static int take_port(uint16_t *port)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	assert_int_equal(bind(fd, (struct sockaddr *)&address, sizeof(address)), 0);
	assert_int_equal(getsockname(fd, (struct sockaddr *)&address, &(socklen_t){ sizeof(address) }), 0);
	*port = ntohs(address.sin_port);
	return fd;
}

static int boot_with_port(uint16_t *port)
{
	int server = take_port(port);
	list_add(&stage->arena, &stage->spec.loopback_ports, *port);
	boot();
	return server;
}

static bool ask_for(uint64_t id, struct frame_connection request)
{
	return agent_send(stage, FRAME_CONNECT, id, &request, sizeof(request));
}

static void test_a_connection_is_carried_with_its_half_close(void **state)
{
	(void)state;
	uint16_t port = 0;
	scoped_fd server = boot_with_port(&port);
	assert_int_equal(listen(server, 1), 0);
	ask_for(CONNECTION, (struct frame_connection){ ROUTE_IPV4, port, INADDR_LOOPBACK });
	agent_send(stage, FRAME_DATA, CONNECTION, "ping", 4);
	say_number(FRAME_END, CONNECTION, END_SHUT_DOWN);
	scoped_fd peer = accept(server, NULL, NULL);
	expect_bytes(peer, "ping", 4);
	assert_int_equal(read(peer, (char[1]){ 0 }, 1), 0);
	assert_int_equal(write(peer, "pong", 4), 4);
	fd_drop(&peer);
	assert_string_equal(expect_frame(FRAME_DATA, CONNECTION + 1).bytes, "pong");
	expect_frame(FRAME_END, CONNECTION + 1);
	say(FRAME_CLOSE, CONNECTION + 1);
	assert_int_equal(stage->monitor.ports.count, 0);
}

static void test_a_refusal_and_a_reset_are_passed_on(void **state)
{
	(void)state;
	uint16_t port = 0;
	scoped_fd server = boot_with_port(&port);
	ask_for(CONNECTION, (struct frame_connection){ ROUTE_IPV4, port, INADDR_LOOPBACK });
	assert_int_equal(expect_frame(FRAME_END, CONNECTION + 1).number, END_RESET);
	assert_int_equal(listen(server, 1), 0);
	ask_for(CONNECTION + 2, (struct frame_connection){ ROUTE_IPV4, port, INADDR_LOOPBACK });
	scoped_fd peer = accept(server, NULL, NULL);
	say_number(FRAME_END, CONNECTION + 2, END_RESET);
	assert_int_equal(read(peer, (char[1]){ 0 }, 1), -1);
	assert_int_equal(errno, ECONNRESET);
}

/* Should the guard fail, each of these would reach only the test's own server: Linux takes 0 for the
 * loopback. */
static void test_only_the_sandboxs_ports_are_dialled(void **state)
{
	(void)state;
	uint16_t port = 0;
	uint16_t other_port = 0;
	scoped_fd other = take_port(&other_port);
	scoped_fd server = boot_with_port(&port);
	assert_int_equal(listen(server, 1) | listen(other, 1), 0);
	ask_for(CONNECTION, (struct frame_connection){ ROUTE_IPV4, port, INADDR_ANY });
	assert_int_equal(expect_frame(FRAME_END, CONNECTION + 1).number, END_RESET);
	assert_int_equal(fd_wait(server, POLLIN, 0), 0);
	ask_for(CONNECTION + 2, (struct frame_connection){ ROUTE_IPV4, other_port, INADDR_LOOPBACK });
	expect_breach("does not have");
	assert_int_equal(fd_wait(other, POLLIN, 0), 0);

	start_again();
	boot();
	ask_for(CONNECTION, (struct frame_connection){ ROUTE_DOCTOR });
	expect_breach("does not have");

	start_again();
	boot();
	ask_for(COMMAND, (struct frame_connection){ ROUTE_DOCTOR });
	expect_breach("wrong id");
}

static void test_a_published_port_leads_to_the_agent(void **state)
{
	(void)state;
	uint16_t port = 0;
	close(take_port(&port));
	for (int twice = 0; twice < 2; twice++)
		list_add(&stage->arena, &stage->spec.published, port);
	boot();
	assert_non_null(stage->monitor.ports.listeners);
	scoped_fd visitor = ports_dial(ROUTE_IPV4, INADDR_LOOPBACK, port);
	assert_int_equal(expect_frame(FRAME_CONNECT, 1).connection.port, port);
	agent_send(stage, FRAME_DATA, 2, "hello", 5);
	expect_bytes(visitor, "hello", 5);
}

static void test_the_desk_is_told_who_asks(void **state)
{
	(void)state;
	scoped_fd folder = open(".", O_PATH | O_CLOEXEC);
	scoped_fd desk = socket_bind(folder, "desk", SOCK_STREAM);
	assert_int_equal(listen(desk, 2), 0);
	stage->spec.has_doctor = true;
	stage->monitor.desk = "desk";
	boot();
	client = keeper_order(stage, CLIENT_PIPES, "");
	const pid_t labels[] = { expect_note(NOTE_BEGUN).value, 0 };
	assert_true(labels[0] > 0);
	for (size_t i = 0; i < COUNT(labels); i++) {
		ask_for(CONNECTION + 2 * i, (struct frame_connection){ ROUTE_DOCTOR, .asker = COMMAND + i });
		scoped_fd asker = accept(desk, NULL, NULL);
		assert_int_equal(label_read(asker), labels[i]);
	}
}

static void test_a_guest_that_asks_and_never_reads_takes_bounded_memory(void **state)
{
	(void)state;
	enum { AT_ONCE = 1000 };
	struct {
		struct frame_header header;
		struct frame_connection request;
	} frames[AT_ONCE];
	struct rlimit files;
	assert_int_equal(fd_raise_limit(&files), 0);
	stage->spec.has_doctor = true;
	boot(); /* tear_down closes the stage, also after a skip */
	if (files.rlim_max < 8192) {
		print_message("poll cannot watch so many connections under this hard limit on descriptors\n");
		skip();
	}
	uint64_t id = CONNECTION;
	do {
		assert_true(id - CONNECTION < 1000000);
		for (size_t i = 0; i < AT_ONCE; i++, id += 2) {
			frames[i].header =
				(struct frame_header){ FRAME_CONNECT, sizeof(frames[i].request), id };
			frames[i].request = (struct frame_connection){ ROUTE_DOCTOR };
		}
	} while (agent_write(stage, frames, sizeof(frames)));
	assert_false(stage->is_over);
	assert_int_equal(stage->monitor.ports.count, 2 * PORTS_MOST_CONNECTIONS);
	assert_true(stage->monitor.link.outbox.length < 2 << 20);
}

#define stage_test(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		stage_test(test_frames_are_parsed_from_any_pieces),
		stage_test(test_a_bad_header_is_refused_before_its_payload_comes),
		stage_test(test_the_spec_goes_to_an_agent_that_is_awake),
		stage_test(test_a_boot_can_fail_in_four_ways),
		stage_test(test_an_empty_error_does_not_pass_for_a_boot),
		stage_test(test_only_the_end_of_the_log_is_kept),
		stage_test(test_a_dead_guest_fails_each_command),
		stage_test(test_the_keepers_hang_up_ends_the_monitor_even_in_the_boot),
		stage_test(test_a_long_order_arrives_whole),
		stage_test(test_two_streams_that_are_one_pipe_stay_one),
		stage_test(test_output_comes_before_the_end_even_if_nobody_reads),
		stage_test(test_the_last_end_comes_with_the_hang_up),
		stage_test(test_a_stalled_stream_holds_up_no_other_and_gets_no_more_credit),
		stage_test(test_a_reader_that_has_gone_closes_the_lane),
		stage_test(test_input_is_taken_only_as_the_command_reads_it),
		stage_test(test_later_input_is_read_ahead_by_one_window),
		stage_test(test_signals_and_kills_reach_the_agent),
		stage_test(test_a_terminal_is_raw_and_its_size_comes_before_later_keys),
		stage_test(test_after_a_kill_output_that_nobody_reads_is_dropped),
		stage_test(test_after_a_kill_a_slow_reader_does_not_hold_the_end_up),
		stage_test(test_a_passed_socket_is_carried_both_ways_and_keeps_its_flags),
		stage_test(test_a_passed_file_keeps_the_size_limit_and_lost_output_is_an_error),
		stage_test(test_an_error_is_made_harmless),
		stage_test(test_only_a_boot_can_lack_isolation),
		stage_test(test_figures_are_bounded),
		stage_test(test_a_status_has_to_be_that_of_an_end),
		stage_test(test_a_frame_out_of_place_ends_everything),
		stage_test(test_nothing_follows_the_end_of_a_lane),
		stage_test(test_a_connection_is_carried_with_its_half_close),
		stage_test(test_a_refusal_and_a_reset_are_passed_on),
		stage_test(test_only_the_sandboxs_ports_are_dialled),
		stage_test(test_a_published_port_leads_to_the_agent),
		stage_test(test_the_desk_is_told_who_asks),
		stage_test(test_a_guest_that_asks_and_never_reads_takes_bounded_memory),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
