#include "config/mount/flags.h"

#include "config/mount/tree.h"

static const uint64_t each_flag[] = { MOUNT_ATTR_RDONLY, MOUNT_ATTR_NOSUID,      MOUNT_ATTR_NODEV,
				      MOUNT_ATTR_NOEXEC, MOUNT_ATTR_NOSYMFOLLOW, MOUNT_ATTR_NODIRATIME,
				      MOUNT_ATTR__ATIME };

/*
 * The flags to clear although no option names them. As with mount(2), options that name any flag of a bind
 * mount replace all of the source's flags. A read-only source is the exception: only rw makes it writable.
 */
static uint64_t unnamed_flags(const struct mount_plan *mount)
{
	if (!mount->names_flags && mount->kind != MOUNT_REMOUNT)
		return 0;
	uint64_t flags = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV | MOUNT_ATTR_NOEXEC | MOUNT_ATTR_NOSYMFOLLOW;
	if (mount->top.clear & MOUNT_ATTR__ATIME || mount->top.set & MOUNT_ATTR_NODIRATIME)
		flags |= MOUNT_ATTR_NODIRATIME | MOUNT_ATTR__ATIME;
	flags &= ~((mount->top.set | mount->tree.set) & ~(uint64_t)MOUNT_ATTR__ATIME);
	return flags & ~(mount->top.clear | mount->tree.clear);
}

/* The flags in unnamed are cleared too, unless they are locked or the kernel does not know them. */
static int apply(int tree, struct mount_flags flags, uint64_t unnamed, bool recursive, uint64_t *kept,
		 struct error *err)
{
	flags.clear |= unnamed;
	if (tree_set_flags(tree, flags, recursive) == 0)
		return 0;
	/* The kernel has refused the whole. One flag at a time shows which of them it minds. */
	for (size_t i = 0; i < COUNT(each_flag); i++) {
		uint64_t flag = each_flag[i];
		struct mount_flags one = { flags.set & flag, flags.clear & flag };
		if (tree_set_flags(tree, one, recursive) == 0 ||
		    (unnamed & flag && (errno == EPERM || errno == EINVAL)))
			continue;
		bool restricts = one.set & ~(uint64_t)(MOUNT_ATTR__ATIME | MOUNT_ATTR_NODIRATIME);
		if (errno == EINVAL && flag == MOUNT_ATTR_NOSYMFOLLOW)
			suggest(err, "nosymfollow needs Linux 5.14");
		if (errno != EPERM || restricts)
			return fail_errno(err, ERROR_SYSTEM, "cannot apply the options");
		*kept |= flag;
	}
	return 0;
}

int mount_flags_apply(int tree, const struct mount_plan *mount, uint64_t *kept, struct error *err)
{
	/*
	 * A recursive word wins over a plain one, but lifts no restriction: rrw with ro leaves the top
	 * read-only.
	 */
	uint64_t decided = mount->tree.set | (mount->tree.clear & MOUNT_ATTR__ATIME);
	struct mount_flags top = { mount->top.set & ~decided, mount->top.clear & ~decided };
	*kept = 0;
	if (apply(tree, mount->tree, 0, true, kept, err) < 0)
		return -1;
	return apply(tree, top, unnamed_flags(mount), false, kept, err);
}

void mount_flags_warn(const struct log *log, const struct mount_plan *mount, uint64_t kept)
{
	for (size_t i = 0; i < COUNT(each_flag); i++)
		if (kept & each_flag[i])
			log_warning_at(
				log, mount->field,
				"the source's %s flag is locked in a user namespace, and stays as it is",
				mount_flag_name(each_flag[i]));
}
