/* UTF-8, and its safe form inside a JSON string or a message. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { OCI_ESCAPE_SIZE = 8, OCI_QUOTE_SIZE = 96 };

/* Decodes the first character of text, which is not empty. Returns its length, or 0 if it is malformed. */
size_t oci_unicode_decode(const char *text, size_t length, uint32_t *code);
bool oci_unicode_valid(const char *text, size_t length);

/* Gives the first character of text as it stands in a JSON string, terminated. Returns the bytes used up. */
size_t oci_unicode_escape(const char *text, size_t length, char escaped[static OCI_ESCAPE_SIZE]);

/* Quotes text as a JSON string, for a message. Long text is cut, and ends in "...". Returns quoted. */
const char *oci_unicode_quote(const char *text, size_t length, char quoted[static OCI_QUOTE_SIZE]);
