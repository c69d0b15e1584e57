#include "sandbox/serve/control.h"

#include <signal.h>

static bool send_signal(struct job *job, const struct wire_message *message)
{
	uint64_t number = 0;
	if (!wire_get_number(message, "number", NSIG - 1, &number) || number == SIGSTOP)
		return false;
	/* A program that sends SIGHUP to make a server reload does not mean it as a notice to end. */
	const struct workload *workload = &job->request.workload;
	if (wire_get(message, "forwarded") || (job->request.plan.kill_after && !job->ended))
		job_take_signal(job, (int)number);
	else if (!job->ended)
		workload->signal(workload->context, (int)number);
	return true;
}

static bool resize(const struct job *job, const struct wire_message *message)
{
	uint64_t rows = 0;
	uint64_t columns = 0;
	if (!wire_get_number(message, "rows", UINT16_MAX, &rows) ||
	    !wire_get_number(message, "columns", UINT16_MAX, &columns))
		return false;
	if (job->request.terminal < 0)
		return true;
	ioctl(job->request.terminal, TIOCSWINSZ, &(struct winsize){ (uint16_t)rows, (uint16_t)columns });
	job_tell_of_resize(job);
	return true;
}

bool control_apply(struct job *job, const struct wire_message *message)
{
	switch (message->type) {
	case PROTOCOL_SIGNAL:
		return send_signal(job, message);
	case PROTOCOL_RESIZE:
		return resize(job, message);
	case PROTOCOL_KILL:
		job_abandon(job);
		return true;
	default:
		return false;
	}
}
