#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "sys/text/timestamp.h"

/* The step is a little under a day, so every date up to 2103 is met, at ever different hours. */
static void agrees_with_gmtime(void **state)
{
	(void)state;
	for (time_t seconds = 0; seconds < 4200000000; seconds += 86011) {
		scoped_arena arena = { 0 };
		struct tm parts;
		char expected[40];
		strftime(expected, sizeof(expected), "%FT%T.000000042Z", gmtime_r(&seconds, &parts));
		assert_string_equal(timestamp_format(&arena, (struct timespec){ seconds, 42 }), expected);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(agrees_with_gmtime) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
