libsandbox_a_SOURCES += \
	%D%/forms.c \
	%D%/forms.h \
	%D%/git_config.c \
	%D%/git_config.h \
	%D%/git_files.c \
	%D%/git_files.h \
	%D%/git_guard.c \
	%D%/git_guard.h \
	%D%/git_layout.c \
	%D%/git_layout.h \
	%D%/paths.c \
	%D%/paths.h \
	%D%/presets.c \
	%D%/presets.h \
	%D%/project.c \
	%D%/project.h
