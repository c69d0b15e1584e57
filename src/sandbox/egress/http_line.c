#include "sandbox/egress/http_line.h"

static bool is_usual_blank(char byte)
{
	return byte == ' ' || byte == '\t' || byte == '\r';
}

/* Python's servers split a request line at whatever Latin-1 calls white space. */
bool http_is_blank(char byte)
{
	return is_usual_blank(byte) || byte == '\v' || byte == '\f' || (byte >= '\x1c' && byte <= '\x1f') ||
	       byte == '\x85' || byte == '\xa0';
}

/* Returns whether there was room. */
static bool append(char *text, size_t room, size_t *length, char byte)
{
	if (*length + 1 == room)
		return false;
	/* A zero would hide the rest from the string functions, so it is kept as a byte that no name has. */
	text[(*length)++] = (char)(byte ? byte : '\x7f');
	text[*length] = '\0';
	return true;
}

static void add_to_word(struct http_line *line, char byte)
{
	if (!line->words || http_is_blank(line->last_byte)) {
		if (line->words++)
			append(line->text, sizeof(line->text), &line->text_length, ' ');
		line->last_word_length = 0;
	}
	line->is_cut = !append(line->text, sizeof(line->text), &line->text_length, byte);
	append(line->last_word, sizeof(line->last_word), &line->last_word_length, byte);
}

void http_line_add(struct http_line *line, char byte)
{
	if (http_is_blank(byte)) {
		line->is_indented |= !line->size && byte != '\r';
		line->has_odd_blank |= !is_usual_blank(byte);
	} else {
		add_to_word(line, byte);
	}
	line->last_byte = byte;
	line->size++;
}
