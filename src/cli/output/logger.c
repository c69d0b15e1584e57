#include "cli/output/logger.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "libocispec/list.h"
#include "sys/fd.h"
#include "sys/interrupt.h"
#include "sys/text/error_json.h"
#include "sys/text/escape.h"
#include "sys/text/json_member.h"
#include "sys/text/timestamp.h"

static const char *const level_names[] = {
	[LOGGER_ERROR] = "error",
	[LOGGER_WARNING] = "warning",
	[LOGGER_DEBUG] = "debug",
};

static void write_error_members(struct oci_writer *out, const struct logger *logger, const struct error *err)
{
	/* Engines show the remedy and the path to people, so they are escaped as the message is. */
	struct error shown = *err;
	snprintf(shown.remedy, sizeof(shown.remedy), "%s", text_escape(logger->arena, err->remedy));
	snprintf(shown.path, sizeof(shown.path), "%s", text_escape(logger->arena, err->path));
	error_json_members(out, &shown, logger->operation);
}

static const char *json_line(const struct logger *logger, const struct logger_entry *entry)
{
	struct oci_writer out = { .arena = logger->arena, .style = OCI_COMPACT };
	oci_write_begin_object(&out);
	member_text(&out, "level", level_names[entry->level]);
	member_text(&out, "msg", entry->text);
	member_text(&out, "time", timestamp_now(logger->arena));
	if (entry->error) {
		write_error_members(&out, logger, entry->error);
	} else if (entry->level == LOGGER_WARNING) {
		member_text(&out, "path", entry->path);
		member_text(&out, "code", entry->path ? error_code_name(ERROR_WARNING) : NULL);
	}
	oci_write_end_object(&out);
	return oci_writer_text(&out).bytes;
}

static const char *text_line(const struct logger *logger, const struct logger_entry *entry)
{
	struct oci_writer quoted = { .arena = logger->arena };
	oci_write_string(&quoted, entry->text);
	return oci_format(logger->arena, "time=\"%s\" level=%s msg=%s", timestamp_now(logger->arena),
			  level_names[entry->level], oci_writer_text(&quoted).bytes);
}

static const char *plain_line(const struct logger *logger, const struct logger_entry *entry)
{
	if (entry->level == LOGGER_ERROR)
		return oci_format(logger->arena, "cleat: %s", entry->text);
	return oci_format(logger->arena, "cleat: %s: %s", level_names[entry->level], entry->text);
}

/* The line goes out in one write, because commands may share a log. A failure cannot be reported. */
static void write_line(const struct logger *logger, int fd, const char *line)
{
	const char *ended = oci_format(logger->arena, "%s\n", line);
	/* fd may be a full pipe that nobody reads, so a signal must be able to end the wait. */
	if (interrupt_wait(fd, POLLOUT) == 0 || errno != EINTR)
		fd_write_all(fd, ended, strlen(ended));
}

/* Writes to the log file, or to stderr if there is none. */
static void write_entry(const struct logger *logger, const struct logger_entry *entry)
{
	int fd = logger->fd >= 0 ? logger->fd : STDERR_FILENO;
	if (logger->format == LOGGER_JSON)
		write_line(logger, fd, json_line(logger, entry));
	else if (logger->fd >= 0)
		write_line(logger, fd, text_line(logger, entry));
	else
		write_line(logger, fd, plain_line(logger, entry));
}

int logger_open(struct logger *logger, struct error *err)
{
	if (!logger->path || logger->fd >= 0)
		return 0;
	logger->fd = open(logger->path, O_WRONLY | O_CREAT | O_APPEND | O_NOCTTY | O_CLOEXEC, 0644);
	if (logger->fd < 0)
		return fail_errno(err, ERROR_PATH_UNUSABLE, "cannot open the log %s", logger->path);
	return 0;
}

static void take_line(void *context, const struct log_entry *line)
{
	struct logger *logger = context;
	struct logger_entry entry = { .level = line->level == LOG_LEVEL_DEBUG ? LOGGER_DEBUG
									      : LOGGER_WARNING };
	if (entry.level > logger->level)
		return;
	const char *text =
		line->field ? oci_format(logger->arena, "%s: %s", line->field, line->text) : line->text;
	entry.text = text_escape(logger->arena, text);
	/* As in an error, a flag such as --pid-file is not a path. */
	if (line->field && *line->field != '-')
		entry.path = text_escape(logger->arena, line->field);
	if (logger->level == LOGGER_DEBUG)
		write_entry(logger, &entry);
	else
		list_add(logger->arena, &logger->held_warnings, entry);
}

struct log logger_log(struct logger *logger)
{
	return (struct log){ .write = take_line, .context = logger };
}

void logger_flush_warnings(struct logger *logger)
{
	if (logger->fd >= 0 || !logger->quiet_stderr)
		for_each(warning, logger->held_warnings)
			write_entry(logger, warning);
	logger->held_warnings.count = 0;
}

static bool is_stderr(int fd)
{
	struct stat ours;
	struct stat standard;
	return fstat(fd, &ours) == 0 && fstat(STDERR_FILENO, &standard) == 0 &&
	       ours.st_dev == standard.st_dev && ours.st_ino == standard.st_ino;
}

void logger_error(struct logger *logger, const struct error *err)
{
	struct error ignored = { 0 };
	logger_open(logger, &ignored);

	const char *text =
		oci_format(logger->arena, "%s%s%s", err->message, *err->remedy ? "; " : "", err->remedy);
	struct logger_entry entry = { LOGGER_ERROR, text_escape(logger->arena, text), err };
	write_entry(logger, &entry);
	if (logger->fd >= 0 && !is_stderr(logger->fd))
		write_line(logger, STDERR_FILENO, plain_line(logger, &entry));
}
