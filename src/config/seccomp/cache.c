#include "config/seccomp/cache.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <seccomp.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "commit.h"
#include "sys/fd.h"
#include "sys/file.h" /* NOLINT(readability-duplicate-include): ours, not the system's */

/* Raise the number when the layout of an entry changes, or the filter that a plan compiles to. */
#define FORMAT "cleat seccomp 2"
#define DRAFT SECCOMP_CACHE_PREFIX "draft"
#define OLD_FOLDER "@seccomp" /* where earlier releases kept the entries */

/* An entry is this header, the code, the key, and the warning with its terminator if there is one. */
struct header {
	char format[sizeof(FORMAT)];
	uint64_t checksum; /* of the key, the code and the warning */
	uint32_t code_size, warning_size;
};

struct slot_name {
	char text[sizeof(SECCOMP_CACHE_PREFIX "00")];
};

/* FNV-1a, which only detects damage. The check of an entry's owner and mode guards against forgery. */
#define HASH_START 0xcbf29ce484222325U
static uint64_t hash_add(uint64_t hash, const void *bytes, size_t length)
{
	for (size_t i = 0; i < length; i++)
		hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3U;
	return hash;
}

/* If key->bytes is null, this only adds up the length. */
static void key_add(struct seccomp_key *key, const void *bytes, size_t length)
{
	if (key->bytes)
		memcpy(key->bytes + key->length, bytes, length);
	key->length += length;
}

static void key_add_number(struct seccomp_key *key, uint64_t number)
{
	key_add(key, &number, sizeof(number));
}

static void key_add_text(struct seccomp_key *key, const char *text)
{
	key_add(key, text, strlen(text) + 1);
}

/* Every list has its count before it and every text its terminator, so no two plans share a key. */
static void key_add_plan(struct seccomp_key *key, const struct seccomp_plan *plan)
{
	key_add_text(key, PACKAGE_VERSION " " CLEAT_COMMIT);
	key_add(key, seccomp_version(), sizeof(struct scmp_version));
	key_add_number(key, seccomp_arch_native());
	key_add_number(key, plan->architectures);
	key_add_number(key, plan->default_verdict);
	key_add_number(key, plan->rules.count);
	for_each(rule, plan->rules) {
		key_add_number(key, rule->verdict);
		key_add_number(key, rule->names.count);
		for_each(name, rule->names)
			key_add_text(key, *name);
		key_add_number(key, rule->conditions.count);
		for_each(condition, rule->conditions) {
			key_add_number(key, condition->index);
			key_add_number(key, condition->comparison);
			key_add_number(key, condition->value);
			key_add_number(key, condition->value_two);
		}
	}
}

struct seccomp_key seccomp_cache_key(struct oci_arena *arena, const struct seccomp_plan *plan)
{
	struct seccomp_key measured = { 0 };
	key_add_plan(&measured, plan);
	struct seccomp_key key = { .bytes = oci_alloc(arena, measured.length, 1) };
	key_add_plan(&key, plan);
	key.hash = hash_add(HASH_START, key.bytes, key.length);
	return key;
}

static struct slot_name seccomp_cache_slot(const struct seccomp_key *key)
{
	struct slot_name name;
	snprintf(name.text, sizeof(name.text), SECCOMP_CACHE_PREFIX "%02u",
		 (unsigned)(key->hash >> 32) % SECCOMP_CACHE_SLOTS);
	return name;
}

static struct header seccomp_cache_header(const struct seccomp_key *key, const void *code, uint32_t code_size,
					  const char *warning, uint32_t warning_size)
{
	return (struct header){
		.format = FORMAT,
		.checksum = hash_add(hash_add(key->hash, code, code_size), warning, warning_size),
		.code_size = code_size,
		.warning_size = warning_size,
	};
}

