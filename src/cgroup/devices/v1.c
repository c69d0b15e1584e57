#include "cgroup/devices/v1.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "cgroup/freezer.h"
#include "cgroup/fs/dir.h"
#include "sys/fd.h"
#include "sys/file.h"
#include "sys/text/names.h"
#include "sys/text/number.h"
#include "sys/text/strings.h"

static const char *exception_text(struct oci_arena *arena, const struct cgroup_exception *exception)
{
	const char *major = exception->major == DEVICE_ANY ? "*" : oci_format(arena, "%u", exception->major);
	const char *minor = exception->minor == DEVICE_ANY ? "*" : oci_format(arena, "%u", exception->minor);
	return oci_format(arena, "%c %s:%s %s", exception->type, major, minor,
			  cgroup_devices_letters(exception->access));
}

/*
 * Adds the exception that row needs for one type of device, unless a wider exception covers it. Returns false
 * if row instead needs an exception to a wider exception, and then describes that in *hole.
 */
static bool add_exception(struct oci_arena *arena, struct cgroup_device_list *list,
			  const struct cgroup_devices *table, const struct cgroup_device *row, char type,
			  struct cgroup_exception *hole)
{
	unsigned shift = type == 'b' ? DEVICE_BLOCK_SHIFT : DEVICE_CHAR_SHIFT;
	unsigned flip = list->allow_by_default ? DEVICE_ACCESS : 0;
	struct cgroup_exception exception = { type, row->major, row->minor,
					      (row->allowed >> shift & DEVICE_ACCESS) ^ flip };

	/*
	 * The kernel looks for one exception that allows the whole of an access, such as "rw", and does not
	 * add two together. A wider exception therefore covers this one only if it has the same access.
	 */
	bool covered = !exception.access;
	const struct cgroup_device wider[] = { { row->major, DEVICE_ANY }, { DEVICE_ANY, row->minor } };
	for (size_t i = 0; i < COUNT(wider); i++) {
		if (wider[i].major == row->major && wider[i].minor == row->minor)
			continue;
		/*
		 * A rule that denies one minor number under every major also hits the terminal with
		 * that number. v1 cannot exempt it, and the container can do without one terminal.
		 */
		if (list->allow_by_default && type == 'c' && row->major == DEVICE_PTS_MAJOR &&
		    wider[i].major == DEVICE_ANY && wider[i].minor != DEVICE_ANY)
			continue;
		unsigned allowed = cgroup_devices_verdict(table, wider[i].major, wider[i].minor);
		unsigned access = (allowed >> shift & DEVICE_ACCESS) ^ flip;
		if (access & ~exception.access) {
			*hole = (struct cgroup_exception){ type, row->major, row->minor,
							   access & ~exception.access };
			return false;
		}
		covered |= access == exception.access;
	}
	if (!covered)
		list_add(arena, &list->exceptions, exception);
	return true;
}

static bool list_fill(struct oci_arena *arena, struct cgroup_device_list *list,
		      const struct cgroup_devices *table, bool allow_by_default,
		      struct cgroup_exception *hole)
{
	*list = (struct cgroup_device_list){ .allow_by_default = allow_by_default };
	for_each(row, *table) {
		if (!add_exception(arena, list, table, row, 'c', hole))
			return false;
		if (!add_exception(arena, list, table, row, 'b', hole))
			return false;
	}
	return true;
}

int cgroup_devices_v1_list(struct oci_arena *arena, const struct cgroup_devices *table,
			   struct cgroup_device_list *list, struct error *err)
{
	bool mostly_open = cgroup_devices_verdict(table, DEVICE_ANY, DEVICE_ANY) == DEVICE_EVERYTHING;
	struct cgroup_exception hole;
	struct cgroup_exception other_hole;
	if (list_fill(arena, list, table, mostly_open, &hole))
		return 0;
	if (list_fill(arena, list, table, !mostly_open, &other_hole))
		return 0;
	suggest(err, "deny everything and list the devices to allow, or use a host with cgroup v2");
	return fail_at(err, ERROR_UNSUPPORTED, DEVICES_FIELD,
		       "cgroup v1 cannot %s \"%s\" inside a wider rule that %s it",
		       mostly_open ? "allow" : "deny", exception_text(arena, &hole),
		       mostly_open ? "denies" : "allows");
}

