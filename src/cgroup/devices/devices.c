#include "cgroup/devices/devices.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "libocispec/list.h"
#include "sys/text/names.h"

enum { ACCESS_BITS = 6, MOST_ROWS = 32768 };
enum { CHAR_ACCESS = DEVICE_ACCESS << DEVICE_CHAR_SHIFT };
enum { MKNOD_ANY = BPF_DEVCG_ACC_MKNOD << DEVICE_BLOCK_SHIFT | BPF_DEVCG_ACC_MKNOD << DEVICE_CHAR_SHIFT };

static const struct cgroup_device defaults[] = {
	{ DEVICE_ANY, DEVICE_ANY, MKNOD_ANY }, /* a node is harmless while it cannot be opened */
	{ 1, 3, CHAR_ACCESS },                 /* null */
	{ 1, 5, CHAR_ACCESS },                 /* zero */
	{ 1, 7, CHAR_ACCESS },                 /* full */
	{ 1, 8, CHAR_ACCESS },                 /* random */
	{ 1, 9, CHAR_ACCESS },                 /* urandom */
	{ 5, 0, CHAR_ACCESS },                 /* tty */
	{ 5, 2, CHAR_ACCESS },                 /* ptmx */
	{ DEVICE_PTS_MAJOR, DEVICE_ANY, CHAR_ACCESS },
};

/*
 * The sum of the rules that have exactly these numbers. It has a ruling for each access bit: 0 if no rule
 * names the bit, and otherwise twice the position of the last rule that does, plus one if that rule allows.
 * Where several patterns match a device, the highest ruling is thus the one that decides.
 */
struct pattern {
	struct cgroup_device numbers;
	size_t rulings[ACCESS_BITS];
};
struct patterns OCI_LIST(struct pattern);

static int compare_numbers(const void *left, const void *right)
{
	const struct cgroup_device *a = left;
	const struct cgroup_device *b = right;
	if (a->major != b->major)
		return a->major < b->major ? -1 : 1;
	return (a->minor > b->minor) - (a->minor < b->minor);
}

static void pattern_add(struct oci_arena *arena, struct patterns *patterns, struct cgroup_device numbers,
			unsigned bits, bool allow)
{
	size_t position = patterns->count + 1;
	struct pattern pattern = { .numbers = numbers };
	for (unsigned bit = 0; bit < ACCESS_BITS; bit++)
		pattern.rulings[bit] = bits >> bit & 1 ? 2 * position + allow : 0;
	list_add(arena, patterns, pattern);
}

static void pattern_absorb(struct pattern *into, const struct pattern *other)
{
	for (unsigned bit = 0; other && bit < ACCESS_BITS; bit++)
		if (other->rulings[bit] > into->rulings[bit])
			into->rulings[bit] = other->rulings[bit];
}

/* Sorts the patterns, and joins those that have the same numbers. */
static void patterns_merge(struct patterns *patterns)
{
	qsort(patterns->items, patterns->count, sizeof(struct pattern), compare_numbers);
	size_t last = 0;
	for_each(pattern, *patterns) {
		if (compare_numbers(pattern, &patterns->items[last]) == 0)
			pattern_absorb(&patterns->items[last], pattern);
		else
			patterns->items[++last] = *pattern;
	}
	patterns->count = last + 1;
}

/* Returns the table's row for these numbers, from the up to four patterns that match them. */
static struct cgroup_device patterns_judge(const struct patterns *patterns, uint32_t major, uint32_t minor)
{
	const struct cgroup_device matches[] = {
		{ major, minor }, { major, DEVICE_ANY }, { DEVICE_ANY, minor }, { DEVICE_ANY, DEVICE_ANY }
	};
	struct pattern sum = { .numbers = matches[0] };
	for (size_t i = 0; i < COUNT(matches); i++)
		pattern_absorb(&sum, bsearch(&matches[i], patterns->items, patterns->count,
					     sizeof(struct pattern), compare_numbers));
	for (unsigned bit = 0; bit < ACCESS_BITS; bit++)
		sum.numbers.allowed |= (unsigned)(sum.rulings[bit] & 1) << bit;
	return sum.numbers;
}

