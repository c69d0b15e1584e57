#include <dirent.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "config/seccomp/cache.h"
#include "config/seccomp/seccomp.h"
#include "sys/fd.h"
#include "sys/file.h"
#include "tests/unit/support.h"

struct fixture {
	struct oci_arena arena;
	char path[32];
	int root;
	struct seccomp_plan plan;
	struct seccomp_key key;
	struct seccomp_filter filter;
	char entry[300]; /* below root */
};

/* Counts the cache's files, and puts the name of one in f->entry. */
static size_t list_entries(struct fixture *f)
{
	size_t count = 0;
	DIR *listing = opendir(f->path);
	for (const struct dirent *entry; listing && (entry = readdir(listing));) {
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) {
			snprintf(f->entry, sizeof(f->entry), "%s", entry->d_name);
			count++;
		}
	}
	if (listing)
		closedir(listing);
	return count;
}

static void build(struct fixture *f)
{
	struct error err = { 0 };
	assert_int_equal(seccomp_build(&f->arena, &f->plan, f->root, &f->filter, &err), 0);
}

static bool hits(struct fixture *f, const struct seccomp_key *key)
{
	struct seccomp_filter found;
	if (!seccomp_cache_read(&f->arena, f->root, key, &found))
		return false;
	assert_int_equal(found.length, f->filter.length);
	assert_memory_equal(found.code, f->filter.code, found.length * sizeof(*found.code));
	assert_string_equal(found.warning, f->filter.warning);
	return true;
}

static int setup(void **state)
{
	struct fixture *f = *state = test_calloc(1, sizeof(*f));
	struct error err = { 0 };
	snprintf(f->path, sizeof(f->path), "/tmp/cleat-seccomp-XXXXXX");
	assert_non_null(mkdtemp(f->path));
	f->root = open(f->path, O_PATH | O_CLOEXEC);

	struct oci_config *config = support_config(
		&f->arena,
		"{'linux':{'seccomp':{'defaultAction':'SCMP_ACT_ALLOW','syscalls':[{'names':['read','no_such_call'],"
		"'action':'SCMP_ACT_ERRNO','args':[{'index':0,'value':3,'op':'SCMP_CMP_MASKED_EQ'}]}]}}}");
	assert_int_equal(seccomp_plan(&f->arena, &config->linux_.seccomp, NULL, &f->plan, &err), 0);
	f->key = seccomp_cache_key(&f->arena, &f->plan);
	build(f);
	assert_int_equal(list_entries(f), 1);
	assert_true(hits(f, &f->key));
	return 0;
}

static int teardown(void **state)
{
	struct fixture *f = *state;
	int result = file_remove_tree(AT_FDCWD, f->path);
	close(f->root);
	oci_arena_free(&f->arena);
	test_free(f);
	return result;
}

/* Looks the changed plan up as if its hash were the same. */
static void assert_plan_misses(struct fixture *f)
{
	struct seccomp_key key = seccomp_cache_key(&f->arena, &f->plan);
	key.hash = f->key.hash;
	assert_false(hits(f, &key));
}

#define assert_in_key(f, member) ((member)++, assert_plan_misses(f), (member)--)

static void test_every_input_is_in_the_key(void **state)
{
	struct fixture *f = *state;
	struct seccomp_rule *rule = f->plan.rules.items;
	assert_in_key(f, f->plan.default_verdict);
	assert_in_key(f, f->plan.architectures);
	assert_in_key(f, rule->verdict);
	assert_in_key(f, rule->conditions.items->index);
	assert_in_key(f, rule->conditions.items->comparison);
	assert_in_key(f, rule->conditions.items->value);
	assert_in_key(f, rule->conditions.items->value_two);
	rule->names.items[0] = "readn";
	rule->names.items[1] = "o_such_call";
	assert_plan_misses(f);
}

