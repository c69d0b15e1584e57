#include "sys/self/cargo.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "sys/fd.h"
#include "sys/self/remap.h"

/* The linker defines these for the section that src/embed-doctor makes. */
extern const char cargo_start[] __asm__("__start_cleat_cargo") __attribute__((weak));
extern const char cargo_end[] __asm__("__stop_cleat_cargo") __attribute__((weak));

/* cargo_hand_over changes this in the file of the copy. */
static volatile int original = -1;

struct oci_text cargo_bytes(void)
{
	return (struct oci_text){ cargo_start, (uintptr_t)cargo_end - (uintptr_t)cargo_start };
}

/* Only whole pages can be mapped. */
struct cargo_hole cargo_hole(void)
{
	off_t page = (off_t)getauxval(AT_PAGESZ);
	off_t start = remap_file_offset(cargo_start);
	struct cargo_hole hole = { (start + page - 1) / page * page,
				   (start + (off_t)cargo_bytes().length) / page * page };
	return hole.start < hole.end ? hole : (struct cargo_hole){ 0 };
}

int cargo_hand_over(int binary, int copy)
{
	if (pwrite(copy, &binary, sizeof(binary), remap_file_offset(&original)) < 0)
		return -1;
	return fcntl(binary, F_SETFD, 0);
}

int cargo_take_over(void)
{
	scoped_fd binary = original;
	struct cargo_hole hole = cargo_hole();
	if (binary < 0 || !hole.end)
		return 0;
	void *place = (char *)cargo_start + (hole.start - remap_file_offset(cargo_start));
	size_t size = (size_t)(hole.end - hole.start);
	return mmap(place, size, PROT_READ, MAP_PRIVATE | MAP_FIXED, binary, hole.start) == MAP_FAILED ? -1
												       : 0;
}
