/* cleat_run, requests, results and errors. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "scenario.h"

static void binary_streams(cleat_sandbox *box)
{
	size_t size = (8 << 20) + 1, got = 0;
	char *noise = make_noise(size);
	cleat_result *result = cleat_run(box, SH("tee /dev/stderr; printf end >&2"), noise, size, &error);
	const char *bytes = cleat_result_stdout(result, &got);
	CHECK(got == size && memcmp(bytes, noise, size) == 0 && bytes[size] == '\0');
	bytes = cleat_result_stderr(result, &got);
	CHECK(got == size + 3 && memcmp(bytes, noise, size) == 0);
	CHECK_TEXT(bytes + size, "end");
	CHECK_EXITED(result, 0, NULL);
	free(noise);
	CHECK_EXITED(run(box, SH("cat")), 0, "");
}

static void endings(cleat_sandbox *box)
{
	CHECK_EXITED(run(box, SH("echo failed; exit 125")), 125, "failed\n");
	CHECK_SIGNALED(run(box, SH("kill -USR1 $$")), SIGUSR1);

	cleat_result *result = run(box, SH_WITH("while :; do :; done", "timeout", "200ms"));
	CHECK_TEXT(cleat_result_outcome(result), "timeout");
	CHECK(cleat_result_wall_seconds(result) >= 0.2 && cleat_result_wall_seconds(result) < 30);
	CHECK(cleat_result_cpu_seconds(result) > 0 && cleat_result_cpu_seconds(result) < 30);
	CHECK(strstr(cleat_result_report(result), "\"outcome\":\"timeout\""));
	CHECK_TEXT(cleat_result_warnings(result), "");
	cleat_result_free(result);
}

static void memory(cleat_sandbox *box)
{
	cleat_result *result =
		run(box, SH_WITH("dd if=/dev/zero of=/dev/null bs=16M count=1", "memory", "64M"));
	CHECK(cleat_result_max_rss_bytes(result) >= 16 << 20 &&
	      cleat_result_max_rss_bytes(result) < 64 << 20);
	CHECK(cleat_result_peak_memory_bytes(result) >= 16 << 20);
	CHECK_EXITED(result, 0, "");

	result = run(box, SH_WITH("dd if=/dev/zero of=/dev/null bs=128M count=1", "memory", "32M"));
	CHECK_TEXT(cleat_result_outcome(result), "memory-limit");
	cleat_result_free(result);
}

static void check_cut_at(cleat_result *result, size_t limit)
{
	size_t out = 0, err = 0;
	cleat_result_stdout(result, &out);
	cleat_result_stderr(result, &err);
	CHECK_TEXT(cleat_result_outcome(result), "output-limit");
	CHECK(out + err == limit);
	cleat_result_free(result);
}

static void bounded_output(cleat_sandbox *box)
{
	check_cut_at(run(box, SH_WITH("yes >&2 & yes", "outputLimit", 100001)), 100001);
	check_cut_at(run(box, SH("cat /dev/zero")), 64 << 20);
}

static void bound_of_the_sandbox(void)
{
	cleat_sandbox *box = open_box("{\"outputLimit\": 1000}");
	check_cut_at(run(box, SH("yes")), 1000);
	check_cut_at(run(box, SH("yes")), 1000);
	cleat_sandbox_free(box);
}

static void unread_input(cleat_sandbox *box)
{
	size_t size = 4 << 20;
	char *noise = make_noise(size);
	CHECK_EXITED(cleat_run(box, SH("true"), noise, size, &error), 0, "");
	CHECK_EXITED(cleat_run(box, SH("exec <&-; sleep 0.1; echo done"), noise, size, &error), 0, "done\n");
	free(noise);
}

static void large_request(cleat_sandbox *box)
{
	char *request = NULL;
	CHECK(asprintf(&request, "{\"command\": [\"sh\", \"-c\", \"echo ${#0} ${#1}\", \"%0*d\", \"%0*d\"]}",
		       100000, 0, 90000, 0) > 0);
	CHECK_EXITED(run(box, request), 0, "100000 90000\n");
	free(request);

	CHECK(asprintf(&request, "{%*s}", 16 << 20, "") > 0);
	CHECK_ERROR(!run(box, request), "invalid-value");
	free(request);
}

static void present_environment(cleat_sandbox *box)
{
	setenv("PASSED", box == CLEAT_NEW_SANDBOX ? "first" : "after the opening", 1);
	setenv("SECRET", "no", 1);
	CHECK_EXITED(run(box, SH_WITH("printf %s \"$PASSED$SECRET\"", "env", ["PASSED"])), 0,
		     getenv("PASSED"));
}

static void present_folder(void)
{
	CHECK(mkdir("inner", 0755) == 0);
	write_file("inner/file", "found");
	CHECK_EXITED(run(CLEAT_NEW_SANDBOX, SH_WITH("cat /data/file", "ro", ["inner:/data"])), 0, "found");

	cleat_sandbox *box = open_box("{\"ro\": [\".\"]}");
	CHECK(chdir("inner") == 0);
	CHECK_EXITED(run(box, SH_WITH("cat file", "cwd", ".")), 0, "found");

	CHECK(mkdir("gone", 0755) == 0 && chdir("gone") == 0 && rmdir("../gone") == 0);
	CHECK_EXITED(run(box, SH("echo ran")), 0, "ran\n");
	cleat_sandbox_free(box);
}

static void presets_and_policies(void)
{
	write_file("policy.json", "{\"env\": {\"A\": \"file\", \"B\": \"file\"}}");
	const char *request =
		"{\"preset\": \"judge\", \"policy\": [\"policy.json\"], \"env\": [\"B=request\"],"
		"\"command\": [\"sh\", \"-c\", \"echo $A $B $(ulimit -n)\"]}";
	CHECK_EXITED(run(CLEAT_NEW_SANDBOX, request), 0, "file request 256\n");
}

static void warnings(void)
{
	write_file("policy.json", "{\"ro\": [\".\"], \"rw\": [\".\"]}");
	cleat_result *result = run(CLEAT_NEW_SANDBOX, SH_WITH("true", "policy", "policy.json"));
	CHECK(strstr(cleat_result_warnings(result), "remove one of them\n"));
	CHECK_TEXT(cleat_result_stderr(result, NULL), "");
	cleat_sandbox *box = open_box("{\"policy\": \"policy.json\"}");
	CHECK_TEXT(cleat_sandbox_warnings(box), cleat_result_warnings(result));
	CHECK_EXITED(result, 0, "");
	cleat_sandbox_free(box);
}

static void errors(cleat_sandbox *box)
{
	CHECK(!run(box, "{\"command\": [\"/no/such/program\"]}"));
	CHECK_TEXT(cleat_error_kind(error), "config");
	CHECK_TEXT(cleat_error_operation(error), "run");
	CHECK(cleat_error_errno(error) == ENOENT);
	CHECK(strstr(cleat_error_message(error), "/no/such/program"));
	CHECK(*cleat_error_remedy(error));
	CHECK_ERROR(true, "program-not-found");

	CHECK(!cleat_spawn(box, SH_WITH("true", "timeout", "soon"), CLEAT_PIPE, CLEAT_PIPE, CLEAT_PIPE,
			   &error));
	CHECK_TEXT(cleat_error_operation(error), "spawn");
	CHECK_TEXT(cleat_error_field(error), "timeout");
	CHECK(cleat_error_errno(error) == 0);
	CHECK_ERROR(true, "invalid-value");

	CHECK_ERROR(!run(box, SH_WITH("true", "colour", 1)), "unknown-key");
	CHECK_ERROR(!run(box, "{\"command\": "), "invalid-json");
	CHECK_ERROR(!run(box, ""), "invalid-json");
	CHECK_ERROR(!run(box, "{}"), NULL);
	CHECK(!cleat_run(box, "[", NULL, 0, NULL));

	/* A success leaves an earlier error where it is. */
	CHECK(!run(box, "["));
	const cleat_error *earlier = error;
	CHECK_EXITED(run(box, SH("true")), 0, "");
	CHECK_ERROR(error == earlier, "invalid-json");
}

