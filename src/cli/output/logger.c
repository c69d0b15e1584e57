#include "cli/output/logger.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/output/text.h"
#include "sys/fd.h"
#include "sys/interrupt.h"
#include "sys/text/error_json.h"
#include "sys/text/json_member.h"
#include "sys/text/timestamp.h"

struct held_warning {
	struct held_warning *next;
	const char *text;
};

static const char *const level_names[] = {
	[LOGGER_ERROR] = "error",
	[LOGGER_WARNING] = "warning",
	[LOGGER_DEBUG] = "debug",
};

struct entry {
	enum logger_level level;
	const char *text;          /* escaped */
	const struct error *error; /* null for the lesser levels */
};

static const char *json_line(const struct logger *logger, const struct entry *entry)
{
	struct oci_writer out = { .arena = logger->arena, .style = OCI_COMPACT };
	oci_write_begin_object(&out);
	member_text(&out, "level", level_names[entry->level]);
	member_text(&out, "msg", entry->text);
	member_text(&out, "time", timestamp_now(logger->arena));
	if (entry->error) {
		/* Engines show these to people, so they are escaped as the message is. */
		struct error shown = *entry->error;
		snprintf(shown.remedy, sizeof(shown.remedy), "%s",
			 text_escape(logger->arena, entry->error->remedy));
		snprintf(shown.path, sizeof(shown.path), "%s",
			 text_escape(logger->arena, entry->error->path));
		error_json_members(&out, &shown, logger->operation);
	}
	oci_write_end_object(&out);
	return oci_writer_text(&out).bytes;
}

static const char *text_line(const struct logger *logger, const struct entry *entry)
{
	struct oci_writer quoted = { .arena = logger->arena };
	oci_write_string(&quoted, entry->text);
	return oci_format(logger->arena, "time=\"%s\" level=%s msg=%s", timestamp_now(logger->arena),
			  level_names[entry->level], oci_writer_text(&quoted).bytes);
}

static const char *plain_line(const struct logger *logger, const struct entry *entry)
{
	if (entry->level == LOGGER_ERROR)
		return oci_format(logger->arena, "cleat: %s", entry->text);
	return oci_format(logger->arena, "cleat: %s: %s", level_names[entry->level], entry->text);
}

/* One write, as several calls may share a log. If it fails there is nowhere left to say so. */
static void write_line(const struct logger *logger, int fd, const char *line)
{
	const char *ended = oci_format(logger->arena, "%s\n", line);
	/* It may be a full pipe that nobody reads. */
	if (interrupt_wait(fd, POLLOUT) == 0 || errno != EINTR)
		fd_write_all(fd, ended, strlen(ended));
}

/* To the log file, or to stderr in its place. */
static void write_entry(const struct logger *logger, const struct entry *entry)
{
	int fd = logger->fd >= 0 ? logger->fd : STDERR_FILENO;
	if (logger->format == LOGGER_JSON)
		write_line(logger, fd, json_line(logger, entry));
	else
		write_line(logger, fd,
			   logger->fd >= 0 ? text_line(logger, entry) : plain_line(logger, entry));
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
	struct entry entry = { .level = line->level == LOG_LEVEL_DEBUG ? LOGGER_DEBUG : LOGGER_WARNING };
	if (entry.level > logger->level)
		return;
	const char *text =
		line->field ? oci_format(logger->arena, "%s: %s", line->field, line->text) : line->text;
	entry.text = text_escape(logger->arena, text);
	if (logger->level == LOGGER_DEBUG) {
		write_entry(logger, &entry);
		return;
	}
	struct held_warning *warning = oci_new(logger->arena, struct held_warning, 1);
	warning->text = entry.text;
	*(logger->last ? &logger->last->next : &logger->first) = warning;
	logger->last = warning;
}

struct log logger_log(struct logger *logger)
{
	return (struct log){ .write = take_line, .context = logger };
}

void logger_flush_warnings(struct logger *logger)
{
	if (logger->fd >= 0 || !logger->quiet_stderr)
		for (const struct held_warning *warning = logger->first; warning; warning = warning->next)
			write_entry(logger, &(struct entry){ LOGGER_WARNING, warning->text });
	logger->first = logger->last = NULL;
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
	struct entry entry = { LOGGER_ERROR, text_escape(logger->arena, text), err };
	write_entry(logger, &entry);
	if (logger->fd >= 0 && !is_stderr(logger->fd))
		write_line(logger, STDERR_FILENO, plain_line(logger, &entry));
}
