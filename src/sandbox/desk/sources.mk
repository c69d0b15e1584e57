libsandbox_a_SOURCES += \
	%D%/asker.c \
	%D%/asker.h \
	%D%/clients.c \
	%D%/clients.h \
	%D%/desk.c \
	%D%/desk.h \
	%D%/expectation.c \
	%D%/expectation.h \
	%D%/line.c \
	%D%/line.h \
	%D%/plan.c \
	%D%/plan.h \
	%D%/requests.c \
	%D%/requests.h \
	%D%/room.c \
	%D%/room.h \
	%D%/status.c \
	%D%/status.h
