#include "sandbox/guest/microvm_kernel.h"

#include <dirent.h>
#include <endian.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "sys/fd.h"
#include "sys/file.h"
#include "sys/subprocess.h"
#include "sys/text/names.h"
#include "sys/text/strings.h"

/* contrib/install-deps unpacks the kernel's package here. */
#define UNPACKED "/usr/local/lib/cleat/kernel"
#define IMAGE_PREFIX "vmlinuz-"

enum { LARGEST_FILE = 256 << 20, UNPACK_SECONDS = 120 };

static const char *const driver_names[] = {
	[MICROVM_DRIVERS_BASE] = "virtio_mmio virtio_console virtiofs",
	[MICROVM_DRIVERS_NETWORK] = "virtio_net",
};

/* An unpacked package has no modules.dep, as only installing it runs depmod. */
static struct oci_text read_list(struct oci_arena *arena, const struct microvm_kernel *kernel,
				 const char *name)
{
	struct oci_text text = { 0 };
	if (file_read(arena, AT_FDCWD, oci_format(arena, "%s/%s", kernel->modules, name), LARGEST_FILE,
		      &text) < 0)
		return (struct oci_text){ "", 0 };
	return text;
}

/* Returns the line of such a list that has the path of this module, or null. */
static const char *find_listed(struct oci_arena *arena, struct oci_text list, const char *name)
{
	const char *file = strstr(list.bytes, oci_format(arena, "/%s.ko", name));
	if (!file)
		return NULL;
	const char *before = memrchr(list.bytes, '\n', (size_t)(file - list.bytes));
	const char *line = before ? before + 1 : list.bytes;
	return oci_copy(arena, line, strcspn(line, "\n"));
}

static bool is_suitable(const struct microvm_kernel *kernel)
{
	scoped_arena arena = { 0 };
	if (access(kernel->image, R_OK) < 0)
		return false;
	struct oci_text loadable = read_list(&arena, kernel, "modules.order");
	struct oci_text built_in = read_list(&arena, kernel, "modules.builtin");
	for (size_t i = 0; i < COUNT(driver_names); i++) {
		struct oci_strings names = strings_split(&arena, driver_names[i], " ");
		for_each(name, names)
			if (!find_listed(&arena, loadable, *name) && !find_listed(&arena, built_in, *name))
				return false;
	}
	return true;
}

static int is_image(const struct dirent *entry)
{
	return strncmp(entry->d_name, IMAGE_PREFIX, strlen(IMAGE_PREFIX)) == 0;
}

static struct microvm_kernel describe(struct oci_arena *arena, const char *top, const char *image)
{
	const char *version = oci_format(arena, "%s", image + strlen(IMAGE_PREFIX));
	const char *modules = oci_format(arena, "%s/usr/lib/modules/%s", top, version);
	if (access(modules, F_OK) < 0)
		modules = oci_format(arena, "%s/lib/modules/%s", top, version);
	return (struct microvm_kernel){ version, oci_format(arena, "%s/boot/%s", top, image), modules };
}

static bool find_below(struct oci_arena *arena, const char *top, struct microvm_kernel *kernel)
{
	struct dirent **entries = NULL;
	bool found = false;
	for (int i = scandir(oci_format(arena, "%s/boot", top), &entries, is_image, versionsort); i-- > 0;) {
		if (!found) {
			*kernel = describe(arena, top, entries[i]->d_name);
			found = is_suitable(kernel);
		}
		free(entries[i]);
	}
	free(entries);
	return found;
}

int microvm_find_kernel(struct oci_arena *arena, struct microvm_kernel *kernel, struct error *err)
{
	if (find_below(arena, UNPACKED, kernel) || find_below(arena, "", kernel))
		return 0;
	suggest(err, "run `contrib/install-deps microvm`");
	return fail(err, ERROR_NO_ISOLATION,
		    "neither " UNPACKED " nor /boot has a readable kernel with the drivers for virtio");
}

static int run_unpacker(const char *program, const char *path, struct oci_text packed, int out,
			struct error *err)
{
	const struct subprocess unpacker = {
		.path = program,
		.argv = (const char *[]){ program, "-dc", NULL },
		.envp = (const char *[]){ NULL },
		.input = packed,
		.dir = -1,
		.timeout_seconds = UNPACK_SECONDS,
		.outputs = (int[]){ out, -1 },
	};
	if (access(program, X_OK) < 0) {
		suggest(err, "install it");
		return fail(err, ERROR_NO_ISOLATION, "%s is needed to unpack %s", program, path);
	}
	return subprocess_run(&unpacker, err) < 0 ? fail_within(err, "cannot unpack %s", path) : 0;
}

static bool starts_with(struct oci_text text, const char *magic)
{
	return text.length >= strlen(magic) && memcmp(text.bytes, magic, strlen(magic)) == 0;
}

