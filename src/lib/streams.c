#include "lib/streams.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#include "lib/descriptor.h"

void streams_close(struct streams *streams)
{
	for (int i = 0; i < STREAM_COUNT; i++) {
		descriptor_close(&streams->made[i]);
		descriptor_close(&streams->kept[i]);
	}
}

static bool is_allowed(int stream, int choice)
{
	switch (choice) {
	case CLEAT_PIPE:
	case CLEAT_NULL:
		return true;
	case CLEAT_CAPTURE:
		return stream != STDIN_FILENO;
	case CLEAT_STDOUT:
		return stream == STDERR_FILENO;
	default:
		return choice >= 0 && fcntl(choice, F_GETFD) >= 0;
	}
}

static int check_choice(const struct call *call, int stream, int choice)
{
	static const char *const names[] = { "stdin_fd", "stdout_fd", "stderr_fd" };
	if (is_allowed(stream, choice))
		return 0;
	char message[128];
	snprintf(message, sizeof(message),
		 "%s is %d, which is neither an open descriptor nor a choice for it", names[stream], choice);
	return call_refuse(call, message);
}

/* Returns the descriptor to send. */
static int open_stream(struct streams *streams, int stream, int choice)
{
	int *made = &streams->made[stream], *kept = &streams->kept[stream];
	bool is_input = stream == STDIN_FILENO;
	switch (choice) {
	case CLEAT_PIPE:
	case CLEAT_CAPTURE:
		return descriptor_pipe(is_input ? made : kept, is_input ? kept : made) < 0 ? -1 : *made;
	case CLEAT_NULL:
		*made = descriptor_lift(open("/dev/null", (is_input ? O_RDONLY : O_WRONLY) | O_CLOEXEC));
		return *made;
	case CLEAT_STDOUT:
		return streams->sent[STDOUT_FILENO];
	default:
		return choice;
	}
}

int streams_open(const struct call *call, const int choices[STREAM_COUNT], struct streams *streams)
{
	/* All are checked first, or a descriptor of ours could take a closed one's number and be sent. */
	for (int i = 0; i < STREAM_COUNT; i++)
		if (check_choice(call, i, choices[i]) < 0)
			return -1;
	for (int i = 0; i < STREAM_COUNT; i++) {
		streams->sent[i] = open_stream(streams, i, choices[i]);
		if (streams->sent[i] < 0)
			return call_fail_errno(call, "open the command's streams");
	}
	return 0;
}
