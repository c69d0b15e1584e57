#include "cli/visit.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <termios.h>

#include "sandbox/kept/door.h"
#include "sandbox/locate.h"
#include "sandbox/serve/request.h"
#include "supervise/parent.h"
#include "sys/procfs.h"
#include "sys/text/json_member.h"
#include "sys/text/path.h"

struct visit {
	struct runtime *rt;
	const char *name;
	struct sandbox_choices choices;
	int keeper;
	int signals;
	int parent; /* a pidfd while the parent is watched, or -1 */
};

static void write_value(struct oci_writer *out, const struct sandbox_option *option,
			struct sandbox_value value)
{
	bool starts_elsewhere = strcmp(value.key, "cwd") == 0 && value.origin->folder;
	if (option->setting.kind == OCI_KIND_BOOL)
		oci_write_bool(out, value.number);
	else if (option->setting.kind != OCI_KIND_STRING)
		oci_write_u64(out, value.number);
	else
		oci_write_string(out, starts_elsewhere
					      ? path_from(out->arena, value.origin->folder, value.text)
					      : value.text);
}

/* What the flags and policy files come to, as one policy. */
static const char *write_policy(struct oci_arena *arena, const struct sandbox_choices *choices,
				const struct oci_strings *args)
{
	struct oci_writer out = { .arena = arena, .style = OCI_COMPACT };
	oci_write_begin_object(&out);
	member_strings(&out, "command", args);
	for (const struct sandbox_option *option = sandbox_options; option->flag; option++) {
		const struct sandbox_values *values = sandbox_values_of(choices, option);
		bool is_list = option->setting.shape == OCI_SHAPE_LIST;
		if (!values->count)
			continue;
		oci_write_key(&out, option->setting.key);
		if (is_list)
			oci_write_begin_array(&out);
		for_each(value, *values)
			write_value(&out, option, *value);
		if (is_list)
			oci_write_end_array(&out);
	}
	oci_write_end_object(&out);
	return oci_writer_text(&out).bytes;
}

/* The keeper checks all this too, but only we know which flag or file each value came from. */
static const char *check_and_write(struct visit *visit, const struct sandbox_request *request,
				   struct error *err)
{
	struct oci_arena *arena = visit->rt->arena;
	struct sandbox_command command = { 0 };
	if (sandbox_choose(arena, request->origins, &visit->choices, err) < 0 ||
	    sandbox_check_use(&visit->choices, USE_IN, err) < 0 ||
	    sandbox_plan_command(arena, request, &visit->choices, &command, err) < 0)
		return NULL;
	struct sandbox_value cwd = sandbox_chosen(visit->choices.cwd);
	if (!cwd.text || sandbox_is_utf8(cwd.text))
		return write_policy(arena, &visit->choices, &command.args);
	sandbox_refuse_bytes("the path", err);
	sandbox_blame(&cwd, err);
	return NULL;
}

static int add_report(const struct runtime *rt, int report, struct wire_message *run, struct error *err)
{
	char path[PATH_MAX];
	struct stat st;
	if (report < 0)
		return 0;
	if (fstat(report, &st) < 0 || procfs_fd_path(rt->proc, report, path, sizeof(path)) < 0)
		return fail_errno_at(err, ERROR_SYSTEM, "--report", "cannot find where the file is");
	wire_add(run, "measures", "");
	wire_add(run, "report", *path == '/' ? path : NULL);
	return 0;
}

/* The keeper reads a terminal whether or not the command does, and would take the keys that are the shell's.
 */
static bool is_in_background(void)
{
	pid_t foreground = tcgetpgrp(STDIN_FILENO);
	return foreground > 0 && foreground != getpgrp();
}

static int send_request(struct visit *visit, const struct sandbox_request *request, const char *policy,
			struct error *err)
{
	scoped_wire run = { PROTOCOL_RUN };
	wire_add(&run, "policy", policy);
	wire_add(&run, "folder", locator_here(&(struct locator){ visit->rt->arena }));
	for (const char *const *variable = request->environment; *variable; variable++)
		wire_add(&run, "environment", *variable);
	if (add_report(visit->rt, request->report, &run, err) < 0)
		return -1;

	struct streams streams = STREAMS_STANDARD;
	scoped_fd null = -1;
	if (is_in_background())
		streams.fds[STREAM_INPUT] = null = open("/dev/null", O_RDONLY | O_CLOEXEC);
	/* A keeper that has hung up may have said why. */
	if (wire_send(visit->keeper, &run, streams.fds, STREAM_COUNT, 0) < 0 && errno != EPIPE &&
	    errno != ECONNRESET)
		return fail_errno(err, ERROR_SYSTEM, "cannot pass the command to the keeper");
	return 0;
}

