cleat_SOURCES = \
	%D%/command.c \
	%D%/command.h \
	%D%/commands.c \
	%D%/commands.h \
	%D%/descriptors.c \
	%D%/descriptors.h \
	%D%/foreground.c \
	%D%/foreground.h \
	%D%/main.c \
	%D%/memory.c \
	%D%/memory.h

include %D%/commands/sources.mk
include %D%/kept/sources.mk
include %D%/options/sources.mk
include %D%/output/sources.mk
