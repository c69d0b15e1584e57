libcleat_a_SOURCES += \
	src/checkpoint/criu.h \
	src/checkpoint/manifest.c \
	src/checkpoint/manifest.h \
	src/checkpoint/mounts.c \
	src/checkpoint/mounts.h \
	src/checkpoint/protobuf.c \
	src/checkpoint/protobuf.h \
	src/checkpoint/rpc.c \
	src/checkpoint/rpc.h \
	src/checkpoint/streams.c \
	src/checkpoint/streams.h

if WITH_CRIU
libcleat_a_SOURCES += src/checkpoint/criu.c
else
libcleat_a_SOURCES += src/checkpoint/criu_off.c
endif
