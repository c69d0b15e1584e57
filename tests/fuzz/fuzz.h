/* What every target shares: libFuzzer's entry point hands over to fuzz(). */
#pragma once

#include <assert.h>
#include <stdint.h>
#include <string.h>

#include "libocispec/document.h"

/* The input is also terminated, for the parsers that take a string. */
static void fuzz(struct oci_arena *arena, struct oci_text input);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	scoped_arena arena = { 0 };
	fuzz(&arena, (struct oci_text){ oci_copy(&arena, size ? (const char *)data : "", size), size });
	return 0;
}
