cleat_SOURCES += \
	%D%/keep.c \
	%D%/keep.h \
	%D%/visit.c \
	%D%/visit.h \
	%D%/visit_policy.c \
	%D%/visit_policy.h \
	%D%/visit_report.c \
	%D%/visit_report.h
