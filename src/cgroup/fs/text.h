/* The kernel's small text formats. Pure. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Whether a list separated by commas or white space has the first length bytes of word as an item. */
bool cgroup_text_has(const char *list, const char *word, size_t length);

/* A number that ends at white space or with the text. "max" is UINT64_MAX. */
bool cgroup_text_number(const char *text, uint64_t *value);

/* The number on the line "KEY NUMBER". */
bool cgroup_text_keyed(const char *text, const char *key, uint64_t *value);

/* What follows "KEY=" in a line of such pairs, or null. */
const char *cgroup_text_pair(const char *line, const char *key);
