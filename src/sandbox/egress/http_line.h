/*
 * What is remembered of a line of HTTP, in a fixed space however long the line is: its first words, and the
 * start of its last one. It is built a byte at a time, so it cannot depend on how the stream was cut. Pure.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Begin with all zeros. */
struct http_line {
	char text[512]; /* the words, with one space between each two, and none around them */
	char last_word[sizeof("HTTP/1.1") + 1];
	size_t text_length, last_word_length;
	size_t words, size; /* of the whole line */

	bool is_cut;        /* text had no room for all of it */
	bool is_indented;   /* it starts with a blank, other than a carriage return */
	bool has_odd_blank; /* one that is no space, tab or carriage return */
	char last_byte;
};

/* Whether any server takes this byte for a gap between words. */
bool http_is_blank(char byte);

/* Takes any byte but the line feed. */
void http_line_add(struct http_line *line, char byte);