static void test_any_damage_is_a_miss(void **state)
{
	struct fixture *f = *state;
	struct oci_text good = { 0 };
	scoped_fd fd = openat(f->root, f->entry, O_RDWR | O_CLOEXEC);
	assert_int_equal(file_read_fd(&f->arena, fd, SECCOMP_CACHE_ENTRY_SIZE, &good), 0);

	for (size_t at = 0; at < good.length; at++) {
		char flipped = (char)(good.bytes[at] ^ 1 << at % 7);
		assert_int_equal(pwrite(fd, &flipped, 1, (off_t)at), 1);
		assert_false(hits(f, &f->key));
		assert_int_equal(pwrite(fd, good.bytes + at, 1, (off_t)at), 1);
	}
	assert_true(hits(f, &f->key));
	for (size_t size = good.length + 2; size-- > 0;) {
		assert_int_equal(ftruncate(fd, (off_t)size), 0);
		assert_int_equal(hits(f, &f->key), size == good.length);
	}
	build(f);
	assert_true(hits(f, &f->key));
}

static void test_only_private_files_count(void **state)
{
	struct fixture *f = *state;
	assert_int_equal(fchmodat(f->root, f->entry, 0620, 0), 0);
	assert_false(hits(f, &f->key));
	build(f);
	assert_true(hits(f, &f->key));

	assert_int_equal(renameat(f->root, f->entry, f->root, "moved"), 0);
	assert_int_equal(symlinkat("moved", f->root, f->entry), 0);
	assert_false(hits(f, &f->key));
	assert_int_equal(unlinkat(f->root, f->entry, 0), 0);
	assert_int_equal(mkfifoat(f->root, f->entry, 0600), 0);
	assert_false(hits(f, &f->key));
}

static void test_old_folder_is_removed(void **state)
{
	struct fixture *f = *state;
	const char *old = oci_format(&f->arena, "@seccomp/%s", f->entry + strlen(SECCOMP_CACHE_PREFIX));
	assert_int_equal(mkdirat(f->root, "@seccomp", 0700), 0);
	assert_int_equal(renameat(f->root, f->entry, f->root, old), 0);
	assert_int_equal(mknodat(f->root, "@seccomp/draft", S_IFREG | 0600, 0), 0);

	assert_false(hits(f, &f->key));

	/* Others could have put anything in a folder that is open to them. */
	assert_int_equal(fchmodat(f->root, "@seccomp", 0702, 0), 0);
	assert_int_equal(seccomp_cache_write(f->root, &f->key, &f->filter), 0);
	assert_int_equal(faccessat(f->root, old, F_OK, 0), 0);

	assert_int_equal(fchmodat(f->root, "@seccomp", 0700, 0), 0);
	assert_int_equal(seccomp_cache_write(f->root, &f->key, &f->filter), 0);
	assert_int_equal(list_entries(f), 1);
	assert_true(hits(f, &f->key));
}

static void test_size_is_bounded(void **state)
{
	struct fixture *f = *state;
	assert_int_equal(mknodat(f->root, SECCOMP_CACHE_PREFIX "draft", S_IFREG | 0600, 0),
			 0); /* of a killed writer */
	for (size_t i = 0; i < 4 * (size_t)SECCOMP_CACHE_SLOTS; i++) {
		f->plan.rules.items->conditions.items->value++;
		build(f);
	}
	assert_in_range(list_entries(f), SECCOMP_CACHE_SLOTS / 2, SECCOMP_CACHE_SLOTS);
	assert_int_equal(faccessat(f->root, SECCOMP_CACHE_PREFIX "draft", F_OK, 0), -1);

	f->plan.rules.items->names.items[1] = oci_format(&f->arena, "%*s", SECCOMP_CACHE_ENTRY_SIZE, "");
	build(f);
	struct seccomp_key key = seccomp_cache_key(&f->arena, &f->plan);
	assert_int_equal(seccomp_cache_write(f->root, &key, &f->filter), -1);
	assert_int_equal(errno, EFBIG);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(test_every_input_is_in_the_key, setup, teardown),
		cmocka_unit_test_setup_teardown(test_any_damage_is_a_miss, setup, teardown),
		cmocka_unit_test_setup_teardown(test_only_private_files_count, setup, teardown),
		cmocka_unit_test_setup_teardown(test_old_folder_is_removed, setup, teardown),
		cmocka_unit_test_setup_teardown(test_size_is_bounded, setup, teardown),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
