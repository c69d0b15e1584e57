libsandbox_a_SOURCES = \
	%D%/account.c \
	%D%/account.h \
	%D%/keeper.c \
	%D%/keeper.h \
	%D%/locate.c \
	%D%/locate.h \
	%D%/options.c \
	%D%/options.h \
	%D%/passed_fds.c \
	%D%/passed_fds.h \
	%D%/plan.c \
	%D%/plan.h \
	%D%/plan_command.c \
	%D%/plan_command.h \
	%D%/policy.c \
	%D%/policy.h \
	%D%/rehearsal.c \
	%D%/rehearsal.h \
	%D%/report.c \
	%D%/report.h \
	%D%/view.c \
	%D%/view.h \
	%D%/view_plan.c \
	%D%/view_plan.h

include %D%/backend/sources.mk
include %D%/egress/sources.mk
include %D%/inside/sources.mk
include %D%/kept/sources.mk
include %D%/network/sources.mk
include %D%/policy/sources.mk
include %D%/serve/sources.mk
include %D%/view/sources.mk
