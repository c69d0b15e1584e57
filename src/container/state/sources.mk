libcontainer_a_SOURCES += \
	%D%/gate.c \
	%D%/gate.h \
	%D%/hold.c \
	%D%/hold.h \
	%D%/keeper_lock.c \
	%D%/keeper_lock.h \
	%D%/record.c \
	%D%/record.h \
	%D%/request_log.c \
	%D%/request_log.h \
	%D%/status.c \
	%D%/status.h \
	%D%/store.c \
	%D%/store.h
