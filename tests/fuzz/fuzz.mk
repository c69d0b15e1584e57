# Builds each target in tests/fuzz with libFuzzer, ASan and UBSan. Run from the top, with out=FOLDER.
left_out = src/cli/% src/lib/% src/guest/agent/% src/guest/gvisor/% src/guest/microvm/% %_off.c
sources = $(filter-out $(left_out),$(wildcard libocispec/*.c src/*/*.c src/*/*/*.c))
targets = $(patsubst tests/fuzz/%.c,$(out)/%,$(wildcard tests/fuzz/*.c))
flags = -std=c11 -O1 -g1 -D_GNU_SOURCE -DPACKAGE_VERSION='"0"' -DPKGLIBEXECDIR='"/"' -I. -I$(out) -iquote src \
	-fsanitize=address,undefined -fno-sanitize-recover=all

all: $(targets)

$(targets): $(out)/%: $(out)/tests/fuzz/%.o $(out)/all.a
	clang $(flags) -fsanitize=fuzzer $^ -o $@ -lyajl -lseccomp -lcap

$(out)/all.a: $(sources:%.c=$(out)/%.o)
	rm -f $@ && ar rcsT $@ $^

$(out)/commit.h:
	mkdir -p $(@D) && echo '#define CLEAT_COMMIT "fuzz"' >$@

$(out)/preset_texts.h: src/embed-presets $(wildcard contrib/presets/*.json)
	mkdir -p $(@D) && src/embed-presets contrib/presets >$@

$(out)/%.o: %.c $(out)/commit.h $(out)/preset_texts.h
	mkdir -p $(@D) && clang $(flags) -fsanitize=fuzzer-no-link -MMD -MP -c $< -o $@

-include $(wildcard $(out)/*/*.d $(out)/*/*/*.d $(out)/*/*/*/*.d)
