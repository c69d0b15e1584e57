#include "libocispec/list.h"
#include "support.h"
#include "sys/text/strings.h"

struct pair {
	size_t number;
	const char *text;
};
struct pairs OCI_LIST(struct pair);

/* expected ends with a null pointer, and so must the list. */
static void assert_strings(struct oci_strings list, const char *const *expected)
{
	size_t count = 0;
	for (; expected[count]; count++) {
		assert_true(count < list.count);
		assert_string_equal(list.items[count], expected[count]);
	}
	assert_int_equal(list.count, count);
	assert_null(list.items[count]);
}
#define STRINGS(...) ((const char *[]){ __VA_ARGS__, NULL })

static void a_growing_list_keeps_its_items_and_its_zeroed_end(void **state)
{
	(void)state;
	scoped_arena arena = { 0 };
	struct pairs list = { 0 };
	for (size_t i = 0; i < 1000; i++) {
		list_add(&arena, &list, { i + 1, "x" });
		assert_int_equal(list_last(&list)->number, i + 1);
		assert_int_equal(list.items[list.count].number, 0);
		assert_null(list.items[list.count].text);
	}
	assert_int_equal(list.count, 1000);
	for_each(pair, list)
		assert_int_equal(pair->number, index_of(pair, list) + 1);
}

static void adding_to_borrowed_items_leaves_their_array_alone(void **state)
{
	(void)state;
	scoped_arena arena = { 0 };
	const char *borrowed[] = { "a", "b", "not in the list" };
	struct oci_strings list = { borrowed, 2 };
	list_add(&arena, &list, "c");
	assert_strings(list, STRINGS("a", "b", "c"));
	assert_string_equal(borrowed[2], "not in the list");
}

static void the_new_item_may_be_computed_from_the_list(void **state)
{
	(void)state;
	scoped_arena arena = { 0 };
	struct pairs list = { 0 };
	list_add(&arena, &list, { 1 });
	for (size_t i = 0; i < 10; i++)
		list_add(&arena, &list, { 2 * list_last(&list)->number });
	assert_int_equal(list_last(&list)->number, 1024);
}

static void splitting_drops_empty_pieces(void **state)
{
	(void)state;
	scoped_arena arena = { 0 };
	assert_strings(strings_split(&arena, ",a,, bc d,", ", "), STRINGS("a", "bc", "d"));
	assert_strings(strings_split(&arena, "whole", ","), STRINGS("whole"));
	assert_strings(strings_split(&arena, ",,", ","), STRINGS(NULL));
	assert_strings(strings_split(&arena, "", ","), STRINGS(NULL));
}

static void joining_makes_a_new_list(void **state)
{
	(void)state;
	scoped_arena arena = { 0 };
	struct oci_strings none = { 0 };
	struct oci_strings first = strings_split(&arena, "a b", " ");
	struct oci_strings second = strings_split(&arena, "c", " ");
	assert_strings(strings_join(&arena, first, second), STRINGS("a", "b", "c"));
	assert_strings(first, STRINGS("a", "b"));
	assert_strings(strings_join(&arena, none, second), STRINGS("c"));
	assert_strings(strings_join(&arena, none, none), STRINGS(NULL));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_growing_list_keeps_its_items_and_its_zeroed_end),
		cmocka_unit_test(adding_to_borrowed_items_leaves_their_array_alone),
		cmocka_unit_test(the_new_item_may_be_computed_from_the_list),
		cmocka_unit_test(splitting_drops_empty_pieces),
		cmocka_unit_test(joining_makes_a_new_list),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
