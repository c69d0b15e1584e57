#!/usr/bin/env bats
# The build refuses source that breaks the layers of docs/architecture.md.

setup_file() {
	local copy=$BATS_FILE_TMPDIR/cleat
	mkdir "$copy"
	cd "$BATS_TEST_DIRNAME/../.." || return
	cp -R autogen.sh configure.ac Makefile.am README.md contrib docs libocispec src tests "$copy"
	cd "$copy" || return
	./autogen.sh
	./configure
}

# Runs make with one more line in a source file, and expects it to stop before anything is compiled.
build_with() { # FILE LINE
	cd "$BATS_FILE_TMPDIR/cleat" || return
	cp "$1" "$BATS_TEST_TMPDIR/saved"
	echo "$2" >>"$1"
	run make
	cp "$BATS_TEST_TMPDIR/saved" "$1"
	((status != 0))
	[[ $output != *" CC "* ]]
}

@test "a layer may not include a header from above" {
	build_with src/cgroup/create.c '#include "config/plan.h"'
	[[ $output == *'src/cgroup/create.c:'*': "config/plan.h" belongs to a layer above this file'* ]]
}

@test "a relative path is no way round the layers" {
	build_with src/cgroup/create.c '#include "../config/plan.h"'
	[[ $output == *'"../config/plan.h" is in no layer'* ]]
}

@test "nor are angle brackets" {
	build_with src/sys/clock.c '#include <src/cli/command.h>'
	[[ $output == *'<src/cli/command.h> is a header of ours'* ]]
}

@test "modules may not include each other" {
	build_with src/sys/error.c '#include "sys/procfs.h"'
	[[ $output == *sys/procfs*'these modules include each other'* ]]
}
