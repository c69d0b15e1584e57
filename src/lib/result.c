#include "lib/result.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

cleat_result *result_make(const struct call *call, const struct wire_message *ended)
{
	if (!wire_get(ended, "outcome") || !wire_get(ended, "report")) {
		connection_fail_to_understand(call);
		return NULL;
	}
	cleat_result *result = calloc(1, sizeof(*result) + ended->length);
	if (!result) {
		call_fail_errno(call, "keep the result");
		return NULL;
	}
	result->ended.body = memcpy(result->body, ended->body, ended->length);
	result->ended.length = ended->length;
	return result;
}

static const char *text_of(const cleat_result *result, const char *key)
{
	const char *text = result ? wire_get(&result->ended, key) : NULL;
	return text ? text : "";
}

static int64_t number_of(const cleat_result *result, const char *key, int64_t most)
{
	uint64_t number = 0;
	return result && wire_get_number(&result->ended, key, (uint64_t)most, &number) ? (int64_t)number : -1;
}

static double seconds_of(const cleat_result *result, const char *key)
{
	int64_t nanoseconds = number_of(result, key, INT64_MAX);
	return nanoseconds < 0 ? -1 : (double)nanoseconds / 1e9;
}

static const char *bytes_of(const struct capture *capture, size_t *size)
{
	if (size)
		*size = capture ? capture->size : 0;
	return capture && capture->bytes ? capture->bytes : "";
}

const char *cleat_result_outcome(const cleat_result *result)
{
	return text_of(result, "outcome");
}

int cleat_result_exit_code(const cleat_result *result)
{
	return (int)number_of(result, "exitCode", INT_MAX);
}

int cleat_result_signal(const cleat_result *result)
{
	return (int)number_of(result, "signal", INT_MAX);
}

const char *cleat_result_stdout(const cleat_result *result, size_t *size)
{
	return bytes_of(result ? &result->out : NULL, size);
}

const char *cleat_result_stderr(const cleat_result *result, size_t *size)
{
	return bytes_of(result ? &result->err : NULL, size);
}

double cleat_result_wall_seconds(const cleat_result *result)
{
	return seconds_of(result, "wall");
}

double cleat_result_cpu_seconds(const cleat_result *result)
{
	return seconds_of(result, "cpu");
}

int64_t cleat_result_peak_memory_bytes(const cleat_result *result)
{
	return number_of(result, "peakMemory", INT64_MAX);
}

int64_t cleat_result_max_rss_bytes(const cleat_result *result)
{
	return number_of(result, "maxRss", INT64_MAX);
}

const char *cleat_result_report(const cleat_result *result)
{
	return text_of(result, "report");
}

const char *cleat_result_warnings(const cleat_result *result)
{
	return text_of(result, "warnings");
}

void cleat_result_free(cleat_result *result)
{
	if (!result)
		return;
	free(result->out.bytes);
	free(result->err.bytes);
	free(result);
}
