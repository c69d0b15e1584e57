libconfig_a_SOURCES = \
	%D%/default_spec.c \
	%D%/default_spec.h \
	%D%/extensions.c \
	%D%/extensions.h \
	%D%/hooks.c \
	%D%/hooks.h \
	%D%/leniency.c \
	%D%/leniency.h \
	%D%/plan.c \
	%D%/plan.h \
	%D%/rdt.c \
	%D%/rdt.h \
	%D%/resolve.c \
	%D%/resolve.h \
	%D%/supervision.c \
	%D%/supervision.h

include %D%/lsm/sources.mk
include %D%/mount/sources.mk
include %D%/namespace/sources.mk
include %D%/process/sources.mk
include %D%/rootfs/sources.mk
include %D%/seccomp/sources.mk