static int convert_number(struct oci_i64 given, uint32_t *number, const char *name, size_t index,
			  struct error *err)
{
	bool any = !given.set || given.value == -1;
	if (!any && (uint64_t)given.value >= DEVICE_ANY)
		return fail_at(err, ERROR_INVALID_VALUE, FIELD(DEVICES_FIELD "[%zu].%s", index, name),
			       "expected 0 to %u, or -1 for all", DEVICE_ANY - 1);
	*number = any ? DEVICE_ANY : (uint32_t)given.value;
	return 0;
}

static bool can_match(uint32_t number, unsigned bits)
{
	return number == DEVICE_ANY || number >> bits == 0;
}

/* Whether the numbers single out a default device, or all terminals, or one of them. */
static bool names_default(struct cgroup_device numbers)
{
	for (const struct cgroup_device *device = defaults; device < defaults + COUNT(defaults); device++)
		if (device->major != DEVICE_ANY && device->major == numbers.major &&
		    (device->minor == DEVICE_ANY || device->minor == numbers.minor))
			return true;
	return false;
}

/* Sets *access to the kernel's three bits for the rule's letters. */
static int convert_access(const struct oci_device_rule *rule, size_t index, unsigned *access,
			  const struct log *log, struct error *err)
{
	const char *letters = rule->access;
	/* With no access named, a rule that allows grants nothing, and one that denies takes all. */
	if (!letters || !*letters)
		letters = rule->allow ? "" : "rwm";
	if (letters[strspn(letters, "rwm")]) {
		if (rule->allow)
			return fail_at(err, ERROR_INVALID_VALUE, FIELD(DEVICES_FIELD "[%zu].access", index),
				       "expected letters from rwm, not \"%s\"", letters);
		/*
		 * Other runtimes accept this, and to deny all three is at least as strict as what was meant.
		 */
		log_warning_at(log, FIELD(DEVICES_FIELD "[%zu].access", index),
			       "\"%s\" is not letters from rwm, so all three are denied", letters);
		letters = "rwm";
	}
	*access = (strchr(letters, 'r') ? BPF_DEVCG_ACC_READ : 0U) |
		  (strchr(letters, 'w') ? BPF_DEVCG_ACC_WRITE : 0U) |
		  (strchr(letters, 'm') ? BPF_DEVCG_ACC_MKNOD : 0U);
	return 0;
}

static int convert_rule(struct oci_arena *arena, struct patterns *patterns,
			const struct oci_device_rule *rule, size_t index, const struct log *log,
			struct error *err)
{
	const char *type = rule->type && *rule->type ? rule->type : "a";
	if (type[1] || !strchr("abc", *type))
		return fail_at(err, ERROR_INVALID_VALUE, FIELD(DEVICES_FIELD "[%zu].type", index),
			       "expected a, b or c, not \"%s\"", type);

	unsigned access = 0;
	if (convert_access(rule, index, &access, log, err) < 0)
		return -1;
	unsigned bits = (*type != 'c' ? access << DEVICE_BLOCK_SHIFT : 0) |
			(*type != 'b' ? access << DEVICE_CHAR_SHIFT : 0);

	struct cgroup_device numbers = { 0 };
	if (convert_number(rule->major, &numbers.major, "major", index, err) < 0)
		return -1;
	if (convert_number(rule->minor, &numbers.minor, "minor", index, err) < 0)
		return -1;
	if (!rule->allow && bits & CHAR_ACCESS && names_default(numbers))
		log_warning_at(log, FIELD(DEVICES_FIELD "[%zu]", index),
			       "a default device cannot be denied, and stays allowed");
	/* A rule with a number too large for any device matches nothing, and is dropped. */
	if (can_match(numbers.major, DEVICE_MAJOR_BITS) && can_match(numbers.minor, DEVICE_MINOR_BITS))
		pattern_add(arena, patterns, numbers, bits, rule->allow);
	return 0;
}

