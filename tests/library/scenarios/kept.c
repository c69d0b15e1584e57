/* Kept sandboxes: opening, attaching, closing and copying. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "scenario.h"

static void lasting(void)
{
	cleat_sandbox *box = open_box("{}"), *other = open_box("{}");
	CHECK(strcmp(cleat_sandbox_id(box), cleat_sandbox_id(other)) != 0);
	CHECK(run_cleat("state", cleat_sandbox_id(box)));
	CHECK_TEXT(cleat_sandbox_warnings(box), "");
	CHECK_EXITED(run(box, SH("echo kept >/tmp/file; sleep 1003 &")), 0, "");
	EVENTUALLY(count_sleepers("1003") == 1);
	CHECK_EXITED(run(box, SH("cat /tmp/file")), 0, "kept\n");
	CHECK_EXITED(run(other, SH("cat /tmp/file")), 1, "");
	CHECK(count_sleepers("1003") == 1);
	cleat_sandbox_free(box);
	CHECK(count_sleepers("1003") == 0);
	cleat_sandbox_free(other);
}

static void kill_background(void)
{
	cleat_sandbox *box = open_box("{}");
	CHECK_EXITED(run(box, SH("sleep 1003 &")), 0, "");
	cleat_process *process = spawn(box, SH("setsid sleep 1004 &"));
	CHECK_EXITED(finish(process), 0, "");
	EVENTUALLY(count_sleepers("1003") == 1 && count_sleepers("1004") == 1);
	cleat_kill(process);
	EVENTUALLY(count_sleepers("1004") == 0);
	CHECK(count_sleepers("1003") == 1);
	CHECK_EXITED(finish(process), 0, "");
	cleat_process_free(process);
	cleat_sandbox_free(box);
}

static void widening(void)
{
	CHECK(!cleat_open(NULL, "{\"tty\": true}", &error));
	CHECK_TEXT(cleat_error_operation(error), "open");
	CHECK_TEXT(cleat_error_field(error), "tty");
	CHECK_ERROR(true, NULL);

	cleat_sandbox *box = open_box("{}");
	CHECK(!run(box, SH_WITH("true", "network", "host")));
	CHECK_TEXT(cleat_error_field(error), "network");
	CHECK_ERROR(true, "unsafe-request");
	CHECK_ERROR(!run(box, SH_WITH("true", "preset", "dev")), "unsafe-request");
	CHECK_EXITED(run(box, SH("true")), 0, "");
	cleat_sandbox_free(box);
}

static void closing(void)
{
	cleat_sandbox *box = open_box("{}");
	cleat_process *process = spawn(box, SH("sleep 1003"));
	cleat_close(box);
	CHECK(count_sleepers("1003") == 0 && !run_cleat("state", cleat_sandbox_id(box)));
	cleat_close(box);

	CHECK(!run(box, SH("true")));
	CHECK_TEXT(cleat_error_kind(error), "state");
	CHECK_ERROR(true, "sandbox-closed");
	CHECK_ERROR(cleat_copy_out(box, "/etc/passwd", "file", 1000, &error) < 0, "sandbox-closed");

	/* The command's object outlives the sandbox's. */
	cleat_sandbox_free(box);
	cleat_kill(process);
	CHECK_SIGNALED(finish(process), SIGKILL);
	cleat_process_free(process);
}

static void lifetime(void)
{
	cleat_sandbox *box = open_box("{\"timeout\": \"100ms\"}");
	EVENTUALLY(!run_cleat("state", cleat_sandbox_id(box)));
	CHECK_ERROR(!run(box, SH("true")), "sandbox-closed");
	cleat_sandbox_free(box);
}

static void names(void)
{
	CHECK_ERROR(!cleat_attach("dev", &error), "container-not-found");
	CHECK_ERROR(!cleat_open("../dev", "{}", &error), NULL);
	CHECK_ERROR(!cleat_open("", "{}", &error), NULL);
	cleat_sandbox *box = cleat_open("dev", "{}", &error);
	CHECK_TEXT(cleat_sandbox_id(box), "dev");
	CHECK_ERROR(!cleat_open("dev", "{}", &error), "container-exists");
	CHECK_EXITED(run(box, SH("echo kept >/tmp/file")), 0, "");
	cleat_sandbox_free(box);

	box = cleat_attach("dev", &error);
	cleat_sandbox *second = cleat_attach("dev", &error);
	CHECK_TEXT(cleat_sandbox_id(second), "dev");
	CHECK_EXITED(run(box, SH("cat /tmp/file")), 0, "kept\n");
	cleat_close(second);
	CHECK(!run_cleat("state", "dev"));
	CHECK_ERROR(!run(box, SH("true")), "sandbox-closed");
	cleat_sandbox_free(second);
	cleat_sandbox_free(box);
}

