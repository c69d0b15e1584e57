/* JSON text as a tree, before any schema is applied. */
#pragma once

#include "libocispec/document.h"

enum oci_node_type {
	OCI_NODE_NULL,
	OCI_NODE_FALSE,
	OCI_NODE_TRUE,
	OCI_NODE_NUMBER,
	OCI_NODE_STRING,
	OCI_NODE_ARRAY,
	OCI_NODE_OBJECT,
};

/* Why a string cannot be used. It is only noted here, so that the refusal can name the JSON path. */
enum oci_flaw { OCI_FLAW_NONE, OCI_FLAW_NUL, OCI_FLAW_ENCODING, OCI_FLAW_SURROGATE };

/* The enums are kept in single bytes, because a larger tree costs page faults at every start. */
struct oci_node {
	const char *key; /* in an object */
	union {
		const char *text; /* of a string, or of a number as it was written */
		const struct oci_node *first;
	};
	const struct oci_node *next;
	uint32_t count;         /* of an array or object */
	uint8_t type;           /* an enum oci_node_type */
	uint8_t flaw, key_flaw; /* each an enum oci_flaw */
};

/* Returns the object that text holds, or null with error filled. */
const struct oci_node *oci_tree_parse(struct oci_arena *arena, struct oci_text text, struct oci_error *error);
