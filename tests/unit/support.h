/* What every unit test includes. In the JSON given to these helpers, ' stands for ". */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#undef fail
#include <cmocka.h>

/* sys/error.h has a fail of its own. */
#undef fail
#undef fail_msg
#define fail_msg(...) (print_error(__VA_ARGS__), print_error("\n"), _fail(__FILE__, __LINE__))

#include "libocispec/config.h"
#include "libocispec/document.h"

/* A copy of json with double quotes for its single ones. */
struct oci_text support_json(struct oci_arena *arena, const char *json);

/* Fills document, which must be zeroed, or fails the test. */
void support_parse(struct oci_arena *arena, const struct oci_schema *schema, const char *json,
		   void *document);

/* A config, such as "{'linux':{'namespaces':[{'type':'pid'}]}}". No top-level field is required. */
struct oci_config *support_config(struct oci_arena *arena, const char *json);

void support_contains(const char *text, const char *part, const char *file, int line);
#define assert_contains(text, part) support_contains(text, part, __FILE__, __LINE__)