/* Opens name only if it has the given type and is ours alone. */
static int seccomp_cache_open(int dir, const char *name, mode_t type, struct stat *st)
{
	scoped_fd fd = openat(dir, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (fd < 0 || fstat(fd, st) < 0)
		return -1;
	if (st->st_uid == geteuid() && (st->st_mode & (S_IFMT | S_IRWXG | S_IRWXO)) == type)
		return fd_take(&fd);
	errno = EACCES;
	return -1;
}

static bool seccomp_cache_decode(char *entry, size_t size, const struct seccomp_key *key,
				 struct seccomp_filter *filter)
{
	struct header header;
	if (size < sizeof(header))
		return false;
	memcpy(&header, entry, sizeof(header));
	if (size != (uint64_t)sizeof(header) + header.code_size + key->length + header.warning_size)
		return false;

	char *code = entry + sizeof(header);
	const char *stored_key = code + header.code_size;
	const char *warning = stored_key + key->length;
	struct header expected =
		seccomp_cache_header(key, code, header.code_size, warning, header.warning_size);
	if (memcmp(&header, &expected, sizeof(header)) != 0 ||
	    memcmp(stored_key, key->bytes, key->length) != 0)
		return false;
	*filter = (struct seccomp_filter){
		.code = (void *)code,
		.length = (uint16_t)(header.code_size / sizeof(struct sock_filter)),
		.warning = header.warning_size ? warning : NULL,
	};
	return true;
}

bool seccomp_cache_read(struct oci_arena *arena, int state_root, const struct seccomp_key *key,
			struct seccomp_filter *filter)
{
	struct stat st;
	scoped_fd fd = seccomp_cache_open(state_root, seccomp_cache_slot(key).text, S_IFREG, &st);
	if (fd < 0 || st.st_size > SECCOMP_CACHE_ENTRY_SIZE)
		return false;

	size_t size = (size_t)st.st_size;
	char *entry = oci_alloc(arena, size + 1, 1);
	return read(fd, entry, size) == st.st_size && seccomp_cache_decode(entry, size, key, filter);
}

/*
 * runc would list the old folder as a container. Its entries are of no use, as a key names the build that
 * wrote it. A folder that is not ours alone is left as it is.
 */
static void remove_old_folder(int state_root)
{
	struct stat st;
	scoped_fd old = seccomp_cache_open(state_root, OLD_FOLDER, S_IFDIR, &st);
	if (old >= 0)
		file_remove_tree(state_root, OLD_FOLDER);
}

static int write_entry(int fd, const struct header *header, const struct seccomp_key *key,
		       const struct seccomp_filter *filter)
{
	if (fd_write_all(fd, header, sizeof(*header)) < 0)
		return -1;
	if (fd_write_all(fd, filter->code, header->code_size) < 0)
		return -1;
	if (fd_write_all(fd, key->bytes, key->length) < 0)
		return -1;
	return fd_write_all(fd, filter->warning, header->warning_size);
}

int seccomp_cache_write(int state_root, const struct seccomp_key *key, const struct seccomp_filter *filter)
{
	remove_old_folder(state_root);

	uint32_t warning_size = filter->warning ? (uint32_t)strlen(filter->warning) + 1 : 0;
	struct header header = seccomp_cache_header(key, filter->code, filter->length * sizeof(*filter->code),
						    filter->warning, warning_size);
	if (sizeof(header) + header.code_size + key->length + warning_size > SECCOMP_CACHE_ENTRY_SIZE) {
		errno = EFBIG;
		return -1;
	}

	/*
	 * The lock admits one writer, so all can use one name for the draft, and killed ones leave one file
	 * at most.
	 */
	scoped_fd dir = openat(state_root, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (dir < 0 || flock(dir, LOCK_EX | LOCK_NB) < 0)
		return -1;
	unlinkat(dir, DRAFT, 0);
	scoped_fd fd = openat(dir, DRAFT, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0)
		return -1;
	if (write_entry(fd, &header, key, filter) == 0 &&
	    renameat(dir, DRAFT, dir, seccomp_cache_slot(key).text) == 0)
		return 0;

	int cause = errno;
	unlinkat(dir, DRAFT, 0);
	errno = cause;
	return -1;
}
