/* What is read from an image: /etc/passwd, and the head of a program. */
#include "config/process/environment.h"
#include "config/process/program.h"
#include "tests/fuzz/fuzz.h"

static void fuzz(struct oci_arena *arena, struct oci_text input)
{
	const char *home = passwd_find_home(arena, input.bytes, 1000);
	assert(!home || (*home && !strpbrk(home, ":\r\n")));
	const char *interpreter = program_interpreter(arena, input.bytes, input.length);
	assert(!interpreter || strlen(interpreter) <= input.length);
}
