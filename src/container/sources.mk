libcontainer_a_SOURCES = \
	%D%/bundle.c \
	%D%/bundle.h \
	%D%/container.h \
	%D%/control.c \
	%D%/create.c \
	%D%/create.h \
	%D%/destroy.c \
	%D%/destroy.h \
	%D%/dying.c \
	%D%/dying.h \
	%D%/exec.c \
	%D%/exec_spec.c \
	%D%/exec_spec.h \
	%D%/host_hooks.c \
	%D%/host_hooks.h \
	%D%/query.c \
	%D%/rescue.c \
	%D%/rescue.h \
	%D%/runtime.c \
	%D%/runtime.h \
	%D%/start.c \
	%D%/start.h \
	%D%/tmp_root.c \
	%D%/tmp_root.h \
	%D%/update.c

include %D%/child/sources.mk
include %D%/launch/sources.mk
include %D%/state/sources.mk