static int take_error(const struct visit *visit, const struct wire_message *answer, struct error *err)
{
	const char *code = wire_get(answer, "code");
	const char *text = wire_get(answer, "message");
	const char *field = wire_get(answer, "field");
	const char *remedy = wire_get(answer, "remedy");
	uint64_t number = 0;
	enum error_code known = ERROR_SYSTEM;
	error_code_find(code ? code : "", &known);
	wire_get_number(answer, "errno", INT_MAX, &number);

	/* The keeper heads the message with the policy key, but our caller may have written the flag. */
	const struct sandbox_option *option = field ? sandbox_option_find(field) : NULL;
	const char *label = option ? oci_format(visit->rt->arena, "%s: ", field) : "";
	text = text ? text : "the keeper has failed";
	if (strncmp(text, label, strlen(label)) == 0)
		text += strlen(label);
	error_set(err, known, 0, NULL, "%s", text);
	err->number = (int)number;
	suggest(err, "%s", remedy ? remedy : "");
	return option ? sandbox_blame_option(&visit->choices, option->setting.key, err) : -1;
}

static void forward_signal(const struct visit *visit)
{
	struct signalfd_siginfo info;
	if (read(visit->signals, &info, sizeof(info)) != sizeof(info))
		return;
	scoped_wire message = { PROTOCOL_SIGNAL };
	wire_add_number(&message, "number", info.ssi_signo);
	wire_add(&message, "forwarded", "");
	wire_send(visit->keeper, &message, NULL, 0, MSG_DONTWAIT);
}

static int await_last_answer(struct visit *visit, struct wire_message *answer, struct error *err)
{
	while (answer->type != PROTOCOL_ENDED && answer->type != PROTOCOL_ERROR) {
		struct pollfd events[] = { { visit->keeper, POLLIN },
					   { visit->signals, POLLIN },
					   { visit->parent, POLLIN } };
		if (TEMP_FAILURE_RETRY(poll(events, COUNT(events), -1)) < 0)
			return fail_errno(err, ERROR_SYSTEM, "cannot wait for the keeper");
		if (events[1].revents)
			forward_signal(visit);
		if (events[2].revents) {
			wire_send(visit->keeper, &(struct wire_message){ PROTOCOL_KILL }, NULL, 0, 0);
			fd_drop(&visit->parent);
		}
		wire_clear(answer);
		if (events[0].revents && wire_await(visit->keeper, answer) < 0)
			return errno == EPIPE
				       ? door_fail_closed(visit->rt, visit->name, err)
				       : fail_errno(err, ERROR_NO_KEEPER, "cannot read the keeper's answer");
	}
	return answer->type == PROTOCOL_ERROR ? take_error(visit, answer, err) : 0;
}

/* Under nohup, SIGHUP stays ignored, and so is not forwarded. */
static int take_signals(struct error *err)
{
	sigset_t forwarded;
	sigfillset(&forwarded);
	sigdelset(&forwarded, SIGCHLD);
	struct sigaction hang_up;
	if (sigaction(SIGHUP, NULL, &hang_up) == 0 && hang_up.sa_handler == SIG_IGN)
		sigdelset(&forwarded, SIGHUP);
	scoped_fd signals = signalfd(-1, &forwarded, SFD_CLOEXEC);
	if (signals < 0 || sigprocmask(SIG_BLOCK, &forwarded, NULL) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot take charge of signals");
	return fd_take(&signals);
}

static int stay_with_command(struct visit *visit, const struct sandbox_request *request,
			     const char **report_text, struct error *err)
{
	const char *policy = check_and_write(visit, request, err);
	if (!policy)
		return -1;
	if (sandbox_chosen(visit->choices.die_with_parent).number && (visit->parent = parent_open(err)) < 0)
		return sandbox_blame_option(&visit->choices, "dieWithParent", err);
	visit->keeper = door_connect(visit->rt, visit->name, err);
	if (visit->keeper < 0)
		return -1;
	visit->signals = take_signals(err);
	if (visit->signals < 0 || send_request(visit, request, policy, err) < 0)
		return -1;

	scoped_wire answer = { 0 };
	uint64_t status = 0;
	if (await_last_answer(visit, &answer, err) < 0)
		return -1;
	*report_text = request_text(visit->rt->arena, &answer, "report");
	if (!*report_text || !wire_get_number(&answer, "status", UINT8_MAX, &status))
		return fail(err, ERROR_NO_KEEPER, "the keeper's answer has no result");
	return (int)status;
}

int visit_run(const struct call *call, const char *name, const struct sandbox_request *request,
	      const char **report_text, struct error *err)
{
	struct visit visit = { call->rt, name, .keeper = -1, .signals = -1, .parent = -1 };
	struct termios modes;
	bool has_modes = !is_in_background() && tcgetattr(STDIN_FILENO, &modes) == 0;
	int status = stay_with_command(&visit, request, report_text, err);
	/* The keeper makes our terminal raw, and cannot undo that if it is killed. */
	if (status < 0 && has_modes && sandbox_chosen(visit.choices.tty).number)
		tcsetattr(STDIN_FILENO, TCSANOW, &modes);
	fd_drop(&visit.keeper);
	fd_drop(&visit.signals);
	fd_drop(&visit.parent);
	return status;
}
