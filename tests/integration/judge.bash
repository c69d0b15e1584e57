# What the tests of contrib/judge share. The problem is to add two numbers.
#	judge_setup TOOL...	call it first, with the programs of /usr/bin that the test needs
#	submit FILE TEXT	captures the judge's answer to that source; $INTERACTOR and $BACKEND count if they are set
#	assert_verdict VERDICT FILE TEXT
# shellcheck shell=bash disable=SC2154 # variables of the harness

judge_setup() {
	require controller memory pids
	PATH=/usr/bin require tool "$@"
	cp "$BATS_TEST_DIRNAME/../../contrib/judge" "$WORK"
	printf '#!/bin/sh\nexec "%s" --root "%s" "$@"\n' "$CLEAT" "$STATE" >"$WORK/runtime"
	chmod +x "$WORK/runtime"
	printf '\xef\xbb\xbf2 3\r\n' >"$WORK/input"
	printf '\xef\xbb\xbf5\r\n' >"$WORK/expected"
	# The machine may be busy or emulated, so only a test of the time limits has short ones.
	export TIME_LIMIT=5m TIMEOUT=5m COMPILE_TIMEOUT=5m INTERACTOR_TIMEOUT=5m
}

submit() {
	printf '%s\n' "$2" >"$DIR/$1"
	capture "${RUN_AS[@]}" env CLEAT="$WORK/runtime" BACKEND="${BACKEND:-}" "$WORK/judge" "$DIR/$1" "$WORK/input" \
		"${EXPECTED:-$WORK/expected}" ${INTERACTOR:+"$INTERACTOR"}
}

assert_verdict() {
	submit "$2" "$3"
	[[ $output == "$1" ]] || fail "expected \"$1\", not \"$output\", for:" "$3" "$stderr" || return
	if [[ $1 == accepted ]]; then assert_success; else assert_status 1; fi
}

# The interactor passes on the input, and compares one line of answer.
use_interactor() {
	INTERACTOR=$WORK/interactor.py
	cat >"$INTERACTOR" <<-'END'
		import sys
		print(open(sys.argv[1]).read(), end="", flush=True)
		if sys.stdin.readline() != open(sys.argv[2]).read(): sys.exit(1)
		print("right", flush=True)
	END
}
