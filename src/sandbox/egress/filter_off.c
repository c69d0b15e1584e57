/* This is for --enable-sanitizers alone. A sanitizer could not write its report from behind the filter. */
#include "sandbox/egress/filter.h"

int egress_filter(bool reads_hosts, struct error *err)
{
	(void)reads_hosts;
	(void)err;
	return 0;
}
