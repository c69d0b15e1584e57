#include "cli/options/signal_name.h"

#include <signal.h>
#include <string.h>
#include <strings.h>

#include "sys/text/number.h"

/* clang-format off */
#define ROW(name) { #name, SIG##name }
const struct name signal_names[] = {
	ROW(ABRT), ROW(ALRM), ROW(BUS), ROW(CHLD), ROW(CLD), ROW(CONT), ROW(FPE), ROW(HUP), ROW(ILL),
	ROW(INT), ROW(IO), ROW(IOT), ROW(KILL), ROW(PIPE), ROW(POLL), ROW(PROF), ROW(PWR), ROW(QUIT),
	ROW(SEGV), ROW(STKFLT), ROW(STOP), ROW(SYS), ROW(TERM), ROW(TRAP), ROW(TSTP), ROW(TTIN), ROW(TTOU),
	ROW(URG), ROW(USR1), ROW(USR2), ROW(VTALRM), ROW(WINCH), ROW(XCPU), ROW(XFSZ), { 0 },
};
/* clang-format on */

static bool skip_prefix(const char **text, const char *prefix)
{
	bool found = strncasecmp(*text, prefix, strlen(prefix)) == 0;
	*text += found ? strlen(prefix) : 0;
	return found;
}

/* Reads what follows RTMIN or RTMAX: nothing, or the sign and a distance that stays in the realtime range. */
static bool read_offset(const char *text, char sign, uint64_t *offset)
{
	*offset = 0;
	return !*text || (*text == sign && number_parse(text + 1, (uint64_t)(SIGRTMAX - SIGRTMIN), offset));
}

int signal_name_parse(const char *text)
{
	uint64_t number = 0;
	if (number_parse(text, (uint64_t)SIGRTMAX, &number))
		return (int)number;

	skip_prefix(&text, "SIG");
	if (skip_prefix(&text, "RTMIN"))
		return read_offset(text, '+', &number) ? SIGRTMIN + (int)number : -1;
	if (skip_prefix(&text, "RTMAX"))
		return read_offset(text, '-', &number) ? SIGRTMAX - (int)number : -1;
	for (const struct name *row = signal_names; row->name; row++)
		if (strcasecmp(row->name, text) == 0)
			return (int)row->value;
	return -1;
}
