/*
 * Reads JSON text into a typed document, and writes one as text. A schema (schema.h) says which members a
 * struct has.
 */
#pragma once

#include "libocispec/arena.h"
#include "libocispec/types.h"

enum { OCI_MAX_SIZE = 16 * 1024 * 1024, OCI_MAX_DEPTH = 64, OCI_MAX_VALUES = 1000000 };

struct oci_node;
struct oci_schema;

struct oci_text {
	const char *bytes;
	size_t length;
};

struct oci_error {
	unsigned line, column; /* of a syntax error, from 1; otherwise 0 */
	char path[256];        /* of a wrong value, such as process.user.uid; otherwise empty */
	char message[256];
	bool missing; /* the value at path is required, and is absent or null */
};

/* For a caller that wants to hear of more than the first error. Either function may be null. */
struct oci_observer {
	/* closest is the known key that was probably meant, or null. */
	void (*unknown_key)(void *context, const char *path, const char *closest);
	/*
	 * If this is given, reading goes on past a wrong value and leaves it absent. oci_read still fails in
	 * the end, with the first error. A list or a map with a wrong item is left absent as a whole, and so
	 * is an object that lacks a required member.
	 */
	void (*wrong_value)(void *context, const struct oci_error *error);
	void *context;
};

/*
 * Fills document, which must be zeroed. Its values live in the arena, and none points into text. observer may
 * be null. Returns 0, or -1 with error filled.
 */
int oci_read(struct oci_arena *arena, const struct oci_schema *schema, struct oci_text text, void *document,
	     const struct oci_observer *observer, struct oci_error *error);

/* The same for text that has been parsed already (tree.h). The values then point into the tree. */
int oci_read_tree(struct oci_arena *arena, const struct oci_schema *schema, const struct oci_node *root,
		  void *document, const struct oci_observer *observer, struct oci_error *error);

enum oci_style { OCI_COMPACT, OCI_INDENTED };

/*
 * The text is always valid JSON. It is terminated, and has no final newline and no control character in a
 * string.
 */
struct oci_text oci_write(struct oci_arena *arena, const struct oci_schema *schema, const void *document,
			  enum oci_style style);
