libsys_a_SOURCES += \
	%D%/error_json.c \
	%D%/error_json.h \
	%D%/escape.c \
	%D%/escape.h \
	%D%/json_member.c \
	%D%/json_member.h \
	%D%/mount_table.c \
	%D%/mount_table.h \
	%D%/names.c \
	%D%/names.h \
	%D%/number.c \
	%D%/number.h \
	%D%/path.c \
	%D%/path.h \
	%D%/path_set.c \
	%D%/path_set.h \
	%D%/strings.c \
	%D%/strings.h \
	%D%/timestamp.c \
	%D%/timestamp.h \
	%D%/units.c \
	%D%/units.h
