libprotocol_a_SOURCES = \
	%D%/desk.h \
	%D%/protocol.h \
	%D%/wire.c \
	%D%/wire.h
