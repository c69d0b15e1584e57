# The package in contrib/python. Most of the tests are in the folder python.
# shellcheck shell=bash disable=SC2154 # variables of the harness

load python

@test "pip installs a typed package with no compiled part, of cleat's release" {
	capture "$PYTHON" -c 'import cleat, importlib.metadata as m; print(cleat.__file__, cleat.version(), m.version("cleat"))'
	assert_success
	release=$(pkg-config --modversion cleat)
	assert_output "$PROGRAMS/site/cleat/__init__.py $release $release"
	[[ -e $PROGRAMS/site/cleat/py.typed ]]
	file_has "$PROGRAMS/site/cleat-$release.dist-info/WHEEL" "Tag: py3-none-any"
}

@test "without libcleat the package can be imported, and its first use says what is missing" {
	[[ $(/sbin/ldconfig -p) != *libcleat.so.1* ]] || skip "libcleat is installed on this machine"
	LD_LIBRARY_PATH='' capture "$PYTHON" -c 'import cleat
try:
    cleat.run(["true"])
except cleat.Error as error:
    print(error.code, error.kind, error)'
	assert_success
	assert_output_has "library-unavailable host cannot load libcleat: libcleat.so.1" LD_LIBRARY_PATH
}

@test "run gives results, and bounds what it captures" {
	unit_tests test_run
}

@test "keywords become options, and wrong ones get one clear error" {
	unit_tests test_options
}

@test "spawn gives pipes, a terminal, waits and signals" {
	unit_tests test_process
}

@test "a Sandbox keeps its state, copies files, and can be attached to" {
	require tool make
	unit_tests test_sandbox
}

@test "Ctrl-C, a forgotten close and the program's end kill what runs" {
	unit_tests test_endings
}

@test "threads and forked children can share the objects" {
	unit_tests test_sharing
}

@test "the asyncio forms leave the loop free, and cancellation kills" {
	unit_tests test_aio
}

follow_guide() {
	cd "$DIR" || return
	printf 'all:\n\techo built >app\n' >Makefile
	client "$PYTHON" -m follow_guide "$PROGRAMS/guide.md"
	assert_success
	assert_equal "$stderr" ''
	assert_file app built
}

@test "the guide's examples print what it shows" {
	require tool make
	install -m 644 "$CHECKOUT/docs/library-python.md" "$PROGRAMS/guide.md"
	for_both follow_guide delegated
}