static bool scan_number(const char **cursor, char end, uint32_t *number)
{
	uint64_t value = DEVICE_ANY;
	if (**cursor == '*')
		++*cursor;
	else if (!number_scan(cursor, UINT32_MAX, &value))
		return false;
	*number = (uint32_t)value;
	return *(*cursor)++ == end;
}

struct cgroup_device_list cgroup_devices_v1_parse(struct oci_arena *arena, const char *text)
{
	struct oci_strings lines = strings_split(arena, text, "\n");
	struct cgroup_device_list list = { .allow_by_default = *text == 'a' };
	for_each(line, lines) {
		struct cgroup_exception exception = { .type = **line };
		if (!strchr("bc", exception.type) || (*line)[1] != ' ')
			continue;
		const char *cursor = *line + 2;
		if (!scan_number(&cursor, ':', &exception.major) ||
		    !scan_number(&cursor, ' ', &exception.minor))
			continue;
		for (unsigned access = 1; access <= DEVICE_ACCESS; access++)
			if (strcmp(cursor, cgroup_devices_letters(access)) == 0)
				exception.access = access;
		list_add(arena, &list.exceptions, exception);
	}
	return list;
}

static int fail_write(const char *folder, const char *file, const char *line, struct error *err)
{
	if (errno == EPERM)
		suggest(err, "allow only what the parent cgroup's devices.list has, and hold CAP_SYS_ADMIN");
	else if (errno == EINVAL)
		suggest(err, "remove the cgroups below it: with any, cgroup v1 cannot change the default");
	return fail_errno_at(err, ERROR_NO_CGROUP, DEVICES_FIELD, "cannot write \"%s\" to %s/%s", line,
			     folder, file);
}

static int write_exceptions(struct oci_arena *arena, const char *folder, const char *file,
			    const struct cgroup_device_list *list, struct error *err)
{
	scoped_fd fd = -1;
	for_each(exception, list->exceptions) {
		if (!exception->access)
			continue;
		if (fd < 0)
			fd = cgroup_file_open(folder, file, O_WRONLY);
		const char *line = exception_text(arena, exception);
		if (fd < 0 || file_set_fd(fd, line) < 0)
			return fail_write(folder, file, line, err);
	}
	return 0;
}

static int write_list(struct oci_arena *arena, const char *folder, const struct cgroup_device_list *list,
		      struct error *err)
{
	const char *reset = list->allow_by_default ? "devices.allow" : "devices.deny";
	if (cgroup_file_set(folder, reset, "a") < 0)
		return fail_write(folder, reset, "a", err);
	return write_exceptions(arena, folder, list->allow_by_default ? "devices.deny" : "devices.allow",
				list, err);
}

int cgroup_devices_v1_set(struct oci_arena *arena, const char *folder, const struct cgroup_devices *table,
			  struct error *err)
{
	struct cgroup_device_list list;
	if (cgroup_devices_v1_list(arena, table, &list, err) < 0)
		return -1;
	return write_list(arena, folder, &list, err);
}

int cgroup_devices_v1_change(struct oci_arena *arena, const struct cgroup_record *record,
			     const struct cgroup_devices *table, struct error *err)
{
	const char *folder = cgroup_dir_v1(&record->dirs, "devices")->path;
	struct cgroup_device_list wanted;
	if (cgroup_devices_v1_list(arena, table, &wanted, err) < 0)
		return -1;
	const char *text = cgroup_file_text(arena, folder, "devices.list");
	if (!text)
		return fail_errno_at(err, ERROR_SYSTEM, DEVICES_FIELD, "cannot read %s/devices.list", folder);
	struct cgroup_device_list surplus = cgroup_devices_v1_parse(arena, text);

	/*
	 * The list has to be reset and written anew if its default changes, or if it allows by default, as
	 * its exceptions then cannot be read. The container is frozen meanwhile, so that no process meets a
	 * half-written list.
	 */
	if (wanted.allow_by_default || surplus.allow_by_default) {
		struct cgroup_hold hold = cgroup_freezer_hold(record);
		int result = write_list(arena, folder, &wanted, err);
		cgroup_freezer_release(record, &hold);
		return result;
	}

	/* Otherwise the new exceptions are added first, and then what only the old list had is taken away. */
	for_each(old, surplus.exceptions)
		for_each(kept, wanted.exceptions)
			if (old->type == kept->type && old->major == kept->major && old->minor == kept->minor)
				old->access &= ~kept->access;
	if (write_exceptions(arena, folder, "devices.allow", &wanted, err) < 0)
		return -1;
	return write_exceptions(arena, folder, "devices.deny", &surplus, err);
}
