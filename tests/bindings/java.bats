# contrib/java against an installed cleat, as root and as the user. Each case is a method in java-cases/.
# `tests/run java` fetches the JDK; after that this file also runs by itself. $TEST_JDK names another JDK's prefix.
# shellcheck shell=bash disable=SC2016,SC2154 # Markdown and scripts; variables of the harness

load ../library/helpers

# The cache may be closed to the user, so the JDK is shown in the tests' own /run.
setup_file() {
	local jdk=${TEST_JDK:-${XDG_CACHE_HOME:-$HOME/.cache}/cleat/java/jdk}
	[[ ${TEST_ISOLATED:-} && -x $jdk/bin/javac ]] || return 0
	mount --mkdir --bind --read-only "$jdk" /run/jdk
}

setup() {
	library_setup
	if [[ ! -x /run/jdk/bin/javac ]]; then
		[[ ${CI:-} != true ]] || fail "the JDK has not been fetched"
		skip "needs the JDK that 'tests/run java' fetches"
	fi
	PATH=/run/jdk/bin:$PATH
	JAVA=(java -XX:-UsePerfData -XX:TieredStopAtLevel=1 -Xmx512m --enable-native-access=ALL-UNNAMED
		-cp "$PROGRAMS/cleat.jar:$PROGRAMS/cases")
	[[ -d $PROGRAMS/cases ]] || build_binding
}

build_binding() {
	local javac=(javac -J-XX:-UsePerfData --release 22 -Werror)
	"${javac[@]}" -Xlint:all -Xdoclint:all,-missing -d "$WORK/classes" "$CHECKOUT"/contrib/java/{,run/cleat/}*.java
	jar -J-XX:-UsePerfData --create --file "$PROGRAMS/cleat.jar" -C "$WORK/classes" .
	"${javac[@]}" -Xlint:all,-try -cp "$PROGRAMS/cleat.jar" -d "$PROGRAMS/cases" "$BATS_TEST_DIRNAME"/java-cases/*.java
}

run_case() {
	cd "$DIR" || return
	client "${JAVA[@]}" Check "$CASE"
	assert_success
	assert_output passed
	assert_equal "$stderr" ''
}

passes() { # CLASS.METHOD [delegated]
	CASE=$1
	for_both run_case "${@:2}"
}

@test "java: a request becomes JSON, and its text reaches the command unchanged" {
	passes Runs.requests
}

@test "java: version, validate and check; an exception says what is wrong" {
	export EXPECTED_VERSION
	EXPECTED_VERSION=$(pkg-config --modversion cleat)
	passes Runs.errors
}

@test "java: a run passes bytes both ways, and tells how the command ended" {
	passes Runs.results
}

@test "java: a run's output is bounded" {
	passes Runs.bounds
}

@test "java: allow opens a port of the host, and the report has what was refused" {
	passes Runs.network
}

@test "java: a run reports a limit that needs a cgroup" {
	require controller memory
	passes Runs.memory delegated
}

@test "java: streams are live, and can be redirected" {
	passes Streams.live
}

@test "java: a terminal has a size, and can be resized" {
	passes Streams.terminal
}

@test "java: closing a stream wakes its reader or writer" {
	passes Streams.closing
}

@test "java: waiting virtual threads leave their carrier free" {
	passes Streams.carriers
}

@test "java: a wait has a time limit, and signal and kill end a command" {
	passes Endings.signals
}

@test "java: an interrupt kills the whole tree, on platform and virtual threads" {
	passes Endings.interrupts
}

@test "java: close wakes every blocked wait, read and write" {
	passes Endings.closing
}

@test "java: the cleaner ends what was forgotten, and nothing that is in use" {
	passes Endings.cleaner
}

@test "java: close races with every other call" {
	passes Endings.races
}

@test "java: a kept sandbox keeps files and background processes until it is closed" {
	passes Kept.keeps
}

@test "java: a sandbox with a name can be detached and attached" {
	passes Kept.names
}

@test "java: files are copied in and out" {
	passes Kept.copies
}

loses_keeper() {
	CASE=Kept.losesKeeper run_case
	cleat sandbox -- true # this removes the state that the keeper has left
	assert_nothing_left
}

@test "java: a killed keeper is an exception, and wakes those who wait" {
	for_both loses_keeper
}

dies_with_java() {
	background "${RUN_AS[@]}" "${JAVA[@]}" Check Kept.stays >"$WORK/out.$CALLER"
	local pid=$!
	wait_output started "$WORK/out.$CALLER"
	kill -KILL "$pid"
	wait_exit "$pid"
	assert_nothing_left
}

@test "java: private sandboxes end when the JVM is killed" {
	for_both dies_with_java
}

@test "java: a missing library is one clear error" {
	mkdir "$WORK/lib"
	: >"$WORK/lib/libcleat.so.1" # this stops the search before it comes to one that the host has
	LD_LIBRARY_PATH=$WORK/lib client "${JAVA[@]}" Check Runs.errors
	assert_failure
	assert_stderr_has 'UnsatisfiedLinkError: cannot load libcleat.so.1; install cleat'
}

# Prints the first of the guide's blocks that is in this language.
guide_block() {
	awk -v start='```'"$1" 'inside && $0 == "```" { exit } inside; $0 == start { inside = 1 }' \
		"$CHECKOUT/docs/library-java.md"
}

follow_guide() {
	cd "$DIR" || return
	mkdir contrib
	cp -R "$CHECKOUT/contrib/java" contrib
	guide_block java >Example.java
	client env JAVA_TOOL_OPTIONS=-XX:-UsePerfData bash -ec "$(guide_block sh)"
	assert_success
	assert_output "$(guide_block text)"
	[[ $stderr != *WARNING* ]] || fail "$stderr"
}

@test "java: the guide's example builds, and prints what it shows" {
	for_both follow_guide
}
