# Builds each tests/helpers/NAME.c as the static program $(out)/NAME, which runs in any root.
flags = -std=c11 -D_GNU_SOURCE -O1 -Wall -Wextra -Werror -static -s -pthread

all: $(patsubst tests/helpers/%.c,$(out)/%,$(wildcard tests/helpers/*.c))

$(out)/%: tests/helpers/%.c $(wildcard tests/helpers/*.h)
	mkdir -p $(out)
	$(CC) $(flags) $< -o $@
