# What the tests of --why share. Load it after `sandbox`.
#	make_home		makes $HOME_DIR, a home folder for the caller, in which the next commands start
#	why ARG...		judged --why ARG...
#	assert_first FILTER	checks the first entry of the report's `denied`
#	take_suggestion		adds the flags at the end of the first entry's remedy to the array $FLAGS
# shellcheck shell=bash disable=SC2034,SC2154 # variables shared with the harness and the tests

make_home() {
	HOME_DIR=$DIR/home/ada
	FLAGS=()
	mkdir -p "$HOME_DIR"
	chmod 755 "$DIR"
	RUN_AS+=(env "HOME=$HOME_DIR" "PATH=$HOME_DIR/tool/bin:/usr/bin:/bin")
}

why() {
	chown -hR "$CALLER:$CALLER" "$DIR"
	judged --why "${FLAGS[@]}" "$@"
}

assert_first() {
	assert_report ".denied[0] | $1"
}

take_suggestion() {
	local remedy
	remedy=$(jq -r '.denied[0].remedy | capture("(add|try) (?<flags>--.*)$").flags' "$WORK/report")
	[[ $remedy ]] || fail "no flag is suggested" "$stderr"
	eval "FLAGS+=($remedy)"
}