/* A kernel's build adds the unpacked size to the stream, and only in gzip's format does that belong there. */
static int unpack(const char *path, struct oci_text packed, bool ends_with_size, int out, struct error *err)
{
	static const struct {
		const char *magic, *program;
		size_t added;
	} formats[] = {
		{ "\x02\x21\x4c\x18", "/usr/bin/lz4", 4 },
		{ "\x28\xb5\x2f\xfd", "/usr/bin/zstd", 4 },
		{ "\xfd\x37\x7a\x58", "/usr/bin/xz", 4 },
		{ "\x1f\x8b", "/bin/gzip", 0 },
	};
	for (size_t i = 0; i < COUNT(formats); i++)
		if (starts_with(packed, formats[i].magic)) {
			packed.length -= ends_with_size ? formats[i].added : 0;
			return run_unpacker(formats[i].program, path, packed, out, err);
		}
	if (!starts_with(packed, "\177ELF"))
		return fail(err, ERROR_NO_ISOLATION, "%s is in a format that cleat does not know", path);
	if (fd_write_all(out, packed.bytes, packed.length) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot copy %s", path);
	return 0;
}

static size_t read_number(struct oci_text image, size_t offset)
{
	uint32_t number = 0;
	memcpy(&number, image.bytes + offset, sizeof(number));
	return le32toh(number);
}

/* The offsets are those of the kernel's boot protocol for x86. Any other file is returned whole. */
static struct oci_text find_payload(struct oci_text image)
{
	enum { SECTORS = 0x1f1, MAGIC = 0x202, OFFSET = 0x248, LENGTH = 0x24c, SECTOR_SIZE = 512 };
	if (image.length < LENGTH + sizeof(uint32_t) || memcmp(image.bytes + MAGIC, "HdrS", 4) != 0)
		return image;
	size_t start = ((size_t)(uint8_t)image.bytes[SECTORS] + 1) * SECTOR_SIZE + read_number(image, OFFSET);
	size_t length = read_number(image, LENGTH);
	if (start > image.length || length > image.length - start)
		return image;
	return (struct oci_text){ image.bytes + start, length };
}

int microvm_unpack_kernel(const struct microvm_kernel *kernel, int out, struct error *err)
{
	scoped_arena arena = { 0 };
	struct oci_text image;
	if (file_read(&arena, AT_FDCWD, kernel->image, LARGEST_FILE, &image) < 0)
		return fail_errno(err, ERROR_NO_ISOLATION, "cannot read %s", kernel->image);
	return unpack(kernel->image, find_payload(image), true, out, err);
}

/* The list names the file without the ending that its compression adds. */
static int read_module(struct oci_arena *arena, const char *path, struct oci_text *contents,
		       struct error *err)
{
	static const char *const endings[] = { "", ".xz", ".zst", ".gz" };
	struct oci_text packed;
	int result = -1;
	for (size_t i = 0; i < COUNT(endings) && result < 0; i++)
		result = file_read(arena, AT_FDCWD, oci_format(arena, "%s%s", path, endings[i]), LARGEST_FILE,
				   &packed);
	if (result < 0)
		return fail_errno(err, ERROR_NO_ISOLATION, "cannot read %s", path);
	scoped_fd plain = memfd_create("module", MFD_CLOEXEC);
	if (plain < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot make a file in memory");
	if (unpack(path, packed, false, plain, err) < 0)
		return -1;
	if (lseek(plain, 0, SEEK_SET) < 0 || file_read_fd(arena, plain, LARGEST_FILE, contents) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot unpack %s", path);
	return 0;
}

static struct oci_strings list_dependencies(struct oci_arena *arena, struct oci_text contents)
{
	static const char key[] = "\0depends=";
	const char *found = memmem(contents.bytes, contents.length, key, sizeof(key) - 1);
	return strings_split(arena, found ? found + sizeof(key) - 1 : "", ",");
}

struct search {
	struct oci_arena *arena;
	const struct microvm_kernel *kernel;
	struct oci_text loadable;
	struct oci_strings seen;
	struct microvm_modules *modules;
};

/* NOLINTNEXTLINE(misc-no-recursion): no module is entered twice. */
static int add_modules(struct search *search, struct oci_strings names, struct error *err)
{
	struct oci_arena *arena = search->arena;
	for_each(name, names) {
		struct microvm_module module = { *name };
		const char *path = find_listed(arena, search->loadable, *name);
		for_each(other, search->seen)
			path = strcmp(*other, *name) == 0 ? NULL : path;
		if (!path)
			continue;
		list_add(arena, &search->seen, *name);
		path = oci_format(arena, "%s/%s", search->kernel->modules, path);
		if (read_module(arena, path, &module.contents, err) < 0 ||
		    add_modules(search, list_dependencies(arena, module.contents), err) < 0)
			return -1;
		list_add(arena, search->modules, module);
	}
	return 0;
}

int microvm_read_modules(struct oci_arena *arena, const struct microvm_kernel *kernel,
			 enum microvm_drivers drivers, struct microvm_modules *modules, struct error *err)
{
	struct search search = { arena, kernel, read_list(arena, kernel, "modules.order"),
				 .modules = modules };
	for_each(module, *modules)
		list_add(arena, &search.seen, module->name);
	return add_modules(&search, strings_split(arena, driver_names[drivers], " "), err);
}
