#include "guest/microvm/view_cache.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

#include "sandbox/guest/microvm_settings.h"
#include "sys/fd.h"
#include "sys/file.h"
#include "sys/text/number.h"

#define DROP_CACHES "/proc/sys/vm/drop_caches"
#define DROP_NAMES "2"
#define DROP_SILENTLY "4"

/* virtiofsd looks up no more than about this many files in a millisecond. */
enum { FILES_PER_MS = 100, LONGEST_PAUSE_MS = 1000 };

static struct {
	const struct guest_spec *spec;
	pid_t watcher;
	size_t commands;
} cache;

/* The count includes the files of the guest's /proc and /sys, but those are few. */
static uint64_t count_files(void)
{
	scoped_arena arena = { 0 };
	struct oci_text text;
	uint64_t count = 0;
	if (file_read(&arena, AT_FDCWD, "/proc/sys/fs/inode-nr", 64, &text) == 0)
		number_scan(&text.bytes, UINT64_MAX, &count);
	return count;
}

/* What is left after a drop is in use or in the scratch space, so only what comes on top of that counts. */
static _Noreturn void watch(uint64_t most)
{
	uint64_t pause_ms = most / 2 / FILES_PER_MS + 1;
	fd_close_others(3, NULL, 0);
	for (uint64_t kept = count_files();;) {
		usleep((useconds_t)(pause_ms < LONGEST_PAUSE_MS ? pause_ms : LONGEST_PAUSE_MS) * 1000);
		uint64_t count = count_files();
		if (count > kept + most / 2)
			file_set(AT_FDCWD, DROP_CACHES, DROP_NAMES);
		if (count > kept + most / 2 || count < kept)
			kept = count_files();
	}
}

int view_cache_prepare(const struct guest_spec *spec, struct error *err)
{
	uint64_t most = 0;
	number_parse(oci_map_get(&spec->settings, MICROVM_KEY_FILES), UINT64_MAX, &most);
	cache.spec = spec;
	if (file_set(AT_FDCWD, DROP_CACHES, DROP_SILENTLY) < 0 || (cache.watcher = fork()) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot watch the guest's cache of files");
	if (cache.watcher == 0)
		watch(most);
	/* If memory runs out, a command is to die. */
	scoped_arena arena = { 0 };
	file_set(AT_FDCWD, oci_format(&arena, "/proc/%d/oom_score_adj", cache.watcher), "-1000");
	kill(cache.watcher, SIGSTOP);
	return 0;
}

/* The top of a mount cannot be forgotten, so it is asked for anew. */
void view_cache_begin_command(void)
{
	struct statx st;
	file_set(AT_FDCWD, DROP_CACHES, DROP_NAMES);
	for_each(setting, cache.spec->settings)
		if (microvm_is_mount(setting))
			statx(AT_FDCWD, setting->key, AT_STATX_FORCE_SYNC, STATX_BASIC_STATS, &st);
	if (cache.commands++ == 0)
		kill(cache.watcher, SIGCONT);
}

void view_cache_end_command(void)
{
	if (--cache.commands == 0)
		kill(cache.watcher, SIGSTOP);
}
