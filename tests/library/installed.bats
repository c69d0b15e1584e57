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
