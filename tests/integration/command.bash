# Running commands and waiting for their effects; see helpers.bash.
# shellcheck shell=bash disable=SC2034 # the tests use these variables

# Sets $REPLY to a file's text without its final newlines, as $(cat FILE) would, but with no process.
read_file() {
	REPLY=''
	[[ -r $1 ]] || fail "cannot read $1" || return
	IFS= read -rd '' REPLY <"$1" || true
	while [[ $REPLY == *$'\n' ]]; do REPLY=${REPLY%?}; done
}

# Sleeps without starting a process, by reading from a FIFO that nobody writes to.
pause_for() {
	read -rt "$1" _ <>"$STAGE/silence" || true
}

# Applies the queued edits before a command that reads config.json.
cleat_prepare() {
	case " $* " in
	*" create "* | *" run "* | *" restore "* | *" check "* | *" explain "*) config_apply ;;
	esac
}

# Sets the array $REPLY to cleat's arguments. A new sandbox also gets the flags in $TEST_SANDBOX_FLAGS.
add_sandbox_flags() {
	local flag
	REPLY=("${@:1:1}")
	if [[ ${1:-} == sandbox && " $* " != *' --in '* ]]; then
		for flag in ${TEST_SANDBOX_FLAGS:-}; do REPLY+=("$flag"); done
	fi
	REPLY+=("${@:2}")
}

cleat() {
	local REPLY
	cleat_prepare "$@" || return
	add_sandbox_flags "$@"
	"${RUN_AS[@]}" "$CLEAT" --root "$STATE" "${GLOBAL_FLAGS[@]}" "${REPLY[@]}"
}

capture() {
	local file=$WORK/.capture$((++CAPTURES)) REPLY
	unset BATS_RUN_COMMAND stderr_lines
	status=0
	"$@" >"$file.out" 2>"$file.err" || status=$?
	read_file "$file.out" && output=$REPLY
	read_file "$file.err" && stderr=$REPLY
	lines=()
	[[ -z $output ]] || mapfile -t lines <"$file.out"
}

run_cleat() {
	capture cleat "$@"
}

run_container() {
	capture cleat run "$@" "$ID"
}

launch_container() {
	local REPLY
	OUT=$BUNDLE.out ERR=$BUNDLE.err
	cleat "$@" --pid-file "$BUNDLE.pid" "$ID" </dev/null >"$OUT" 2>"$ERR" ||
		fail "cleat $* failed:" "$(<"$ERR")" || return
	read_file "$BUNDLE.pid" && PID=$REPLY
}

create_container() {
	launch_container create "$@"
}

start_container() {
	launch_container run --detach "$@"
}

background() {
	if [[ $1 == cleat ]]; then
		cleat_prepare "$@" || return
		local REPLY
		add_sandbox_flags "${@:2}"
		set -- "${RUN_AS[@]}" "$CLEAT" --root "$STATE" "${GLOBAL_FLAGS[@]}" "${REPLY[@]}"
	elif [[ $1 == as_user ]]; then
		user_command
		set -- "${USER_COMMAND[@]}" "${@:2}"
	fi
	# A shell's background commands would otherwise ignore SIGINT and read /dev/null.
	(
		trap - INT QUIT
		if declare -F "$1" >/dev/null; then "$@"; else exec "$@"; fi
	) <&0 &
	BACKGROUND+=($!)
}

# A child that has ended stays a zombie until bash reaps it, which only `wait` is sure to do.
child_ended() {
	local stat
	! read -r stat 2>/dev/null <"/proc/$1/stat" || [[ ${stat##*) } == Z* ]]
}

wait_exit() {
	local i
	wait_for child_ended "$1" || fail "$(cat "/proc/$1/"{stat,wchan})" || return
	status=0
	wait "$1" || status=$?
	for i in "${!BACKGROUND[@]}"; do [[ ${BACKGROUND[i]} != "$1" ]] || unset 'BACKGROUND[i]'; done
}

defer() {
	DEFERRED+=("${*@Q}")
}

console_listen() {
	local name=$WORK/console$((++CONSOLES))
	CONSOLE_SOCKET=$name.sock CONSOLE_OUT=$name.out CONSOLE_IN=$name.in
	mkfifo "$CONSOLE_IN"
	background "$HELPERS/fd-receiver" console "$CONSOLE_SOCKET" <>"$CONSOLE_IN" >"$CONSOLE_OUT"
	wait_for test -S "$CONSOLE_SOCKET"
}

console_send() {
	printf '%s\n' "$1" 1<>"$CONSOLE_IN"
}

wait_for() {
	local wait_deadline=$((SECONDS + WAIT_SECONDS))
	until "$@"; do
		((SECONDS < wait_deadline)) || fail "still not true after $WAIT_SECONDS s: $*" || return
		pause_for 0.02
	done
}

has_status() {
	local REPLY pattern="\"status\": *\"$1\""
	cleat state "${2:-$ID}" >"$WORK/.state" 2>&1 && read_file "$WORK/.state" && [[ $REPLY =~ $pattern ]]
}

file_has() {
	local REPLY
	[[ -e $1 ]] && read_file "$1" && [[ $REPLY == *"$2"* ]]
}

process_gone() {
	[[ ! -e /proc/$1 ]]
}

wait_status() {
	wait_for has_status "$@" || fail "$(<"$WORK/.state")"
}

wait_output() {
	local file=${2:-$OUT}
	wait_for file_has "$file" "$1" || fail "$(tail -v "$file" ${ERR:+"$ERR"})"
}

wait_gone() {
	wait_for process_gone "$1"
}
