#include "guest/gvisor/repairs.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "guest/gvisor/bundle.h"
#include "sys/fd.h"
#include "sys/file.h"

#define LIST "/ld.so.preload"
#define LIBRARY "/ld.so.cleat"

__asm__(".pushsection .rodata\n"
	"preload_start: .incbin \"gvisor-preload.so\"\n"
	"preload_end:\n"
	".popsection");
extern const char preload_start[] __attribute__((visibility("hidden")));
extern const char preload_end[] __attribute__((visibility("hidden")));

static int write_file(const char *path, const char *bytes, size_t length)
{
	scoped_fd file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0444);
	return file < 0 ? -1 : fd_write_all(file, bytes, length);
}

int repairs_install(struct oci_arena *arena, struct error *err)
{
	struct stat st;
	if (fstatat(AT_FDCWD, "/", &st, AT_NO_AUTOMOUNT) == 0 || lstat(BUNDLE_READ_ONLY "/etc", &st) < 0 ||
	    !S_ISDIR(st.st_mode))
		return 0;
	struct oci_text theirs = { 0 };
	bool has_list = file_read(arena, AT_FDCWD, BUNDLE_READ_ONLY "/etc" LIST, OCI_MAX_SIZE, &theirs) == 0;
	const char *list = oci_format(arena, "/etc" LIBRARY "\n%s", has_list ? theirs.bytes : "");
	size_t size = (uintptr_t)preload_end - (uintptr_t)preload_start;
	if (mount("tmpfs", BUNDLE_REPAIRS, "tmpfs", 0, "mode=755") < 0 ||
	    write_file(BUNDLE_REPAIRS LIBRARY, preload_start, size) < 0 ||
	    write_file(BUNDLE_REPAIRS LIST, list, strlen(list)) < 0 ||
	    mount("overlay", BUNDLE_VIEW "/etc", "overlay", MS_RDONLY,
		  "lowerdir=" BUNDLE_REPAIRS ":" BUNDLE_READ_ONLY "/etc") < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot add /etc" LIST " for this old runsc");
	return 0;
}