/* The test goes on with the command line, after this process has ended. */
static void open_for_others(void)
{
	cleat_sandbox *box = cleat_open("dev", "{}", &error);
	CHECK_EXITED(run(box, SH("echo from the library >/tmp/file")), 0, "");
	cleat_sandbox_free(box);
}

static void paused(void)
{
	cleat_sandbox *box = open_box("{\"pids\": 100}");
	cleat_process *process = spawn(box, SH("sleep 1003"));
	CHECK(run_cleat("pause", cleat_sandbox_id(box)));
	double start = now();
	cleat_process_free(process);
	CHECK(now() - start < 30);
	cleat_sandbox_free(box);
	CHECK(count_sleepers("1003") == 0);
}

static void paused_alone(void)
{
	cleat_process *process = spawn(CLEAT_NEW_SANDBOX, SH_WITH("sleep 1003", "pids", 100));
	CHECK(run_cleat("pause", NULL));
	double start = now();
	cleat_process_free(process);
	CHECK(now() - start < 30);
	CHECK(count_sleepers("1003") == 0);
}

static void copies(void)
{
	size_t size = (3 << 20) + 1;
	char *noise = make_noise(size), *back = malloc(size + 1);
	int fd = creat("noise", 0755);
	CHECK(back && write(fd, noise, size) == (ssize_t)size && close(fd) == 0);

	cleat_sandbox *box = open_box("{}");
	CHECK(cleat_copy_in(box, "noise", "new/folders/noise", &error) == 0);
	CHECK_EXITED(run(box, SH("stat -c %a /tmp/new/folders/noise && rm new/folders/noise")), 0, "755\n");
	CHECK(cleat_copy_in(box, "noise", "/tmp/noise", &error) == 0);

	write_file("back", "old");
	CHECK(cleat_copy_out(box, "noise", "back", size - 1, &error) < 0);
	CHECK_TEXT(cleat_error_operation(error), "copy_out");
	CHECK_ERROR(true, NULL);
	CHECK_ERROR(cleat_copy_out(box, "noise", "back", 0, &error) < 0, NULL);
	CHECK_ERROR(cleat_copy_out(box, "missing", "back", size, &error) < 0, "path-unusable");
	CHECK_ERROR(cleat_copy_out(box, "noise", "missing/back", size, &error) < 0, "path-unusable");
	CHECK(file_holds("back", "old"));
	CHECK(cleat_copy_out(box, "noise", "back", size, &error) == 0);
	fd = open("back", O_RDONLY);
	CHECK(read(fd, back, size + 1) == (ssize_t)size && memcmp(back, noise, size) == 0 && close(fd) == 0);

	write_file("short", "short");
	CHECK(cleat_copy_in(box, "short", "noise", &error) == 0);
	CHECK(cleat_copy_out(box, "noise", "back", UINT64_MAX, &error) == 0 && file_holds("back", "short"));
	CHECK_ERROR(cleat_copy_in(box, "missing", "file", &error) < 0, "path-unusable");
	CHECK_ERROR(cleat_copy_in(box, "short", "/usr/file", &error) < 0, NULL);
	cleat_sandbox_free(box);
	free(noise);
	free(back);
}

/* The host has the folder "shared", which is /work in the sandbox, and the folder "private". */
static cleat_sandbox *open_with_share(void)
{
	CHECK(mkdir("shared", 0755) == 0 && mkdir("private", 0755) == 0);
	write_file("private/secret", "secret");
	write_file("harmless", "harmless");
	char *folder = realpath("private", NULL);
	CHECK(folder && setenv("PRIVATE", folder, 1) == 0);
	free(folder);
	return open_box("{\"rw\": [\"shared:/work\"], \"env\": [\"PRIVATE\"]}");
}

/* A copy onto a link may fail or may replace the link, but must not write through it. */
static void allow_failure(int status)
{
	if (status < 0)
		CHECK_ERROR(true, NULL);
}

