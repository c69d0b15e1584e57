#!/usr/bin/env bats
# What `make install` gives to a program that uses the library.
# shellcheck disable=SC2154 # variables of the harness

load helpers

declared_functions() {
	gcc -E -P "$PREFIX/include/cleat.h" | grep -oP '\bcleat_\w+(?=\()' | sort
}

@test "the shared library has its soname and links, and needs only libc" {
	require no-sanitizer
	assert_equal "$(readlink "$PREFIX/lib/libcleat.so")" libcleat.so.1
	assert_match "$(readlink "$PREFIX/lib/libcleat.so.1")" '^libcleat\.so\.1\.[0-9]+\.[0-9]+$'
	capture objdump -p "$PREFIX/lib/libcleat.so"
	assert_equal "$(awk '$1 == "SONAME" { print $2 }' <<<"$output")" libcleat.so.1
	assert_equal "$(awk '$1 == "NEEDED" && $2 !~ /^ld-/ { print $2 }' <<<"$output")" libc.so.6
}

@test "both libraries export the header's functions, and nothing else" {
	assert_equal "$(nm -D --defined-only "$PREFIX/lib/libcleat.so" | awk '$2 != "A" { print $3 }' | sort)" \
		"$(declared_functions | sed 's/$/@@CLEAT_1/' | sort)"
	assert_equal "$(nm -g --defined-only "$PREFIX/lib/libcleat.a" | awk 'NF == 3 { print $3 }' | sort)" \
		"$(declared_functions)"
}

@test "the program does not link the library" {
	capture objdump -p "$PREFIX/bin/cleat"
	assert_output_has NEEDED
	refute_output_has libcleat
}

@test "the header says who owns what, and which threads may call, for every function" {
	capture awk '
		/^\/\*/ { comment = "" }
		/^(\/\*| \*)/ { comment = comment $0 }
		/^$/ { comment = "" }
		/^[a-z].*cleat_[a-z_]+\(/ { print(comment ~ /Ownership: .*Threads: / ? "documented" : $0) }
	' "$PREFIX/include/cleat.h"
	assert_output "$(declared_functions | sed 's/.*/documented/')"
}

@test "the header serves C99 and C++, and the library has the program's version" {
	local flags
	require tool g++
	require no-sanitizer
	read -ra flags < <(pkg-config --cflags --libs cleat)
	printf '#include <cleat.h>\n#include <stdio.h>\nint main(void) { puts(cleat_version()); }\n' >version.c
	gcc -std=c99 -Wall -Wextra -Wpedantic -Werror -o as-c version.c "${flags[@]}"
	g++ -std=c++11 -Wall -Wextra -Wpedantic -Werror -o as-c++ -x c++ version.c "${flags[@]}"
	assert_equal "$(./as-c++)" "$(./as-c)"
	assert_equal "$(pkg-config --modversion cleat)" "$(./as-c)"
	run_cleat --version
	assert_line "cleat version $(./as-c)"
}

runs_example() {
	cd "$DIR" || return
	client "$PROGRAMS/$EXAMPLE" 'echo $((6 * 7)); echo oops >&2; exit 3'
	assert_status 3
	assert_output 42
	assert_equal "$stderr" oops
	client "$PROGRAMS/$EXAMPLE" yes
	assert_error output-limit
	CLEAT_PROGRAM=/missing client "$PROGRAMS/$EXAMPLE" true
	assert_error "cannot start /missing"
}

@test "the example runs from the installed copy" {
	cp "$CHECKOUT/contrib/examples/run-script.c" .
	compile shared run-script.c
	EXAMPLE=shared for_both runs_example
}

@test "the example links statically by pkg-config" {
	local flags
	require no-sanitizer
	read -ra flags < <(pkg-config --static --cflags --libs cleat)
	gcc -static -Wl,--fatal-warnings -o "$PROGRAMS/static" "$CHECKOUT/contrib/examples/run-script.c" "${flags[@]}"
	LD_LIBRARY_PATH='' EXAMPLE=static for_both runs_example
}

# Each block of C in the guide is a whole program, and the block after it is what that prints.
runs_guide() {
	local source
	cd "$DIR" || return
	for source in "$WORK"/guide*.c; do
		client "$PROGRAMS/${source##*/}.run"
		assert_success
		assert_output "$(<"$source.out")"
	done
}

@test "the guide's programs print what it says" {
	local source
	awk -v to="$WORK/guide" '
		/^```c$/ { file = to (++count) ".c"; next }
		/^```text$/ { file = to count ".c.out"; next }
		/^```/ { file = "" }
		file { print >file }' "$CHECKOUT/docs/library.md"
	for source in "$WORK"/guide*.c; do compile "${source##*/}.run" -D_GNU_SOURCE "$source"; done
	for_both runs_guide
}

@test "make uninstall removes all that make install has put there" {
	make_in_build install DESTDIR="$WORK/root"
	[[ $(find "$WORK/root" -name 'libcleat*' | wc -l) == 4 ]]
	make_in_build uninstall DESTDIR="$WORK/root"
	capture find "$WORK/root" ! -type d
	assert_output
}
