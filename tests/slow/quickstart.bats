#!/usr/bin/env bats

@test "contrib/quickstart builds a fresh copy of the sources and runs a container, twice" {
	local copy="$BATS_TEST_TMPDIR/cleat"
	mkdir "$copy"
	cd "$BATS_TEST_DIRNAME/../.."
	cp -R autogen.sh configure.ac Makefile.am README.md contrib docs libocispec src tests "$copy"
	cd /
	for _ in first again; do
		CFLAGS=-O0 run "$copy/contrib/quickstart"
		echo "$output"
		((status == 0))
		[[ $output == *'$ ./cleat spec --bundle bundle'*'$ ./cleat run --bundle bundle '* ]]
		[[ $output == *'Hello from PID 1 on '* ]]
		[[ -z $("$copy/build/cleat" list --quiet) ]]
	done
}