static void links_in_the_sandbox(void)
{
	cleat_sandbox *box = open_with_share();
	CHECK_EXITED(
		run(box,
		    SH("ln -s $PRIVATE/secret file; ln -s $PRIVATE folder; ln -s $PRIVATE/new dangling")),
		0, "");
	CHECK_EXITED(run(box, SH("echo inside >/tmp/real; ln -s real near; ln -s /proc/1/exe magic")), 0, "");
	const char *sources[] = { "file",
				  "folder/secret",
				  "near",
				  "magic",
				  "/proc/1/exe",
				  "/proc/self/fd/0",
				  "/work/../private/secret" };
	for (size_t i = 0; i < sizeof(sources) / sizeof(sources[0]); i++)
		CHECK_ERROR(cleat_copy_out(box, sources[i], "got", UINT64_MAX, &error) < 0, NULL);
	CHECK(access("got", F_OK) < 0);

	CHECK_ERROR(cleat_copy_in(box, "harmless", "folder/new", &error) < 0, NULL);
	allow_failure(cleat_copy_in(box, "harmless", "file", &error));
	allow_failure(cleat_copy_in(box, "harmless", "dangling", &error));
	allow_failure(cleat_copy_in(box, "harmless", "near", &error));
	CHECK(file_holds("private/secret", "secret") && access("private/new", F_OK) < 0);
	CHECK_EXITED(run(box, SH("cat real")), 0, "inside\n");
	cleat_sandbox_free(box);
}

static void links_on_the_host(void)
{
	cleat_sandbox *box = open_with_share();
	CHECK_EXITED(
		run(box,
		    SH("cd /work; ln -s $PRIVATE/secret file; ln -s $PRIVATE folder; echo evil >/tmp/evil")),
		0, "");
	CHECK_ERROR(cleat_copy_in(box, "shared/file", "/tmp/got", &error) < 0, NULL);
	CHECK_ERROR(cleat_copy_in(box, "shared/folder/secret", "/tmp/got", &error) < 0, NULL);
	CHECK_EXITED(run(box, SH("cat /tmp/got")), 1, "");

	CHECK_ERROR(cleat_copy_out(box, "/tmp/evil", "shared/folder/new", 100, &error) < 0, NULL);
	allow_failure(cleat_copy_out(box, "/tmp/evil", "shared/file", 100, &error));
	CHECK(file_holds("private/secret", "secret") && access("private/new", F_OK) < 0);

	/* The sandbox cannot have made these links, but the second leads to one that it has. */
	CHECK(symlink("private", "ours") == 0 && symlink("shared/folder", "detour") == 0);
	CHECK(cleat_copy_in(box, "ours/secret", "/tmp/got", &error) == 0);
	CHECK_ERROR(cleat_copy_in(box, "detour/secret", "/tmp/got", &error) < 0, NULL);
	cleat_sandbox_free(box);
}

/* Opening any of these FIFOs in the usual way would block for ever. */
static void special_files(void)
{
	cleat_sandbox *box = open_with_share();
	CHECK_EXITED(run(box, SH("mkfifo /tmp/fifo /work/fifo; echo text >/tmp/file")), 0, "");
	CHECK_ERROR(cleat_copy_out(box, "/tmp/fifo", "got", 100, &error) < 0, "path-unusable");
	CHECK_ERROR(cleat_copy_out(box, "/dev/zero", "got", 100, &error) < 0, "path-unusable");
	CHECK_ERROR(cleat_copy_out(box, "/tmp", "got", 100, &error) < 0, "path-unusable");
	CHECK_ERROR(cleat_copy_in(box, "shared/fifo", "/tmp/got", &error) < 0, "path-unusable");
	CHECK_ERROR(cleat_copy_in(box, "private", "/tmp/got", &error) < 0, "path-unusable");
	allow_failure(cleat_copy_in(box, "harmless", "/tmp/fifo", &error));
	allow_failure(cleat_copy_out(box, "/tmp/file", "shared/fifo", 100, &error));
	CHECK(access("got", F_OK) < 0);
	CHECK_EXITED(run(box, SH("test -e /tmp/got")), 1, "");
	cleat_sandbox_free(box);
}

const struct scenario scenarios[] = {
	{ ALONE(lasting) },
	{ ALONE(kill_background) },
	{ ALONE(widening) },
	{ ALONE(closing) },
	{ ALONE(lifetime) },
	{ ALONE(names) },
	{ ALONE(open_for_others) },
	{ ALONE(paused) },
	{ ALONE(paused_alone) },
	{ ALONE(copies) },
	{ ALONE(links_in_the_sandbox) },
	{ ALONE(links_on_the_host) },
	{ ALONE(special_files) },
	{ 0 },
};
