libcgroup_a_SOURCES += \
	%D%/bus.h \
	%D%/properties.c \
	%D%/properties.h \
	%D%/scope.c \
	%D%/scope.h \
	%D%/systemd.h \
	%D%/variant.c

if WITH_SYSTEMD
libcgroup_a_SOURCES += %D%/systemd.c %D%/bus.c
else
libcgroup_a_SOURCES += %D%/systemd_off.c
endif
