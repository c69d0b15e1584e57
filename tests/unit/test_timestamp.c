#include <stdlib.h>
#include <sys/inotify.h>

#include "support.h"
#include "sys/fd.h"
#include "sys/text/timestamp.h"

/* This test runs first, because the C library looks for the zone's file only once in a process. */
static void the_time_zone_file_is_not_opened(void **state)
{
	(void)state;
	scoped_arena arena = { 0 };
	char zone[] = "/tmp/cleat-zone-XXXXXX";
	scoped_fd file = mkstemp(zone);
	scoped_fd watch = inotify_init1(IN_NONBLOCK);
	assert_true(file >= 0 && inotify_add_watch(watch, zone, IN_OPEN) >= 0);
	assert_int_equal(setenv("TZ", zone, true), 0);

	timestamp_now(&arena);
	struct inotify_event event;
	ssize_t length = read(watch, &event, sizeof(event));
	unlink(zone);
	assert_int_equal(length, -1);
	assert_string_equal(getenv("TZ"), zone);
}

static void times_have_nine_decimals_and_are_in_utc(void **state)
{
	(void)state;
	scoped_arena arena = { 0 };
	static const struct {
		struct timespec time;
		const char *text;
	} cases[] = {
		{ { 0, 0 }, "1970-01-01T00:00:00.000000000Z" },
		{ { 951868799, 999999999 }, "2000-02-29T23:59:59.999999999Z" },
		{ { 1483228800, 42 }, "2017-01-01T00:00:00.000000042Z" },
		{ { 4107542400, 1000 }, "2100-03-01T00:00:00.000001000Z" },
	};
	for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++)
		assert_string_equal(timestamp_format(&arena, cases[i].time), cases[i].text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_time_zone_file_is_not_opened),
		cmocka_unit_test(times_have_nine_decimals_and_are_in_utc),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
