libdiagnose_a_SOURCES += \
	%D%/explain.c \
	%D%/explain.h \
	%D%/json.c \
	%D%/weaknesses.c \
	%D%/weaknesses.h
