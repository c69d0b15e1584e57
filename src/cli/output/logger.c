#include "cli/output/logger.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/output/text.h"
#include "sys/fd.h"
#include "sys/interrupt.h"
#include "sys/text/json_member.h"
#include "sys/text/timestamp.h"

struct held_warning {
	struct held_warning *next;
	const char *text;
};

static const char *const level_names[] = {
	[REPORT_ERROR] = "error",
	[REPORT_WARNING] = "warning",
	[REPORT_DEBUG] = "debug",
};

struct entry {
	enum report_level level;
	const char *text;          /* escaped */
	const struct error *error; /* null for the lesser levels */
};

static const char *json_line(const struct report *report, const struct entry *entry)
{
	struct oci_writer out = { .arena = report->arena, .style = OCI_COMPACT };
	oci_write_begin_object(&out);
	member_text(&out, "level", level_names[entry->level]);
	member_text(&out, "msg", entry->text);
	member_text(&out, "time", timestamp_now(report->arena));
	const struct error *err = entry->error;
	if (err) {
		member_text(&out, "kind", error_kind_name(err->kind));
		member_text(&out, "operation", report->operation);
		member_number(&out, "errno", err->number, (uint64_t)err->number);
		member_text(&out, "remedy", text_escape(report->arena, err->remedy));
		member_text(&out, "path", text_escape(report->arena, err->path));
	}
	oci_write_end_object(&out);
	return oci_writer_text(&out).bytes;
}

static const char *text_line(const struct report *report, const struct entry *entry)
{
	struct oci_writer quoted = { .arena = report->arena };
	oci_write_string(&quoted, entry->text);
	return oci_format(report->arena, "time=\"%s\" level=%s msg=%s", timestamp_now(report->arena),
			  level_names[entry->level], oci_writer_text(&quoted).bytes);
}

static const char *plain_line(const struct report *report, const struct entry *entry)
{
	if (entry->level == REPORT_ERROR)
		return oci_format(report->arena, "cleat: %s", entry->text);
	return oci_format(report->arena, "cleat: %s: %s", level_names[entry->level], entry->text);
}

/* One write, as several calls may share a log. If it fails there is nowhere left to say so. */
static void write_line(const struct report *report, int fd, const char *line)
{
	const char *ended = oci_format(report->arena, "%s\n", line);
	/* It may be a full pipe that nobody reads. */
	if (interrupt_wait(fd, POLLOUT) == 0 || errno != EINTR)
		fd_write_all(fd, ended, strlen(ended));
}

/* To the log file, or to stderr in its place. */
static void write_entry(const struct report *report, const struct entry *entry)
{
	int fd = report->fd >= 0 ? report->fd : STDERR_FILENO;
	if (report->format == REPORT_JSON)
		write_line(report, fd, json_line(report, entry));
	else
		write_line(report, fd,
			   report->fd >= 0 ? text_line(report, entry) : plain_line(report, entry));
}

int report_open(struct report *report, struct error *err)
{
	if (!report->path || report->fd >= 0)
		return 0;
	report->fd = open(report->path, O_WRONLY | O_CREAT | O_APPEND | O_NOCTTY | O_CLOEXEC, 0644);
	if (report->fd < 0)
		return fail_errno_as(err, ERROR_CONFIG, "cannot open the log %s", report->path);
	return 0;
}

static void take_line(void *context, enum log_level level, const char *text)
{
	struct report *report = context;
	struct entry entry = { .level = level == LOG_LEVEL_DEBUG ? REPORT_DEBUG : REPORT_WARNING };
	if (entry.level > report->level)
		return;
	entry.text = text_escape(report->arena, text);
	if (report->level == REPORT_DEBUG) {
		write_entry(report, &entry);
		return;
	}
	struct held_warning *warning = oci_new(report->arena, struct held_warning, 1);
	warning->text = entry.text;
	*(report->last ? &report->last->next : &report->first) = warning;
	report->last = warning;
}

struct log report_log(struct report *report)
{
	return (struct log){ .write = take_line, .context = report };
}

void report_warnings(struct report *report)
{
	if (report->fd >= 0 || !report->quiet_stderr)
		for (const struct held_warning *warning = report->first; warning; warning = warning->next)
			write_entry(report, &(struct entry){ REPORT_WARNING, warning->text });
	report->first = report->last = NULL;
}

static bool is_stderr(int fd)
{
	struct stat ours;
	struct stat standard;
	return fstat(fd, &ours) == 0 && fstat(STDERR_FILENO, &standard) == 0 &&
	       ours.st_dev == standard.st_dev && ours.st_ino == standard.st_ino;
}

void report_error(struct report *report, const struct error *err)
{
	struct error ignored = { 0 };
	report_open(report, &ignored);

	const char *text =
		oci_format(report->arena, "%s%s%s", err->message, *err->remedy ? "; " : "", err->remedy);
	struct entry entry = { REPORT_ERROR, text_escape(report->arena, text), err };
	write_entry(report, &entry);
	if (report->fd >= 0 && !is_stderr(report->fd))
		write_line(report, STDERR_FILENO, plain_line(report, &entry));
}
