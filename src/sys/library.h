/* Loads optional libraries on first use. Linking them instead would slow the start of every command. */
#pragma once

#include <stddef.h>

#include "sys/error.h"

/* A function, and where its address goes in the caller's table. A list ends with a null name. */
struct library_symbol {
	const char *name;
	size_t offset;
};

/* For a table whose members are named after the functions, and typed by the library's own header. */
#define LIBRARY_MEMBER(function) __typeof__(function) *function /* NOLINT(bugprone-macro-parentheses) */
#define LIBRARY_SYMBOL(table_type, function) \
	{ \
#function, offsetof(table_type, function) \
	}

/*
 * Fills table. The library stays loaded, so a second call is cheap. Call it before any container root is
 * entered, or the image would supply the library.
 */
int library_load(const char *soname, const struct library_symbol *symbols, void *table, struct error *err);
