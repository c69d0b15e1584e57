libsupervise_a_SOURCES = \
	%D%/alarm.c \
	%D%/alarm.h \
	%D%/container_job.c \
	%D%/container_job.h \
	%D%/conveyor.c \
	%D%/conveyor.h \
	%D%/denials.c \
	%D%/denials.h \
	%D%/ending.c \
	%D%/ending.h \
	%D%/job.c \
	%D%/job.h \
	%D%/limits.c \
	%D%/limits.h \
	%D%/loan.c \
	%D%/loan.h \
	%D%/loop.c \
	%D%/loop.h \
	%D%/memory.c \
	%D%/memory.h \
	%D%/parent.c \
	%D%/parent.h \
	%D%/relay.c \
	%D%/relay.h \
	%D%/supervisor.c \
	%D%/supervisor.h
