/*
 * What a kept sandbox's keeper does with a client's packets, up to the plan of a command. The input is cut
 * into packets at each byte 0xff. The first byte of each says how many descriptors come with the rest.
 */
#include <signal.h>
#include <sys/socket.h>

#include "libocispec/list.h"
#include "sandbox/plan.h"
#include "sandbox/serve/control.h"
#include "sandbox/serve/request.h"
#include "sys/procfs.h"
#include "sys/unix_socket.h"
#include "tests/fuzz/fuzz.h"

static const struct sandbox_plan *kept_plan(void)
{
	static struct oci_arena arena;
	static const struct sandbox_origin origin = {
		.settings = { .memory = "64M",
			      .output_limit = "1M",
			      .stack = "8M",
			      .open_files = { true, 64 } },
	};
	static const struct sandbox_plan *plan;
	if (plan)
		return plan;
	struct error err = { 0 };
	scoped_fd proc = procfs_open_root(&err);
	struct sandbox_request request = { .environment = (const char *const[]){ NULL },
					   .report = -1,
					   .use = USE_KEEP };
	list_add(&arena, &request.origins, &origin);
	plan = sandbox_plan(&(struct runtime){ &arena, .root = "/run/cleat", .proc = proc }, &request, &err);
	assert(plan);
	return plan;
}

static void assert_within(struct sandbox_limit own, struct sandbox_limit sandboxes)
{
	assert(own.set && own.value <= sandboxes.value);
}

/* Whatever a request says, it cannot widen the sandbox. */
static void plan_command(struct oci_arena *arena, const struct wire_message *message)
{
	const struct sandbox_plan *kept = kept_plan();
	struct sandbox_request request = { .use = USE_IN };
	struct error err = { 0 };
	const struct sandbox_plan *plan = NULL;
	if (request_read(arena, message, &request, &err) == 0)
		plan = sandbox_plan_in(arena, kept, &request, &err);
	if (!plan) {
		assert(*err.message);
		return;
	}
	assert(plan->command.args.count && plan->command.env.count && *plan->command.cwd == '/');
	assert(plan->view.binds.items == kept->view.binds.items && plan->network == kept->network);
	assert(!plan->choices.rw.count && !plan->choices.network.count && !plan->command.passed_fds.count);
	assert_within(plan->limits.memory, kept->limits.memory);
	assert_within(plan->limits.output, kept->limits.output);
	assert_within(plan->limits.stack, kept->limits.stack);
	assert_within(plan->limits.open_files, kept->limits.open_files);
}

static void check_signal(void *context, int number)
{
	(void)context;
	assert(number >= 0 && number < NSIG && number != SIGSTOP);
}

static void obey(struct oci_arena *arena, const struct wire_message *message)
{
	static struct job job;
	struct error err = { 0 };
	if (request_check(message, &err) < 0) {
		assert(err.code == ERROR_NO_KEEPER);
		return;
	}
	job_begin(&job, &(struct job_request){ .workload = { check_signal }, .terminal = -1 });
	if (message->type == PROTOCOL_RUN)
		plan_command(arena, message);
	else
		control_apply(&job, message);
}

static int lowest_free_fd(void)
{
	scoped_fd fd = dup(STDERR_FILENO);
	return fd;
}

static void exchange(struct oci_arena *arena, struct oci_text input, int client, int keeper)
{
	static const int fds[] = { STDERR_FILENO, STDERR_FILENO, STDERR_FILENO, STDERR_FILENO };
	scoped_wire message = { 0 };
	const char *end = input.bytes + input.length;
	for (const char *packet = input.bytes; packet < end;) {
		const char *cut = memchr(packet + 1, 0xff, (size_t)(end - packet - 1));
		size_t length = (size_t)((cut ? cut : end) - packet - 1);
		if (socket_send(client, packet + 1, length, fds, (uint8_t)*packet % (COUNT(fds) + 1)) < 0)
			return;
		int whole = wire_receive(keeper, &message, MSG_DONTWAIT);
		if (whole < 0)
			return;
		if (whole) {
			obey(arena, &message);
			wire_clear(&message);
		}
		packet = cut ? cut + 1 : end;
	}
}

static void fuzz(struct oci_arena *arena, struct oci_text input)
{
	int ends[2];
	int result = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, ends);
	assert(result == 0);
	scoped_fd client = ends[0];
	scoped_fd keeper = ends[1];
	int free_before = lowest_free_fd();
	exchange(arena, input, client, keeper);
	assert(lowest_free_fd() == free_before);
}
