#include "sandbox/why/listening.h"

#include <string.h>

#include "sys/file.h"

/* In these tables a listener's port is followed by a peer of all zeros, and by the state 0A. */
static bool table_has(int proc, const char *path, int address_digits, uint16_t port)
{
	enum { LARGEST_TABLE = 64 << 20 };
	scoped_arena arena = { 0 };
	struct oci_text table;
	return file_read(&arena, proc, path, LARGEST_TABLE, &table) == 0 &&
	       strstr(table.bytes, oci_format(&arena, ":%04X %0*d:0000 0A ", port, address_digits, 0));
}

bool listening_at(int proc, uint16_t port)
{
	return table_has(proc, "self/net/tcp", 8, port) || table_has(proc, "self/net/tcp6", 32, port);
}
