libcgroup_a_SOURCES = \
	%D%/branch.c \
	%D%/branch.h \
	%D%/cgroup.h \
	%D%/claim.c \
	%D%/create.c \
	%D%/entry.c \
	%D%/entry.h \
	%D%/freezer.c \
	%D%/freezer.h \
	%D%/host.c \
	%D%/kill.c \
	%D%/plan.c \
	%D%/plan.h \
	%D%/recall.c \
	%D%/record.c \
	%D%/remove.c \
	%D%/update.c

include %D%/devices/sources.mk
include %D%/fs/sources.mk
include %D%/settings/sources.mk
include %D%/stats/sources.mk
include %D%/systemd/sources.mk
