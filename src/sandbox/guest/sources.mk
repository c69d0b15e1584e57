libsandbox_a_SOURCES += %D%/guest.h %D%/label.c %D%/label.h

if WITH_GUESTS
libsandbox_a_SOURCES += \
	%D%/config.c \
	%D%/config.h \
	%D%/guest.c \
	%D%/kind.h \
	%D%/spec.c \
	%D%/spec.h
libsandbox_a_SOURCES += %D%/gvisor.c %D%/gvisor.h
libsandbox_a_SOURCES += %D%/microvm.c %D%/microvm_boot.c %D%/microvm_boot.h %D%/microvm_kernel.c \
	%D%/microvm_kernel.h %D%/microvm_settings.h
else
libsandbox_a_SOURCES += %D%/guest_off.c
endif
