cleat_SOURCES = \
	%D%/command.c \
	%D%/command.h \
	%D%/commands.c \
	%D%/commands.h \
	%D%/descriptors.c \
	%D%/descriptors.h \
	%D%/foreground.c \
	%D%/foreground.h \
	%D%/keep.c \
	%D%/keep.h \
	%D%/main.c \
	%D%/memory.c \
	%D%/memory.h \
	%D%/visit.c \
	%D%/visit.h

include %D%/commands/sources.mk
include %D%/options/sources.mk
include %D%/output/sources.mk
