cleat_SOURCES += \
	%D%/check.c \
	%D%/checkpoint.c \
	%D%/checkpoint.h \
	%D%/complete.c \
	%D%/create.c \
	%D%/delete.c \
	%D%/events.c \
	%D%/exec.c \
	%D%/explain.c \
	%D%/features.c \
	%D%/help.c \
	%D%/keeper.c \
	%D%/kill.c \
	%D%/list.c \
	%D%/pause.c \
	%D%/ps.c \
	%D%/restore.c \
	%D%/resume.c \
	%D%/run.c \
	%D%/sandbox.c \
	%D%/spec.c \
	%D%/start.c \
	%D%/state.c \
	%D%/update.c
