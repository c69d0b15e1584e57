libconfig_a_SOURCES += \
	%D%/landlock.c \
	%D%/landlock.h \
	%D%/lsm.c \
	%D%/lsm.h \
	%D%/module.h \
	%D%/plan.c \
	%D%/plan.h

if WITH_APPARMOR
libconfig_a_SOURCES += %D%/apparmor.c
else
libconfig_a_SOURCES += %D%/apparmor_off.c
endif

if WITH_SELINUX
libconfig_a_SOURCES += %D%/selinux.c
else
libconfig_a_SOURCES += %D%/selinux_off.c
endif
