cleat_SOURCES += \
	%D%/completion.c \
	%D%/completion.h \
	%D%/help.c \
	%D%/help.h \
	%D%/logger.c \
	%D%/logger.h \
	%D%/output.c \
	%D%/output.h \
	%D%/ps_table.c \
	%D%/ps_table.h
