/* Real sandboxes, with streams that are not descriptors 0 to 2. The host must allow user namespaces. */
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "sandbox/keeper.h"
#include "sys/fd.h"
#include "tests/unit/scratch.h"
#include "tests/unit/support.h"

static int run_on(struct runtime *rt, struct sandbox_settings settings, const char *script,
		  struct streams streams, struct ending *ending, struct error *err)
{
	const char *args[] = { "sh", "-c", script };
	const struct sandbox_origin *origin = &(struct sandbox_origin){ settings };
	struct sandbox_request request = {
		.origins = { &origin, 1 },
		.command = { args, COUNT(args) },
		.environment = (const char *const[]){ NULL },
		.report = -1,
	};
	const struct sandbox_plan *plan = sandbox_plan(rt, &request, err);
	struct sandbox sandbox;
	struct supervisor supervisor;
	assert_non_null(plan);
	assert_int_equal(backend_choose(rt, plan, &sandbox, err), 0);
	assert_int_equal(supervisor_open(&supervisor, rt->arena, false, err), 0);
	int result = keeper_run(&supervisor, &sandbox, &(struct keeper_request){ streams }, ending, err);
	supervisor_close(&supervisor);
	return result;
}

/* The scripts are trusted, so this process does without self_protect. */
static int try_script(struct sandbox_settings settings, const char *script, struct streams streams,
		      struct ending *ending, struct error *err)
{
	scoped_arena arena = { 0 };
	struct runtime rt = { &arena, .root = "state", .deferred_close = -1,
			      .rescue = &(struct rescue){ 0 } };
	assert_int_equal(runtime_open(&rt, err), 0);
	int result = run_on(&rt, settings, script, streams, ending, err);
	runtime_close(&rt);
	return result;
}

static struct ending run_script(struct sandbox_settings settings, const char *script, struct streams streams)
{
	struct ending ending = { 0 };
	struct error err = { 0 };
	if (try_script(settings, script, streams, &ending, &err) == 0)
		return ending;
	if (error_kind(&err) == ERROR_KIND_HOST) {
		print_message("this host runs no sandbox: %s\n", err.message);
		skip();
	}
	fail_msg("%s", err.message);
	return ending;
}

static void assert_next(int fd, const char *expected)
{
	char bytes[64] = "";
	assert_true(read(fd, bytes, sizeof(bytes) - 1) >= 0);
	assert_string_equal(bytes, expected);
}

static int open_scratch(const char *name, const char *text, int flags)
{
	scratch_write(name, text);
	return open(name, flags | O_CLOEXEC);
}

/* The pipe is passed on as it is. Output to the file is relayed. */
static void test_each_stream_is_the_given_one(void **state)
{
	(void)state;
	int ends[2];
	assert_int_equal(pipe2(ends, O_CLOEXEC | O_NONBLOCK), 0);
	scoped_fd reader = ends[0];
	scoped_fd output = ends[1];
	scoped_fd input = open_scratch("input", "given\n", O_RDONLY);
	scoped_fd errors = open_scratch("errors", "", O_RDWR);

	struct ending ending = run_script((struct sandbox_settings){ 0 },
					  "cat; echo wrong >&2; cd /proc/self/fd; echo *; exit 3",
					  (struct streams){ { input, output, errors } });
	assert_int_equal(WEXITSTATUS(ending.status), 3);
	assert_next(reader, "given\n0 1 2 3\n"); /* 3 is the folder that the shell lists */
	assert_int_equal(lseek(errors, 0, SEEK_SET), 0);
	assert_next(errors, "wrong\n");
}

static void test_limits_hold_on_one_socket_for_all_three(void **state)
{
	(void)state;
	int ends[2];
	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends), 0);
	scoped_fd ours = ends[0];
	scoped_fd theirs = ends[1];
	assert_int_equal(fd_write_all(ours, "typed\n", strlen("typed\n")), 0);

	struct ending ending =
		run_script((struct sandbox_settings){ .output_limit = "8", .timeout = "1m" },
			   "read -r word; yes $word", (struct streams){ { theirs, theirs, theirs } });
	assert_int_equal(ending.limit, LIMIT_OUTPUT);
	assert_next(ours, "typed\nty");
}

static void test_a_terminal_is_relayed_to_the_given_streams(void **state)
{
	(void)state;
	scoped_fd input = open("/dev/null", O_RDONLY | O_CLOEXEC);
	scoped_fd output = open_scratch("output", "", O_RDWR);
	struct ending ending = run_script((struct sandbox_settings){ .tty = { true, true } }, "tty",
					  (struct streams){ { input, output, output } });
	assert_int_equal(ending.status, 0);
	assert_int_equal(lseek(output, 0, SEEK_SET), 0);
	assert_next(output, "/dev/pts/0\n");
}

static void test_a_folder_is_refused_before_anything_is_made(void **state)
{
	(void)state;
	scoped_fd null = open("/dev/null", O_RDWR | O_CLOEXEC);
	scoped_fd folder = open(".", O_RDONLY | O_CLOEXEC);
	struct error err = { 0 };
	assert_int_equal(try_script((struct sandbox_settings){ 0 }, "true",
				    (struct streams){ { null, null, folder } }, &(struct ending){ 0 }, &err),
			 -1);
	assert_string_equal(err.message, "standard error is a folder");
	assert_int_equal(access("state", F_OK), -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(test_each_stream_is_the_given_one),
		scratch_test(test_limits_hold_on_one_socket_for_all_three),
		scratch_test(test_a_terminal_is_relayed_to_the_given_streams),
		scratch_test(test_a_folder_is_refused_before_anything_is_made),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
