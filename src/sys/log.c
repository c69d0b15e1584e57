#include "sys/log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

void log_line(const struct log *log, enum log_level level, const char *field, const char *format, ...)
{
	if (!log)
		return;
	int saved = errno;
	char text[2048];
	va_list args;
	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	log->write(log->context, &(struct log_entry){ level, field, text });
	errno = saved;
}
