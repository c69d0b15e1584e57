#include "guest/gvisor/terminal.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "sys/fd.h"
#include "sys/file.h"
#include "sys/text/mount_table.h"

static int copy_mounts(struct oci_arena *arena, const char *folder, int terminal)
{
	char path[32];
	struct oci_text text;
	if (ptsname_r(terminal, path, sizeof(path)) != 0 || mkdir(folder, 0) < 0 ||
	    file_read(arena, AT_FDCWD, "/proc/self/mountinfo", OCI_MAX_SIZE, &text) < 0)
		return -1;
	/* A mount that a later one covers has no place in the copy. */
	struct mount_table table = mount_table_parse(arena, text.bytes, "");
	for_each(row, table)
		if (mount(row->point, oci_format(arena, "%s%s", folder, row->point), NULL, MS_BIND, NULL) <
			    0 &&
		    errno != ENOENT)
			return -1;
	return mount(path, oci_format(arena, "%s/dev/tty", folder), NULL, MS_BIND, NULL);
}

/* Only a relative path leads outside our root. */
int terminal_make_view(struct oci_arena *arena, int bundle_root, const char *folder, int terminal)
{
	return fchdir(bundle_root) < 0 ? -1 : copy_mounts(arena, folder, terminal);
}

void terminal_remove_view(int bundle_root, const char *folder)
{
	if (fchdir(bundle_root) < 0)
		return;
	while (umount2(folder, MNT_DETACH) == 0)
		continue;
	rmdir(folder);
}
