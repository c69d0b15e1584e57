#include "sandbox/guest/microvm_boot.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "commit.h"
#include "libocispec/list.h"
#include "sandbox/guest/microvm_settings.h"
#include "sys/fd.h"
#include "sys/file.h" /* NOLINT(readability-duplicate-include): ours, not the system's */
#include "sys/text/names.h"

#define PREFIX ".@microvm-"
#define LOCK ".@microvm.lock"

enum { LARGEST_AGENT = 256 << 20 };

/* This is FNV-1a. Nobody whom we distrust chooses what goes in. */
static uint64_t hash_text(const char *text)
{
	uint64_t hash = 0xcbf29ce484222325;
	for (; *text; text++)
		hash = (hash ^ (uint8_t)*text) * 0x100000001b3;
	return hash;
}

int microvm_boot_name(struct oci_arena *arena, const char *folder, const char *agent,
		      struct microvm_boot *boot, struct error *err)
{
	*boot = (struct microvm_boot){ .agent = agent, .folder = folder };
	if (microvm_find_kernel(arena, &boot->source, err) < 0)
		return -1;
	const char *const sources[] = { agent, boot->source.image, boot->source.modules };
	const char *key = CLEAT_COMMIT;
	for (size_t i = 0; i < COUNT(sources); i++) {
		struct stat st;
		if (stat(sources[i], &st) < 0)
			return fail_errno(err, ERROR_NO_ISOLATION, "cannot examine %s", sources[i]);
		/* A package keeps the time at which its files were modified, but cannot choose this one. */
		key = oci_format(arena, "%s %ju %jd %jd.%ld", key, (uintmax_t)st.st_ino, (intmax_t)st.st_size,
				 (intmax_t)st.st_ctim.tv_sec, st.st_ctim.tv_nsec);
	}
	const char *stem = oci_format(arena, PREFIX "%s-%016" PRIx64, boot->source.version, hash_text(key));
	boot->kernel = oci_format(arena, "%s.kernel", stem);
	boot->initramfs = oci_format(arena, "%s.initramfs", stem);
	return 0;
}

static int write_padded(int out, const char *bytes, size_t length)
{
	return fd_write_all(out, bytes, length) < 0 ? -1 : fd_write_all(out, "\0\0\0", -length % 4);
}

/* An entry of a cpio archive in the format "newc". */
static int write_entry(struct oci_arena *arena, int out, const char *name, mode_t mode,
		       struct oci_text contents)
{
	const char *head = oci_format(arena, "070701%08x%08x%016x%08x%08x%08zx%032x%08zx%08x%s", 0, mode, 0,
				      1, 0, contents.length, 0, strlen(name) + 1, 0, name);
	if (write_padded(out, head, strlen(head) + 1) < 0)
		return -1;
	return write_padded(out, contents.bytes, contents.length);
}

static int write_modules(struct oci_arena *arena, int out, const char *folder, struct microvm_modules modules,
			 size_t first, size_t end)
{
	int result = write_entry(arena, out, folder, S_IFDIR | 0700, (struct oci_text){ "", 0 });
	for (size_t i = first; i < end && result == 0; i++)
		result = write_entry(arena, out, oci_format(arena, "%s/%zu", folder, i - first),
				     S_IFREG | 0600, modules.items[i].contents);
	return result;
}