static void null_arguments(void)
{
	cleat_sandbox *box = open_box("{}");
	CHECK_ERROR(cleat_validate(NULL, &error) < 0, "invalid-value");
	CHECK_ERROR(cleat_check(NULL, &error) < 0, "invalid-value");
	CHECK_ERROR(!cleat_open(NULL, NULL, &error), "invalid-value");
	CHECK_ERROR(!cleat_attach(NULL, &error), "invalid-value");
	CHECK_ERROR(!run(box, NULL), "invalid-value");
	CHECK_ERROR(!cleat_run(box, SH("true"), NULL, 1, &error), "invalid-value");
	CHECK_ERROR(!cleat_spawn(box, NULL, 0, 1, 2, &error), "invalid-value");
	CHECK_ERROR(cleat_copy_in(NULL, "a", "b", &error) < 0, "invalid-value");
	CHECK_ERROR(cleat_copy_in(box, NULL, "b", &error) < 0, "invalid-value");
	CHECK_ERROR(cleat_copy_out(box, "a", NULL, 1, &error) < 0, "invalid-value");
	CHECK_ERROR(cleat_wait(NULL, 0, NULL, &error) < 0, "invalid-value");
	CHECK_ERROR(cleat_signal(NULL, SIGTERM, &error) < 0, "invalid-value");
	CHECK_ERROR(cleat_resize(NULL, 1, 1, &error) < 0, "invalid-value");
	cleat_sandbox_free(box);

	size_t size = 1;
	CHECK(cleat_take_stream(NULL, 0) == -1 && cleat_process_fd(NULL) == -1);
	CHECK(!*cleat_sandbox_id(NULL) && !*cleat_sandbox_warnings(NULL));
	CHECK(!*cleat_result_outcome(NULL) && !*cleat_result_stdout(NULL, &size) && size == 0);
	CHECK(cleat_result_exit_code(NULL) == -1 && cleat_result_wall_seconds(NULL) < 0);
	CHECK(!*cleat_error_code(NULL) && !*cleat_error_remedy(NULL) && cleat_error_errno(NULL) == 0);
	cleat_kill(NULL);
	cleat_close(NULL);
	cleat_sandbox_free(NULL);
	cleat_process_free(NULL);
	cleat_result_free(NULL);
	cleat_error_free(NULL);
}

