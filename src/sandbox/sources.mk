libsandbox_a_SOURCES = \
	%D%/policy.c \
	%D%/policy.h \
	%D%/report.c \
	%D%/report.h \
	%D%/view_plan.c \
	%D%/view_plan.h

include %D%/backend/sources.mk
