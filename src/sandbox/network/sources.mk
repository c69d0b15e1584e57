libsandbox_a_SOURCES += \
	%D%/address.c \
	%D%/address.h \
	%D%/host_name.c \
	%D%/host_name.h \
	%D%/layout.c \
	%D%/layout.h \
	%D%/links.c \
	%D%/links.h \
	%D%/network.c \
	%D%/network.h \
	%D%/plan.c \
	%D%/plan.h \
	%D%/refusals.c \
	%D%/refusals.h \
	%D%/rules.c \
	%D%/rules.h
