/* Whole decimal numbers in text: no sign unless signed, no space, no trailing junk, no overflow. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Reads the digits at *cursor and moves it past them. */
bool number_scan(const char **cursor, uint64_t max, uint64_t *value);

bool number_parse(const char *text, uint64_t max, uint64_t *value);
bool number_parse_signed(const char *text, int64_t *value);

/* A list such as "0-3, 7" to a zeroed bit mask of the given number of bits, as the kernel lays them out. */
bool number_parse_list(const char *text, unsigned long *mask, size_t bits);
