/* cleat_run: feeds a command and collects its output, from one thread. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/descriptor.h"
#include "lib/process.h"
#include "lib/result.h"

/* Most output is short, and a large block would make the heap grow and shrink for each command. */
enum { LEAST_READ = 2 << 10 };

/* Each descriptor is our end of a pipe, which does not block; or -1 once we are done with it. */
struct feed {
	int fd;
	const char *bytes;
	size_t size;
};

struct sink {
	int fd;
	struct capture capture;
	size_t capacity;
};

static void feed_close(struct feed *feed)
{
	descriptor_close(&feed->fd);
}

static void sink_close(struct sink *sink)
{
	descriptor_close(&sink->fd);
	free(sink->capture.bytes);
}

/* Writes as much as the pipe takes, and closes it after the last byte. */
static int feed_write(struct feed *feed)
{
	if (feed->size) {
		ssize_t length = write(feed->fd, feed->bytes, feed->size);
		if (length < 0)
			return errno == EAGAIN || errno == EINTR ? 0 : -1;
		feed->bytes += length;
		feed->size -= (size_t)length;
	}
	if (!feed->size)
		feed_close(feed);
	return 0;
}

/* Makes room for one more read, and for the zero byte after it. */
static int sink_grow(struct sink *sink)
{
	if (sink->capacity - sink->capture.size > LEAST_READ)
		return 0;
	size_t capacity = sink->capture.size + sink->capture.size / 2 + 2 * (size_t)LEAST_READ;
	char *bytes = realloc(sink->capture.bytes, capacity);
	if (!bytes)
		return -1;
	sink->capture.bytes = bytes;
	sink->capacity = capacity;
	return 0;
}

/* Reads until the pipe is empty. */
static int sink_read(struct sink *sink)
{
	struct capture *capture = &sink->capture;
	while (sink->fd >= 0) {
		if (sink_grow(sink) < 0)
			return -1;
		size_t room = sink->capacity - capture->size - 1;
		ssize_t length = TEMP_FAILURE_RETRY(read(sink->fd, capture->bytes + capture->size, room));
		if (length < 0)
			return errno == EAGAIN ? 0 : -1;
		if (length == 0)
			descriptor_close(&sink->fd);
		capture->size += (size_t)length;
	}
	return 0;
}

/* Gives up the output, and the spare room with it, as a caller may keep many results. */
static struct capture sink_take(struct sink *sink)
{
	struct capture capture = sink->capture;
	sink->capture = (struct capture){ 0 };
	if (!capture.bytes)
		return capture;
	capture.bytes[capture.size] = '\0';
	char *smaller = realloc(capture.bytes, capture.size + 1);
	if (smaller)
		capture.bytes = smaller;
	return capture;
}

/*
 * The last answer ends this, not the closing of the pipes, which a forked child of the caller could hold
 * open. The keeper has written all output by the time that it answers.
 */
static int pump(int answer_fd, struct feed *in, struct sink *out, struct sink *err)
{
	if ((in->fd >= 0 && fcntl(in->fd, F_SETFL, O_NONBLOCK) < 0) ||
	    fcntl(out->fd, F_SETFL, O_NONBLOCK) < 0 || fcntl(err->fd, F_SETFL, O_NONBLOCK) < 0)
		return -1;
	for (bool has_ended = false; !has_ended;) {
		enum { ANSWER, IN, OUT, ERR, COUNT };
		struct pollfd watched[COUNT] = {
			[ANSWER] = { answer_fd, POLLIN },
			[IN] = { in->fd, POLLOUT },
			[OUT] = { out->fd, POLLIN },
			[ERR] = { err->fd, POLLIN },
		};
		if (TEMP_FAILURE_RETRY(poll(watched, COUNT, -1)) < 0)
			return -1;
		has_ended = watched[ANSWER].revents != 0;
		if (!has_ended && watched[IN].revents && feed_write(in) < 0)
			return -1;
		if ((has_ended || watched[OUT].revents) && sink_read(out) < 0)
			return -1;
		if ((has_ended || watched[ERR].revents) && sink_read(err) < 0)
			return -1;
	}
	return 0;
}

static cleat_result *run_to_end(const struct call *call, cleat_process *process, struct feed *in)
{
	__attribute__((cleanup(sink_close))) struct sink out = { cleat_take_stream(process, STDOUT_FILENO) };
	__attribute__((cleanup(sink_close))) struct sink err = { cleat_take_stream(process, STDERR_FILENO) };
	if (pump(cleat_process_fd(process), in, &out, &err) < 0) {
		call_fail_errno(call, "pass on the command's input and output");
		return NULL;
	}
	cleat_result *result = NULL;
	if (process_wait(call, process, -1, &result) < 0)
		return NULL;
	result->out = sink_take(&out);
	result->err = sink_take(&err);
	return result;
}

cleat_result *cleat_run(cleat_sandbox *sandbox, const char *request, const void *input, size_t input_size,
			cleat_error **error)
{
	scoped_call call = call_begin("run", error);
	if (!input && input_size) {
		call_refuse(&call, "the input is null, but its size is not 0");
		return NULL;
	}
	/* We hold the read end to the last. A write then cannot raise SIGPIPE, whatever the command does. */
	scoped_descriptor read_end = -1;
	__attribute__((cleanup(feed_close))) struct feed in = { -1, input, input_size };
	if (descriptor_pipe(&read_end, &in.fd) < 0) {
		call_fail_errno(&call, "open the command's streams");
		return NULL;
	}
	if (!input_size)
		feed_close(&in);
	cleat_process *process =
		process_start(&call, sandbox, request, (int[]){ read_end, CLEAT_CAPTURE, CLEAT_CAPTURE });
	if (!process)
		return NULL;
	cleat_result *result = run_to_end(&call, process, &in);
	cleat_process_free(process);
	return result;
}