static int write_initramfs(const struct microvm_boot *boot, int out, struct error *err)
{
	scoped_arena arena = { 0 };
	struct oci_text agent;
	struct microvm_modules modules = { 0 };
	if (file_read(&arena, AT_FDCWD, boot->agent, LARGEST_AGENT, &agent) < 0)
		return fail_errno(err, ERROR_NO_ISOLATION, "cannot read %s", boot->agent);
	if (microvm_read_modules(&arena, &boot->source, MICROVM_DRIVERS_BASE, &modules, err) < 0)
		return -1;
	size_t base = modules.count;
	if (microvm_read_modules(&arena, &boot->source, MICROVM_DRIVERS_NETWORK, &modules, err) < 0)
		return -1;
	if (write_entry(&arena, out, "init", S_IFREG | 0700, agent) < 0 ||
	    write_modules(&arena, out, MICROVM_BASE_MODULES, modules, 0, base) < 0 ||
	    write_modules(&arena, out, MICROVM_NETWORK_MODULES, modules, base, modules.count) < 0 ||
	    write_entry(&arena, out, "TRAILER!!!", 0, (struct oci_text){ "", 0 }) < 0)
		return fail_errno(err, ERROR_STATE_FOLDER, "cannot write the initramfs in %s", boot->folder);
	return 0;
}

static int write_kernel(const struct microvm_boot *boot, int out, struct error *err)
{
	return microvm_unpack_kernel(&boot->source, out, err);
}

typedef int writer(const struct microvm_boot *boot, int out, struct error *err);

/* The file has no name until it is whole, so nothing is left if we are killed. Root's stand-in has to read
 * it. */
static int make_file(const struct microvm_boot *boot, int dir, const char *name, writer *write_file,
		     struct error *err)
{
	char link[32];
	scoped_fd draft = openat(dir, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
	if (draft < 0)
		return fail_errno(err, ERROR_STATE_FOLDER, "cannot make a file in %s", boot->folder);
	if (write_file(boot, draft, err) < 0)
		return -1;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", draft);
	if (fchmod(draft, 0444) < 0 || fdatasync(draft) < 0 ||
	    linkat(AT_FDCWD, link, dir, name, AT_SYMLINK_FOLLOW) < 0)
		return fail_errno(err, ERROR_STATE_FOLDER, "cannot make %s/%s", boot->folder, name);
	return 0;
}

/* The descriptor stays open, as its lock is what keeps another build of cleat from removing the file. */
static int use_file(const struct microvm_boot *boot, int dir, const char *name, writer *write_file,
		    struct error *err)
{
	if (faccessat(dir, name, F_OK, 0) < 0 && make_file(boot, dir, name, write_file, err) < 0)
		return -1;
	scoped_fd fd = openat(dir, name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
	if (fd < 0 || flock(fd, LOCK_SH | LOCK_NB) < 0)
		return fail_errno(err, ERROR_STATE_FOLDER, "cannot use %s/%s", boot->folder, name);
	fd_take(&fd);
	return 0;
}

static int is_boot_file(const struct dirent *entry)
{
	return strncmp(entry->d_name, PREFIX, strlen(PREFIX)) == 0;
}

static void remove_if_unused(int dir, const char *name)
{
	scoped_fd fd = openat(dir, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0)
		unlinkat(dir, name, 0);
}

static void remove_others(const struct microvm_boot *boot, int dir)
{
	struct dirent **entries = NULL;
	for (int i = scandirat(dir, ".", &entries, is_boot_file, NULL); i-- > 0;) {
		const char *name = entries[i]->d_name;
		if (strcmp(name, boot->kernel) != 0 && strcmp(name, boot->initramfs) != 0)
			remove_if_unused(dir, name);
		free(entries[i]);
	}
	free(entries);
}

int microvm_boot_make(const struct microvm_boot *boot, struct error *err)
{
	if (file_make_dirs(boot->folder, 0700) < 0)
		return fail_errno(err, ERROR_STATE_FOLDER, "cannot make %s", boot->folder);
	scoped_fd dir = open(boot->folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
	scoped_fd lock = dir < 0 ? -1 : openat(dir, LOCK, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
	if (lock < 0 || flock(lock, LOCK_EX) < 0)
		return fail_errno(err, ERROR_STATE_FOLDER, "cannot lock %s/" LOCK, boot->folder);
	/* The folder is usually in memory, so room is made first. */
	remove_others(boot, dir);
	if (use_file(boot, dir, boot->kernel, write_kernel, err) < 0)
		return -1;
	return use_file(boot, dir, boot->initramfs, write_initramfs, err);
}
