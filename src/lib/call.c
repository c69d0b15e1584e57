#include "lib/call.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>

struct call call_begin(const char *operation, cleat_error **error)
{
	struct call call = { operation, error };
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &call.cancel_state);
	return call;
}

void call_end(const struct call *call)
{
	pthread_setcancelstate(call->cancel_state, NULL);
}

int call_fail(const struct call *call, cleat_error draft)
{
	draft.operation = call->operation;
	if (call->error)
		*call->error = error_copy(&draft);
	return -1;
}

int call_refuse(const struct call *call, const char *message)
{
	return call_fail(call,
			 (cleat_error){ .code = "invalid-value", .kind = "config", .message = message });
}

int call_fail_errno(const struct call *call, const char *action)
{
	int number = errno;
	char message[256];
	snprintf(message, sizeof(message), "cannot %s: %s", action, error_describe(number));
	return call_fail(call, (cleat_error){
				       .code = number == ENOMEM ? "out-of-memory" : "system-error",
				       .kind = "system",
				       .message = message,
				       .number = number,
			       });
}
