#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "sys/text/units.h"

struct sample {
	const char *text;
	uint64_t value;
};

static void check(bool (*parse)(const char *, uint64_t *), const struct sample *good, const char *const *bad)
{
	for (; good->text; good++) {
		uint64_t value = 7;
		if (!parse(good->text, &value))
			fail_msg("refused \"%s\"", good->text);
		assert_int_equal(value, good->value);
	}
	for (; *bad; bad++) {
		uint64_t value = 7;
		if (parse(*bad, &value))
			fail_msg("accepted \"%s\"", *bad);
		assert_int_equal(value, 7);
	}
}

static void sizes(void **state)
{
	(void)state;
	static const struct sample good[] = {
		{ "0", 0 },
		{ "4096", 4096 },
		{ "12b", 12 },
		{ "1k", 1024 },
		{ "64M", 64 << 20 },
		{ "64mb", 64 << 20 },
		{ "2KiB", 2048 },
		{ "1.5G", 3U << 29 },
		{ ".5k", 512 },
		{ "0.001k", 1 },
		{ "1T", 1ULL << 40 },
		{ "8191P", 8191ULL << 50 },
		{ "9223372036854775807", INT64_MAX },
		{ 0 },
	};
	static const char *const bad[] = { "",
					   "M",
					   "-1",
					   "+1",
					   " 1",
					   "1 ",
					   "1.5",
					   "1.M",
					   ".",
					   "1x",
					   "1Mi",
					   "1ib",
					   "1MM",
					   "0x10",
					   "1e3",
					   "8192P",
					   "16384P",
					   "9223372036854775808",
					   "99999999999999999999",
					   NULL };
	check(units_parse_size, good, bad);
}

static void durations(void **state)
{
	(void)state;
	static const struct sample good[] = {
		{ "0", 0 },
		{ "0s", 0 },
		{ "7ns", 7 },
		{ "2us", 2000 },
		{ "2\u00b5s", 2000 },
		{ "100ms", 100000000 },
		{ "0.5s", 500000000 },
		{ "0.1s", 100000000 },
		{ "1m30s", 90000000000 },
		{ "1.5h", 5400000000000 },
		{ "0.99999999999999999999999s", 999999999 },
		{ 0 },
	};
	static const char *const bad[] = { "",   "5",    "s",   "-1s",  "1 s",      "1S",
					   "1d", "1m30", "1.s", "1sec", "2562048h", "2562047h2562047h",
					   NULL };
	check(units_parse_duration, good, bad);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(sizes), cmocka_unit_test(durations) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
