libprotocol_a_SOURCES = \
	%D%/protocol.h \
	%D%/wire.c \
	%D%/wire.h
