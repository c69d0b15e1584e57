#!/usr/bin/env bats
# The library's ABI only grows. The script `abi` holds it against libcleat.abi.
# shellcheck disable=SC2154 # variables of the harness

load helpers

setup() {
	library_setup
	require tool abidw abidiff
	[[ $(getconf LONG_BIT) == 64 ]] || skip "the description is for 64-bit machines"
	mkdir -p "$WORK"/copy/{src,tests/library}
	cd "$WORK/copy" || return
	cp -R "$CHECKOUT"/src/{lib,protocol} src
	cp "$CHECKOUT"/tests/library/{abi,libcleat.abi} tests/library
}

edit() { # SED-SCRIPT FILE...
	local file
	for file in "${@:2}"; do
		sed -i "$1" "src/lib/$file"
		refute cmp -s "src/lib/$file" "$CHECKOUT/src/lib/$file"
	done
}

assert_breaks() { # FUNCTION
	local command
	for command in check update; do
		capture tests/library/abi "$command"
		assert_error "would break programs"
		assert_output_has "$1"
	done
}

@test "the ABI is as described, and the description has no path of a machine" {
	tests/library/abi check
	refute grep "path='/" tests/library/libcleat.abi
	# A symbol without a declaration would have its name checked, but not its type.
	assert_equal "$(grep -c elf-symbol-id= tests/library/libcleat.abi)" "$(grep -c 'cleat_.*;' src/lib/libcleat.map)"
}

# abidiff sees only what a function's type leads to.
@test "the constants keep their values" {
	gcc -fsyntax-only -I"$PREFIX/include" -include cleat.h -x c - <<<'
		_Static_assert(CLEAT_PIPE == -2 && CLEAT_CAPTURE == -3 && CLEAT_NULL == -4 && CLEAT_STDOUT == -5, "");
		_Static_assert((intptr_t)CLEAT_NEW_SANDBOX == 1, "");'
}

@test "a changed parameter is caught" {
	edit 's/uint64_t limit/uint32_t limit/' cleat.h copy.c
	assert_breaks cleat_copy_out
}

@test "a removed function is caught" {
	edit '/cleat_resize/d' libcleat.map
	assert_breaks cleat_resize
}

@test "a new function passes only once it is described" {
	echo 'int cleat_new(void) { return 0; }' >>src/lib/check.c
	echo 'CLEAT_NEXT { global: cleat_new; } CLEAT_1;' >>src/lib/libcleat.map
	capture tests/library/abi check
	assert_error "has grown"
	tests/library/abi update
	tests/library/abi check
}

@test "the objects are opaque, and may change" {
	edit 's/^struct cleat_[a-z]* {$/& long more;/' error.h process.c result.h sandbox.h
	tests/library/abi check
}
