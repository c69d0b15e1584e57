#include "supervise/denials.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/wait.h>

#include "libocispec/list.h"
#include "sys/clock.h"
#include "sys/fd.h"
#include "sys/procfs.h"
#include "sys/root.h"
#include "sys/text/units.h"

#define LOOK_INTERVAL_NS (50 * MILLISECOND_NS)

/* The command has built the trees that are searched, so the search needs bounds of its own. */
enum { MOST_ENTRIES = 50000, MOST_DEPTH = 32, MOST_FILES = 1000 };

static void look_at_scratch(struct denial_watch *watch)
{
	for_each(mount, watch->mounts) {
		struct statfs space;
		if (!mount->is_scratch || fstatfs(mount->fd, &space) < 0)
			continue;
		bool is_full = (space.f_blocks && !space.f_bavail) || (space.f_files && !space.f_ffree);
		watch->times_full += is_full && !mount->was_full;
		mount->was_full = is_full;
	}
}

static int look_when_due(void *context, struct loop_wait *wait, struct error *err)
{
	(void)err;
	struct denial_watch *watch = context;
	uint64_t now = clock_now_ns();
	if (now >= watch->next_look) {
		look_at_scratch(watch);
		watch->next_look = now + LOOK_INTERVAL_NS;
	}
	wait->deadline = watch->next_look;
	return 0;
}

static bool has_option(const struct oci_mount *mount, const char *name)
{
	for_each(option, mount->options)
		if (strcmp(*option, name) == 0)
			return true;
	return false;
}

/* In bytes, or 0 if the mount is no tmpfs or names no size. */
static uint64_t scratch_size(const struct oci_mount *mount)
{
	static const char key[] = "size=";
	uint64_t size = 0;
	if (!mount->type || strcmp(mount->type, "tmpfs") != 0)
		return 0;
	for_each(option, mount->options)
		if (strncmp(*option, key, strlen(key)) == 0)
			units_parse_size(*option + strlen(key), &size);
	return size;
}

/* A later mount may cover the tmpfs, either with one of its own folders or with something else. */
static bool is_tmpfs_of_size(int fd, uint64_t size)
{
	struct statfs space;
	return fstatfs(fd, &space) == 0 && space.f_type == TMPFS_MAGIC &&
	       space.f_blocks == (size - 1) / (uint64_t)space.f_bsize + 1;
}

static void watch_mounts(struct denial_watch *watch, struct oci_arena *arena, int root,
			 const struct oci_mounts *mounts)
{
	for_each(mount, *mounts) {
		uint64_t size = scratch_size(mount);
		bool is_share = has_option(mount, "rbind") || has_option(mount, "bind");
		bool is_wanted = size || (is_share && watch->file_size.set);
		if (!is_wanted || has_option(mount, "ro") || has_option(mount, "rro"))
			continue;
		int fd = root_open(root, mount->destination, O_PATH);
		if (fd >= 0)
			list_add(arena, &watch->mounts, { fd, size && is_tmpfs_of_size(fd, size) });
	}
}

void denial_watch_open(struct denial_watch *watch, struct oci_arena *arena, struct loop *loop,
		       const struct child *child, struct oci_u64 file_size)
{
	*watch = (struct denial_watch){
		.file_size = file_size,
		.most_entries = MOST_ENTRIES,
		.next_look = clock_now_ns() + LOOK_INTERVAL_NS,
		.source = { .prepare = look_when_due, .context = watch },
	};
	clock_gettime(CLOCK_REALTIME_COARSE, &watch->began);
	/* The child has not been reaped, so its pid is still its own. */
	scoped_fd root = procfs_follow(child->proc, oci_format(arena, "%d/root", child->pid), O_PATH);
	if (root >= 0)
		watch_mounts(watch, arena, root, &child->supervision.mounts);
	/* In a kept sandbox, an earlier command may have left it full. */
	look_at_scratch(watch);
	watch->times_full = 0;
	loop_add(loop, &watch->source);
}

struct file_id {
	dev_t device;
	ino_t inode;
};

struct search {
	const struct denial_watch *watch;
	struct oci_arena *arena;
	struct OCI_LIST(struct file_id) found;
	size_t entries;
};

/* The kernel cuts short a write that crosses the limit, so the file ends exactly there. */
static void consider_file(struct search *search, const struct stat *st)
{
	const struct timespec *began = &search->watch->began;
	bool is_older = st->st_ctim.tv_sec != began->tv_sec ? st->st_ctim.tv_sec < began->tv_sec
							    : st->st_ctim.tv_nsec < began->tv_nsec;
	if (is_older || (uint64_t)st->st_size != search->watch->file_size.value)
		return;
	for_each(file, search->found)
		if (file->device == st->st_dev && file->inode == st->st_ino)
			return;
	list_add(search->arena, &search->found, { st->st_dev, st->st_ino });
}

static bool has_budget(const struct search *search)
{
	return search->entries < search->watch->most_entries && search->found.count < MOST_FILES;
}

/* An empty name stands for parent itself. No link is followed, and no file but a folder is opened. */
/* NOLINTNEXTLINE(misc-no-recursion): MOST_DEPTH bounds it. */
static void search_entry(struct search *search, int parent, const char *name, unsigned depth)
{
	struct stat st;
	search->entries++;
	if (fstatat(parent, name, &st, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH | AT_NO_AUTOMOUNT) < 0)
		return;
	if (S_ISREG(st.st_mode))
		consider_file(search, &st);
	if (!S_ISDIR(st.st_mode) || depth == MOST_DEPTH)
		return;
	scoped_fd fd = openat(parent, *name ? name : ".", O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	DIR *folder = fd < 0 ? NULL : fdopendir(fd);
	if (!folder)
		return;
	int held = fd_take(&fd);
	for (const struct dirent *entry = NULL; has_budget(search) && (entry = readdir(folder));)
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
			search_entry(search, held, entry->d_name, depth + 1);
	closedir(folder);
}

static uint64_t count_files_at_limit(const struct denial_watch *watch)
{
	scoped_arena arena = { 0 };
	struct search search = { watch, &arena };
	for_each(mount, watch->mounts)
		search_entry(&search, mount->fd, "", 0);
	return search.found.count;
}

void denial_watch_count(struct denial_watch *watch, int status, uint64_t denials[DENIAL_COUNT])
{
	look_at_scratch(watch);
	denials[DENIAL_SCRATCH_SIZE] = watch->times_full;
	/* With a limit of 0, every new file is at the limit, so that alone shows nothing. */
	bool died_of_it = WIFSIGNALED(status) && WTERMSIG(status) == SIGXFSZ;
	if (watch->file_size.set && (watch->file_size.value || died_of_it))
		denials[DENIAL_FILE_SIZE] = count_files_at_limit(watch);
}

void denial_watch_close(struct denial_watch *watch, struct loop *loop)
{
	loop_remove(loop, &watch->source);
	for_each(mount, watch->mounts)
		fd_drop(&mount->fd);
	*watch = (struct denial_watch){ 0 };
}
