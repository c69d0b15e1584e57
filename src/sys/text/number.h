/* Strict parsers of decimal integers. Unlike strtoul, they refuse spaces, a plus sign and overflow. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Reads the digits at *cursor and moves it past them. */
bool number_scan(const char **cursor, uint64_t max, uint64_t *value);

/* The whole of text has to be the number. */
bool number_parse(const char *text, uint64_t max, uint64_t *value);
bool number_parse_signed(const char *text, int64_t *value);

/*
 * Sets the bits that a list such as "0-3, 7" names. mask is a zeroed array with room for the given number of
 * bits, laid out as the kernel's CPU and node masks are.
 */
bool number_parse_list(const char *text, unsigned long *mask, size_t bits);
