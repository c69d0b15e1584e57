/* Says why a text is not a JSON document, and where. Functions that fail fill error and return -1. */
#pragma once

#include "libocispec/document.h"

/* Where in the grammar the parser was after the last token that it accepted. */
enum oci_place { OCI_OBJECT_START, OCI_AFTER_KEY, OCI_AFTER_MEMBER, OCI_ARRAY_START, OCI_AFTER_ITEM };

/* Checks the size and encoding, and that an object opens. Takes a byte order mark off text. */
int oci_syntax_check_start(struct oci_text *text, struct oci_error *error);

/* Checks that only white space follows the document, which ends at offset. */
int oci_syntax_check_end(struct oci_text text, size_t offset, struct oci_error *error);

/* Says why the parser, having accepted text up to offset, accepted no further token. */
int oci_syntax_explain(struct oci_text text, size_t offset, enum oci_place place, struct oci_error *error);

/* Fails with the line and the column of offset. */
int oci_syntax_fail(struct oci_text text, size_t offset, struct oci_error *error, const char *format, ...)
	__attribute__((format(printf, 4, 5)));