static void failed_open(void)
{
	cleat_sandbox *box = cleat_open(NULL, "{\"timeout\": \"soon\"}", NULL);
	const char *request = SH_WITH("touch ran", "rw", ["."]);
	CHECK_ERROR(!run(box, request), "invalid-value");
	CHECK_ERROR(!cleat_spawn(box, request, 0, 1, 2, &error), "invalid-value");
	CHECK(access("ran", F_OK) < 0);
}

static void new_sandbox_is_no_object(void)
{
	CHECK_ERROR(cleat_copy_in(CLEAT_NEW_SANDBOX, "a", "b", &error) < 0, "invalid-value");
	CHECK_ERROR(cleat_copy_out(CLEAT_NEW_SANDBOX, "a", "b", 1, &error) < 0, "invalid-value");
	CHECK(!*cleat_sandbox_id(CLEAT_NEW_SANDBOX) && !*cleat_sandbox_warnings(CLEAT_NEW_SANDBOX));
	cleat_close(CLEAT_NEW_SANDBOX);
	cleat_sandbox_free(CLEAT_NEW_SANDBOX);
}

static void validate(void)
{
	CHECK(cleat_validate("{\"timeout\": \"1s\"}", &error) == 0);
	CHECK(cleat_validate("{\"rw\": [\".\"], \"command\": [\"touch\", \"ran\"]}", &error) == 0);
	CHECK(access("ran", F_OK) < 0);

	CHECK(cleat_validate("{\"ro\": [\"missing\"]}", &error) < 0);
	CHECK_TEXT(cleat_error_operation(error), "validate");
	CHECK_TEXT(cleat_error_field(error), "ro");
	CHECK_ERROR(true, "path-unusable");
	CHECK_ERROR(cleat_validate("{\"colour\": 1}", &error) < 0, "unknown-key");
}

static void check(void)
{
	CHECK(cleat_check("{}", &error) == 0);
	CHECK(cleat_check("{\"rw\": [\".\"], \"command\": [\"touch\", \"ran\"]}", &error) == 0);
	CHECK(access("ran", F_OK) < 0);

	CHECK(cleat_check("{\"requireIsolation\": \"hardware\", \"backend\": \"namespaces\"}", &error) < 0);
	CHECK_TEXT(cleat_error_operation(error), "check");
	CHECK_TEXT(cleat_error_kind(error), "host");
	CHECK_ERROR(true, "isolation-unavailable");

	/* Only a real start finds that the user has no cgroup. */
	const char *limited = "{\"memory\": \"64M\"}";
	CHECK(cleat_validate(limited, &error) == 0);
	if (getuid() == 0)
		CHECK(cleat_check(limited, &error) == 0);
	else
		CHECK_ERROR(cleat_check(limited, &error) < 0, "cgroup-unavailable");
}

const struct scenario scenarios[] = {
	{ IN_BOTH(binary_streams) },
	{ IN_BOTH(endings) },
	{ IN_BOTH(memory) },
	{ IN_BOTH(bounded_output) },
	{ ALONE(bound_of_the_sandbox) },
	{ IN_BOTH(unread_input) },
	{ IN_BOTH(large_request) },
	{ IN_BOTH(present_environment) },
	{ ALONE(present_folder) },
	{ ALONE(presets_and_policies) },
	{ ALONE(warnings) },
	{ IN_BOTH(errors) },
	{ ALONE(null_arguments) },
	{ ALONE(failed_open) },
	{ ALONE(new_sandbox_is_no_object) },
	{ ALONE(validate) },
	{ ALONE(check) },
	{ 0 },
};
