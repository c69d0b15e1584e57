/* JSON documents from files, with libocispec's errors turned into ours. */
#pragma once

#include "libocispec/document.h"
#include "sys/error.h"

/* The text of the file at path, or of standard input for "-". */
int json_file_load(struct oci_arena *arena, const char *path, struct oci_text *text, struct error *err);

/* Words a reading error: "NAME:LINE:COLUMN: cause", or "JSON.PATH: cause (in NAME)". Returns -1. */
int json_file_fail(struct error *err, const char *name, const struct oci_error *cause);

/* Fills document, which must be zeroed. name is what an error calls the text. */
int json_file_parse(struct oci_arena *arena, const char *name, struct oci_text text,
		    const struct oci_schema *schema, void *document, struct error *err);

/* Calls json_file_load and then json_file_parse. */
int json_file_read(struct oci_arena *arena, const char *path, const struct oci_schema *schema, void *document,
		   struct error *err);

/* What messages call the file at path. */
const char *json_file_name(const char *path);
