libsandbox_a_SOURCES += \
	%D%/builder.c \
	%D%/builder.h \
	%D%/confine.c \
	%D%/confine.h \
	%D%/dial.c \
	%D%/dial.h \
	%D%/dns.c \
	%D%/dns.h \
	%D%/filter.h \
	%D%/flow.c \
	%D%/flow.h \
	%D%/gateway.c \
	%D%/gateway.h \
	%D%/http.c \
	%D%/http.h \
	%D%/http_line.c \
	%D%/http_line.h \
	%D%/inspector.c \
	%D%/inspector.h \
	%D%/lane.c \
	%D%/lane.h \
	%D%/own_address.c \
	%D%/own_address.h \
	%D%/poller.c \
	%D%/poller.h \
	%D%/relay.c \
	%D%/relay.h \
	%D%/resolver.h \
	%D%/shown.c \
	%D%/shown.h \
	%D%/stand_ins.c \
	%D%/stand_ins.h \
	%D%/stream.c \
	%D%/stream.h \
	%D%/tls.c \
	%D%/tls.h \
	%D%/tunnel.c \
	%D%/tunnel.h

if SANITIZERS
libsandbox_a_SOURCES += %D%/filter_off.c
else
libsandbox_a_SOURCES += %D%/filter.c
endif

if WITH_CARES
libsandbox_a_SOURCES += %D%/resolver.c
else
libsandbox_a_SOURCES += %D%/resolver_off.c
endif
