#include "sandbox/serve/answer.h"

#include <limits.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "sandbox/denied.h"
#include "sandbox/report.h"

bool answer_ok(int client, const char *name, const char *warnings)
{
	scoped_wire answer = { PROTOCOL_OK };
	wire_add(&answer, "name", name);
	wire_add(&answer, "warnings", warnings);
	return wire_send(client, &answer, NULL, 0, MSG_DONTWAIT) == 0;
}

void answer_error(int client, const struct error *err)
{
	scoped_wire answer = { PROTOCOL_ERROR };
	wire_add(&answer, "code", error_code_name(err->code));
	wire_add(&answer, "kind", error_kind_name(err));
	wire_add(&answer, "message", err->message);
	if (err->number)
		wire_add_number(&answer, "errno", (uint64_t)err->number);
	wire_add(&answer, "field", *err->path ? err->path : NULL);
	wire_add(&answer, "remedy", *err->remedy ? err->remedy : NULL);
	wire_send(client, &answer, NULL, 0, MSG_DONTWAIT);
}

void answer_ended(int client, const struct ending *ending, enum sandbox_isolation isolation,
		  const char *warnings)
{
	scoped_arena arena = { 0 };
	scoped_wire answer = { PROTOCOL_ENDED };
	wire_add(&answer, "report", report_text(&arena, isolation, ending, NULL, NULL));
	wire_add(&answer, "outcome", report_outcome(ending));
	wire_add_number(&answer, "status", (uint64_t)ending_exit_status(ending));
	wire_add_number(&answer, "wall", ending->wall_time);
	wire_add_number(&answer, "cpu", ending->cpu_time);
	if (WIFSIGNALED(ending->status))
		wire_add_number(&answer, "signal", (uint64_t)WTERMSIG(ending->status));
	else
		wire_add_number(&answer, "exitCode", (uint64_t)WEXITSTATUS(ending->status));
	if (ending->peak_memory.set)
		wire_add_number(&answer, "peakMemory", ending->peak_memory.value);
	if (ending->max_rss.set)
		wire_add_number(&answer, "maxRss", ending->max_rss.value);
	wire_add(&answer, "warnings", warnings);
	wire_add(&answer, "why", denied_describe(&arena, ending));
	wire_send(client, &answer, NULL, 0, MSG_DONTWAIT);
}

int answer_read_error(const struct wire_message *answer, struct error *err)
{
	const char *code = wire_get(answer, "code");
	const char *text = wire_get(answer, "message");
	const char *field = wire_get(answer, "field");
	const char *remedy = wire_get(answer, "remedy");
	uint64_t number = 0;
	enum error_code known = ERROR_SYSTEM;
	error_code_find(code ? code : "", &known);
	wire_get_number(answer, "errno", INT_MAX, &number);

	/* The field is taken off the message and put on again, so that the caller can relabel it. */
	text = text ? text : "the keeper has failed";
	size_t length = field ? strlen(field) : 0;
	bool is_headed = field && strncmp(text, field, length) == 0 && strncmp(text + length, ": ", 2) == 0;
	error_set(err, known, 0, field, "%s", is_headed ? text + length + 2 : text);
	if (!is_headed)
		error_relabel(err, NULL);
	err->number = (int)number;
	suggest(err, "%s", remedy ? remedy : "");
	return -1;
}
