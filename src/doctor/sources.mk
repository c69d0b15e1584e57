# The doctor is linked with no archive of ours, so this also lists the files that it uses from lower layers.
cleat_doctor_SOURCES = \
	%D%/main.c
