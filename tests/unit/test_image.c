/* What is read from a hostile image: paths, /etc/passwd and the heads of programs. */
#include "tests/unit/scratch.h"
#include "tests/unit/support.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "config/process/environment.h"
#include "config/process/program.h"
#include "sys/fd.h"
#include "sys/root.h"

static void missing_paths_are_made_inside_the_root(void **state)
{
	scratch_write("root/etc/hosts", "");
	assert_int_equal(symlink(*state, "root/absolute"), 0);
	assert_int_equal(symlink("../../../run/resolv.conf", "root/etc/dangling"), 0);
	assert_int_equal(symlink("loop", "root/loop"), 0);
	scoped_fd root = open("root", O_PATH | O_CLOEXEC);

	scoped_fd folder = root_make(root, "/absolute/a/../b", S_IFDIR);
	scoped_fd file = root_make(root, "/etc/dangling", S_IFREG);
	scoped_arena arena = { 0 };
	struct stat st;
	assert_true(folder >= 0 && file >= 0);
	assert_int_equal(stat(oci_format(&arena, "root%s/b", (const char *)*state), &st), 0);
	assert_true(S_ISDIR(st.st_mode));
	assert_int_equal(stat("root/run/resolv.conf", &st), 0);
	assert_true(S_ISREG(st.st_mode));
	assert_true(access("a", F_OK) < 0 && access("b", F_OK) < 0 && access("run", F_OK) < 0);

	assert_int_equal(root_make(root, "/loop/x", S_IFDIR), -1);
	assert_int_equal(errno, ELOOP);
	assert_int_equal(root_make(root, "/etc/hosts/x", S_IFDIR), -1);
	assert_int_equal(errno, ENOTDIR);
}

static void only_the_start_of_a_regular_file_is_read(void **state)
{
	(void)state;
	scratch_write("file", "0123456789");
	assert_int_equal(mkfifo("fifo", 0644), 0);
	scoped_arena arena = { 0 };
	scoped_fd root = open(".", O_PATH | O_CLOEXEC);
	struct oci_text text = { "" };
	assert_int_equal(root_read(&arena, root, "/file", 4, &text), 0);
	assert_string_equal(text.bytes, "0123");
	assert_int_equal(root_read(&arena, root, "/fifo", 4, &text), -1);
}

static void home_goes_by_number_and_never_by_name(void **state)
{
	(void)state;
	scoped_arena arena = { 0 };
	const char *passwd =
		"1000:x:0:0::/decoy:/bin/sh\n#old:x:1000:1::/old:\nbroken:x:1000\n\nu:x:10000:1::/other:\n"
		"u:x:1000:1:U:/home/\xc3\xbc\r\nlast:x:7:7::/last";
	assert_string_equal(passwd_find_home(&arena, passwd, 1000), "/home/\xc3\xbc");
	assert_string_equal(passwd_find_home(&arena, passwd, 7), "/last");
	assert_null(passwd_find_home(&arena, passwd, 100));
}

static void interpreters_and_loaders_are_found(void **state)
{
	(void)state;
	scoped_arena arena = { 0 };
	assert_string_equal(program_interpreter(&arena, "#! /bin/sh -e\n", 14), "/bin/sh");
	assert_string_equal(program_interpreter(&arena, "#!/bin/sh\r\n", 11), "/bin/sh\r");
	assert_null(program_interpreter(&arena, "echo", 4));

	struct elf {
		Elf64_Ehdr file;
		Elf64_Phdr segment;
		char loader[8];
	} elf = {
		{ { 0x7f, 'E', 'L', 'F', ELFCLASS64 },
		  .e_phoff = offsetof(struct elf, segment),
		  .e_phnum = 1 },
		{ PT_INTERP, .p_offset = offsetof(struct elf, loader) },
		"/lib/ld",
	};
	assert_string_equal(program_interpreter(&arena, (const char *)&elf, sizeof(elf)), "/lib/ld");
	elf.file.e_phoff = UINT64_MAX;
	assert_null(program_interpreter(&arena, (const char *)&elf, sizeof(elf)));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(missing_paths_are_made_inside_the_root),
		scratch_test(only_the_start_of_a_regular_file_is_read),
		cmocka_unit_test(home_goes_by_number_and_never_by_name),
		cmocka_unit_test(interpreters_and_loaders_are_found),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
