/* Says why a text is not a JSON document, and where. Functions that fail fill error and return -1. */
#pragma once

#include "libocispec/document.h"

/* What the last good token left the parser in. */
enum oci_place { OCI_OBJECT_START, OCI_AFTER_KEY, OCI_AFTER_MEMBER, OCI_ARRAY_START, OCI_AFTER_ITEM };

/* Checks the size and encoding, and that an object opens. Takes a byte order mark off text. */
int oci_syntax_check_start(struct oci_text *text, struct oci_error *error);

/* Checks that only white space follows the document, which ends at offset. */
int oci_syntax_check_end(struct oci_text text, size_t offset, struct oci_error *error);

/* The parser accepted text up to offset, and no further token. */
int oci_syntax_explain(struct oci_text text, size_t offset, enum oci_place place, struct oci_error *error);

int oci_syntax_fail(struct oci_text text, size_t offset, struct oci_error *error, const char *format, ...)
	__attribute__((format(printf, 4, 5)));
