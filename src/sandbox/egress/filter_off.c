/* This is for --enable-sanitizers alone. A sanitizer could not write its report from behind the filter. */
#include "sandbox/egress/filter.h"

#include <stdio.h>
#include <stdlib.h>

/* UBSan reads its options at the first fault, by when the relay has wiped its variables. */
static char ubsan_options[4096];

__attribute__((constructor)) static void save_ubsan_options(void)
{
	const char *options = getenv("UBSAN_OPTIONS");
	snprintf(ubsan_options, sizeof(ubsan_options), "%s", options ? options : "");
}

const char *ubsan_default_options(void) __asm__("__ubsan_default_options");

__attribute__((visibility("default"))) const char *ubsan_default_options(void)
{
	return ubsan_options;
}

int egress_filter(bool reads_hosts, struct error *err)
{
	(void)reads_hosts;
	(void)err;
	return 0;
}
