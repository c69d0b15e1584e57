libdiagnose_a_SOURCES =

include %D%/check/sources.mk
include %D%/explain/sources.mk
