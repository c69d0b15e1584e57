/* Parses the small text formats of cgroup files. Pure. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Whether a list separated by commas or white space has the first length bytes of word as an item. */
bool cgroup_text_has(const char *list, const char *word, size_t length);

/* Reads a number that ends at white space or at the end of text. "max" gives UINT64_MAX. */
bool cgroup_text_number(const char *text, uint64_t *value);

/* Reads the number on the line "KEY NUMBER". */
bool cgroup_text_keyed(const char *text, const char *key, uint64_t *value);

/* Returns what follows "KEY=" in a line of such pairs, or null. */
const char *cgroup_text_pair(const char *line, const char *key);

/* A set of CPUs or memory nodes. The bound is the kernel's largest NR_CPUS. */
enum { CGROUP_MAX_CPUS = 8192 };
struct cgroup_cpuset {
	unsigned long mask[CGROUP_MAX_CPUS / LONG_BIT];
};

/* Reads a list such as "0-3,7". */
bool cgroup_text_cpuset(const char *text, struct cgroup_cpuset *set);
bool cgroup_cpuset_has(const struct cgroup_cpuset *set, unsigned member);
