libcheckpoint_a_SOURCES += \
	%D%/criu.h \
	%D%/protobuf.c \
	%D%/protobuf.h \
	%D%/rpc.c \
	%D%/rpc.h

if WITH_CRIU
libcheckpoint_a_SOURCES += %D%/criu.c
else
libcheckpoint_a_SOURCES += %D%/criu_off.c
endif