/*
 * VPN clients count on opening the tun device with no rule, as other runtimes have always let them. It is
 * not one of the specification's default devices, so a rule that denies it by a number is obeyed.
 */
static void allow_tun(struct oci_arena *arena, struct patterns *patterns)
{
	const struct cgroup_device tun = { 10, 200 };
	unsigned bits = CHAR_ACCESS;
	for_each(pattern, *patterns) {
		struct cgroup_device named = pattern->numbers;
		if ((named.major != tun.major && named.major != DEVICE_ANY) ||
		    (named.minor != tun.minor && named.minor != DEVICE_ANY) ||
		    (named.major == DEVICE_ANY && named.minor == DEVICE_ANY))
			continue;
		for (unsigned bit = 0; bit < ACCESS_BITS; bit++)
			if (pattern->rulings[bit] && !(pattern->rulings[bit] & 1))
				bits &= ~(1U << bit);
	}
	pattern_add(arena, patterns, tun, bits, true);
}

/* Each pattern gets a row, and so does each device at which an "M:*" pattern crosses a "*:m" one. */
static int tabulate(struct oci_arena *arena, const struct patterns *patterns, struct cgroup_devices *table,
		    struct error *err)
{
	size_t any_major = 0;
	size_t any_minor = 0;
	for_each(pattern, *patterns) {
		any_major += pattern->numbers.major == DEVICE_ANY;
		any_minor += pattern->numbers.minor == DEVICE_ANY;
	}
	uint64_t most = patterns->count + (uint64_t)any_major * any_minor;
	if (most > MOST_ROWS)
		return fail_at(err, ERROR_UNSUPPORTED, DEVICES_FIELD,
			       "the rules tell more than %d cases apart", MOST_ROWS);

	*table = (struct cgroup_devices){ 0 };
	/* DEVICE_ANY sorts last, so the patterns for any major number are at the end. */
	const struct pattern *end = patterns->items + patterns->count;
	for_each(pattern, *patterns) {
		struct cgroup_device numbers = pattern->numbers;
		list_add(arena, table, patterns_judge(patterns, numbers.major, numbers.minor));
		if (numbers.major == DEVICE_ANY || numbers.minor != DEVICE_ANY)
			continue;
		for (const struct pattern *other = end - any_major; other < end; other++) {
			struct cgroup_device crossing =
				patterns_judge(patterns, numbers.major, other->numbers.minor);
			if (!bsearch(&crossing, patterns->items, patterns->count, sizeof(*other),
				     compare_numbers))
				list_add(arena, table, crossing);
		}
	}
	qsort(table->items, table->count, sizeof(struct cgroup_device), compare_numbers);
	return 0;
}

int cgroup_devices_reduce(struct oci_arena *arena, const struct oci_device_rules *rules,
			  struct cgroup_devices *table, const struct log *log, struct error *err)
{
	struct patterns patterns = { 0 };
	for_each(rule, *rules)
		if (convert_rule(arena, &patterns, rule, index_of(rule, *rules), log, err) < 0)
			return -1;
	allow_tun(arena, &patterns);
	for (size_t i = 0; i < COUNT(defaults); i++)
		pattern_add(arena, &patterns, defaults[i], defaults[i].allowed, true);
	patterns_merge(&patterns);
	return tabulate(arena, &patterns, table, err);
}

unsigned cgroup_devices_verdict(const struct cgroup_devices *table, uint32_t major, uint32_t minor)
{
	const struct cgroup_device matches[] = { { major, minor },
						 { major, DEVICE_ANY },
						 { DEVICE_ANY, minor } };
	for (size_t i = 0; i < COUNT(matches); i++) {
		const struct cgroup_device *row =
			bsearch(&matches[i], table->items, table->count, sizeof(*row), compare_numbers);
		if (row)
			return row->allowed;
	}
	return list_last(table)->allowed;
}

const char *cgroup_devices_letters(unsigned access)
{
	static const char *const letters[] = { "", "m", "r", "rm", "w", "wm", "rw", "rwm" };
	return letters[access & DEVICE_ACCESS];
}
