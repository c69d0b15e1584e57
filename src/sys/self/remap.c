#include "sys/self/remap.h"

#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>

#include "libocispec/types.h"
#include "sys/fd.h"
#include "sys/procfs.h"

struct segments OCI_LIST(const ElfW(Phdr));

static struct segments own_segments(void)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): getauxval returns addresses as numbers */
	return (struct segments){ (const ElfW(Phdr) *)getauxval(AT_PHDR), getauxval(AT_PHNUM) };
}

size_t remap_loaded_size(void)
{
	struct segments segments = own_segments();
	size_t size = 0;
	for_each(segment, segments)
		if (segment->p_offset + segment->p_filesz > size)
			size = segment->p_offset + segment->p_filesz;
	return size;
}

/* The first entry, PT_PHDR, describes the table itself. */
off_t remap_file_offset(const volatile void *address)
{
	struct segments segments = own_segments();
	uintptr_t linked = (uintptr_t)address - (uintptr_t)segments.items + segments.items->p_vaddr;
	for_each(segment, segments)
		if (segment->p_type == PT_LOAD && linked - segment->p_vaddr < segment->p_filesz)
			return (off_t)(linked - segment->p_vaddr + segment->p_offset);
	return 0;
}

/* This stands in for memcpy, in which AddressSanitizer would object to reading the gaps between variables. */
__attribute__((no_sanitize_address)) static void copy_words(uintptr_t *to, const volatile uintptr_t *from,
							    size_t size)
{
	for (size_t i = 0; i < size / sizeof(*to); i++)
		to[i] = from[i];
}

/*
 * Maps a segment anew: a read-only one from twin, and a writable one as an anonymous copy. The new mapping
 * has to replace the old one in a single system call, because we are running from it.
 */
static int remap_segment(char *base, const ElfW(Phdr) * segment, int twin)
{
	size_t page = getauxval(AT_PAGESZ);
	size_t lead = segment->p_vaddr % page;
	size_t size = (lead + segment->p_filesz + page - 1) / page * page;
	void *place = base + segment->p_vaddr - lead;
	int protection = PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
			 (segment->p_flags & PF_X ? PROT_EXEC : 0);
	if (!(protection & PROT_WRITE)) {
		off_t offset = (off_t)(segment->p_offset - lead);
		void *mapped = mmap(place, size, protection, MAP_PRIVATE | MAP_FIXED, twin, offset);
		return mapped == MAP_FAILED ? -1 : 0;
	}

	void *fresh = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	if (fresh == MAP_FAILED)
		return -1;
	copy_words(fresh, place, size);
	return mremap(fresh, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, place) == MAP_FAILED ? -1 : 0;
}

/* The loader made this range read-only after relocation, and remap_segment has made it writable again. */
static int restore_relro(char *base, const ElfW(Phdr) * segment)
{
	size_t page = getauxval(AT_PAGESZ);
	size_t start = segment->p_vaddr / page * page;
	return mprotect(base + start, (segment->p_vaddr + segment->p_memsz) / page * page - start, PROT_READ);
}

/*
 * PR_SET_MM_MAP sets the executable only together with the whole memory layout, so we pass the current one.
 */
static int read_layout(struct prctl_mm_map *layout)
{
	enum { CODE = 26, STACK = 28, DATA = 45, HEAP = 47, ARGUMENTS = 48, ENVIRONMENT = 50, LAST = 51 };
	uint64_t field[LAST + 1];
	scoped_fd stat = open("/proc/self/stat", O_RDONLY | O_CLOEXEC);
	if (stat < 0 || procfs_read_stat(stat, field, LAST + 1) < 0)
		return -1;
	*layout = (struct prctl_mm_map){
		.start_code = field[CODE],
		.end_code = field[CODE + 1],
		.start_data = field[DATA],
		.end_data = field[DATA + 1],
		.start_brk = field[HEAP],
		.brk = (uintptr_t)sbrk(0),
		.start_stack = field[STACK],
		.arg_start = field[ARGUMENTS],
		.arg_end = field[ARGUMENTS + 1],
		.env_start = field[ENVIRONMENT],
		.env_end = field[ENVIRONMENT + 1],
	};
	return 0;
}

/*
 * Opens the binary's twin: the same file, through a new read-only mount. The kernel compares mounts as well
 * as files, so a mapping of the twin does not count as one of the old executable.
 */
static int open_twin(int binary, int *twin_mount)
{
	struct mount_attr read_only = { .attr_set = MOUNT_ATTR_RDONLY };
	scoped_fd tree = open_tree(binary, "", OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH);
	if (tree < 0 || mount_setattr(tree, "", AT_EMPTY_PATH, &read_only, sizeof(read_only)) < 0)
		return -1;
	char link[32];
	snprintf(link, sizeof(link), "/proc/self/fd/%d", tree);
	*twin_mount = fd_take(&tree);
	return open(link, O_RDONLY | O_CLOEXEC);
}

int remap_exe(int binary, int stand_in, int *twin_mount)
{
	struct segments segments = own_segments();
	struct prctl_mm_map layout;
	scoped_fd twin = open_twin(binary, twin_mount);
	if (twin < 0)
		return -1;
	/* The PT_PHDR entry describes the table itself, which tells where the binary was loaded. */
	if (segments.items->p_type != PT_PHDR)
		return -1;
	if (read_layout(&layout) < 0)
		return -1;
	char *base = (char *)segments.items - segments.items->p_vaddr;

	/* The kernel refuses to change the executable while any part of the old one is mapped. */
	for_each(segment, segments) {
		if (segment->p_type == PT_LOAD && segment->p_filesz && remap_segment(base, segment, twin) < 0)
			return -1;
		if (segment->p_type == PT_GNU_RELRO && restore_relro(base, segment) < 0)
			return -1;
	}
	layout.exe_fd = (unsigned)stand_in;
	return prctl(PR_SET_MM, (long)PR_SET_MM_MAP, &layout, sizeof(layout), 0L);
}
