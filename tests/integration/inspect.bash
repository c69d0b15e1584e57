# Looks at a container's process from the host, without starting other processes. Load it after helpers.
# shellcheck shell=bash

# Sets $REPLY to a field of /proc/PID/status, with single spaces between its words.
process_field() { # NAME [PID]
	local words
	# The file is read in one piece. `read` would seek after each line, and the kernel would then write the
	# text anew, perhaps with lines of other lengths.
	read_file "/proc/${2:-$PID}/status" || return
	while read -ra words; do
		[[ ${words[0]} != "$1:" ]] || { REPLY=${words[*]:1} && return; }
	done <<<"$REPLY"
	fail "no $1 in the status of ${2:-$PID}"
}

assert_field() { # NAME VALUE [PID]
	local REPLY
	process_field "$1" "${3:-$PID}" || return
	assert_equal "$1: $REPLY" "$1: $2"
}

# Compares a table's lines, whatever their column widths.
assert_table() { # FILE LINE...
	local words table=() IFS=' 	'
	while read -ra words; do table+=("${words[*]}"); done <"$1"
	shift
	assert_equal "${table[*]/%/;}" "${*/%/;}"
}

assert_limit() { # NAME SOFT HARD
	local REPLY
	read_file "/proc/$PID/limits"
	assert_match "$REPLY" "Max $1 +$2 +$3 "
}

assert_same_namespaces() { # PID PID KIND...
	local kind
	for kind in "${@:3}"; do
		[[ /proc/$1/ns/$kind -ef /proc/$2/ns/$kind ]] || fail "the $kind namespaces differ" || return
	done
}

assert_other_namespaces() { # PID PID KIND...
	local kind
	for kind in "${@:3}"; do
		[[ -e /proc/$1/ns/$kind && -e /proc/$2/ns/$kind && ! /proc/$1/ns/$kind -ef /proc/$2/ns/$kind ]] ||
			fail "the $kind namespace is shared" || return
	done
}

drop_namespace() { # TYPE
	# shellcheck disable=SC2016 # jq's variable
	config --arg type "$1" 'del(.linux.namespaces[] | select(.type == $type))'
}

# Checks the topmost mount at POINT in the mountinfo of $PID. A word is a flag (ro), a kind of propagation
# (shared, master, unbindable), type=NAME or fs:OPTION; with a leading - it must be absent.
assert_mount() { # POINT WORD...
	local point flags rest found='' word type options
	while read -r _ _ _ _ point flags rest; do
		[[ $point == "$1" ]] || continue
		read -r type _ options <<<"${rest#*- }"
		found=" ${flags//,/ } type=$type fs:${options//,/ fs:} "
		for word in ${rest%%- *}; do found+="${word%:*} "; done
	done <"/proc/$PID/mountinfo"
	[[ $found ]] || fail "nothing is mounted at $1:" "$(<"/proc/$PID/mountinfo")" || return
	for word in "${@:2}"; do
		case $word in
		-*) [[ $found != *" ${word#-} "* ]] ;;
		*) [[ $found == *" $word "* ]] ;;
		esac || fail "expected $word at $1, which has:$found" || return
	done
}

# Mounts a tmpfs on the host for the length of the test.
host_tmpfs() { # FOLDER [OPTIONS]
	mount -m -t tmpfs -o "mode=755${2:+,$2}" tmpfs "$1"
	defer umount --lazy "$1"
}

# Reads lines of `FILTER => TEXT [& TEXT]...`. With each edit alone, `create` must fail with one line that holds
# every TEXT, and leave nothing.
assert_each_refused() {
	local rows row texts original result=0 REPLY
	mapfile -t rows
	config_apply
	read_file "$BUNDLE/config.json" && original=$REPLY
	for row in "${rows[@]}"; do
		texts=${row##* => }
		mapfile -t texts <<<"${texts// & /$'\n'}"
		config "${row% => *}"
		run_cleat create --pid-file "$WORK/refused.pid" "$ID" </dev/null
		if ! { assert_error "${texts[@]}" && refute test -e "$WORK/refused.pid" && assert_nothing_left; }; then
			fail "^^ in the case: $row" || result=1
			cleat delete --force "$ID"
			rm -f "$WORK/refused.pid"
		fi
		printf '%s\n' "$original" >"$BUNDLE/config.json"
	done
	return "$result"
}

waits_for_lock() { # PID
	local REPLY
	read_file /proc/locks && [[ $REPLY =~ -\>\ FLOCK\ +ADVISORY\ +[A-Z]+\ +$1\  ]]
}
