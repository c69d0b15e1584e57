#include "cli/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "cli/foreground.h"
#include "sys/fd.h"

/*
 * Undoing and reporting need memory themselves, so we map a reserve at the start and unmap it when memory
 * runs out. It is never touched, and costs only address space. It comes in two shares, because running the
 * poststop hooks may use up the first one, and the error has yet to be printed.
 */
enum { SHARES = 2, SHARE_SIZE = 1024 * 1024 };

static struct {
	char *reserve;
	size_t shares;
	struct logger *logger;
	int failure_status;
	struct rescue rescue;
} last_resort;

struct rescue *memory_reserve(struct logger *logger, int failure_status)
{
	last_resort.failure_status = failure_status;
	last_resort.logger = logger;
	last_resort.reserve = mmap(NULL, (size_t)SHARES * SHARE_SIZE, PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (last_resort.reserve == MAP_FAILED)
		oci_out_of_memory();
	last_resort.shares = SHARES;
	return &last_resort.rescue;
}

/* This replaces libocispec's default, which aborts. Undoing or printing may enter it again. */
void oci_out_of_memory(void)
{
	static const char plain[] = "cleat: out of memory\n";
	foreground_end();
	if (last_resort.shares) {
		struct error err = { ERROR_OUT_OF_MEMORY, ENOMEM, .message = "out of memory" };
		last_resort.shares--;
		munmap(last_resort.reserve + last_resort.shares * SHARE_SIZE, SHARE_SIZE);
		rescue_undo(&last_resort.rescue, &err);
		logger_error(last_resort.logger, &err);
	} else {
		fd_write_all(STDERR_FILENO, plain, strlen(plain));
	}
	_exit(last_resort.failure_status ? last_resort.failure_status : EXIT_FAILURE);
}
