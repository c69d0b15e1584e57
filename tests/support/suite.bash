# How tests/run runs each kind of suite. All of them write TAP.
# shellcheck shell=bash disable=SC2154 # top and out come from tests/run

# Shows a command's output only if it fails.
quietly() {
	local text
	text=$("$@" 2>&1) || { echo "$text" && return 1; }
}

configure_in() { # FOLDER FLAG...
	mkdir -p "$1"
	[[ $1/Makefile -nt $top/Makefile.in ]] || (cd "$1" && quietly "$top/configure" "${@:2}")
}

# Both lanes may ask for one build at once.
build() ( # plain|sanitizers
	local flags=(--enable-werror)
	[[ $1 == plain ]] || flags+=(--enable-sanitizers CFLAGS='-O1 -g')
	flock 9
	configure_in "$out/$1" "${flags[@]}" && quietly make -j"$(nproc)" -C "$out/$1"
) 9>"$out/$1.lock"

# Fills `environment` with what the harness needs to test this build.
use_build() { # plain|sanitizers|-
	environment=(CI="${CI:-}" STRESS_PERCENT="${STRESS_PERCENT:-}" TEST_HELPERS="$out/helpers")
	[[ $1 != - ]] || return 0
	local runtime=$CLEAT
	if [[ -z $runtime ]]; then
		build "$1" || return
		runtime=$out/$1/cleat
	fi
	environment+=(CLEAT="$runtime" TEST_RUNTIME="$runtime")
	payload+=("$runtime")
	# LeakSanitizer needs /proc and ptrace, which a confined process lacks. The unit tests use it.
	! grep -q __asan_init "$runtime" || environment+=(TEST_SANITIZED=1 ASAN_OPTIONS=detect_leaks=0)
}

# apt and micromamba repeat a broken transfer, but not a refused one or one from a mirror in mid-update.
with_retries() { # COMMAND...
	local pause
	for pause in 5 20; do
		"$@" && return
		echo "# failed, and trying again in $pause s: $*" >&2
		sleep "$pause"
	done
	"$@"
}

# Fetches what a suite needs beyond packages. The tests themselves have no network.
fetch_needs() { # NEEDS
	local root
	if [[ ,$1, == *,guest,* ]]; then with_retries "$top/tests/guest/build-image" >/dev/null || return; fi
	if [[ ,$1, == *,engines,* ]]; then with_retries quietly "$top/tests/engines/install" || return; fi
	if [[ ,$1, == *,debian-root,* ]]; then
		root=$(with_retries "$top/tests/support/debian-root") || return
		export DEBIAN_ROOT=$root
	fi
}

# Adds the released builds to `environment`, and to what a guest gets.
use_releases() {
	local folder
	folder=$("$top/tests/upgrade/build-releases") || return
	environment+=(TEST_RELEASES="$folder")
	payload+=("$folder")
}

bats_on() { # WHERE BATS-ARGUMENT...
	local argument command=(env "${environment[@]}" bats --tap "${@:2}")
	case $1 in
	host)
		timeout --foreground 1500 "$top/tests/isolate" "${command[@]}"
		return
		;;
	v1 | v2) command=("$top/tests/isolate" "${command[@]}") ;; # systemd's guests are used as they are
	esac
	for argument in "${@:2}"; do [[ $argument != *.bats ]] || payload+=("$argument"); done
	"$top/tests/guest/run" "$1" "$top"/{tests,contrib,docs} "$out/helpers" "${payload[@]}" -- "${command[@]}"
}

# On the host each file gets a machine of its own, as some rearrange it.
bats_each() { # WHERE BATS-ARGUMENT...
	local argument files=() options=() status=0
	for argument in "${@:2}"; do
		if [[ $argument == *.bats ]]; then files+=("$argument"); else options+=("$argument"); fi
	done
	[[ $(realpath -m "${files[@]}") != *"$top/tests/upgrade/"* ]] || use_releases || return
	[[ $1 == host && ${#files[@]} -gt 1 ]] || { bats_on "$@"; return; }
	for argument in "${files[@]}"; do bats_on host "${options[@]}" "$argument" || status=$?; done
	return "$status"
}

suite_files() { # WHERE BATS-ARGUMENT...
	local environment payload=()
	[[ "$*" != *@(slow/debian|engines/!(guest-*)).bats* || $1 != host ]] || fetch_needs debian-root || return
	use_build plain && bats_each "$@"
}

suite_unit() { # BUILD
	local status=0
	build "$1" || return
	rm -f "$out/$1"/tests/unit/*.log
	CMOCKA_MESSAGE_OUTPUT=TAP make -j"$(nproc)" -C "$out/$1" check >"$out/$1/check.log" 2>&1 || status=$?
	cat "$out/$1"/tests/unit/*.log || cat "$out/$1/check.log"
	return "$status"
}

# In a folder of its own, and unoptimised: it checks the tarball, not the code again.
distcheck() {
	configure_in "$out/dist" && make -j"$(nproc)" -C "$out/dist" distcheck DISTCHECK_CONFIGURE_FLAGS=CFLAGS=-O0
}

one_test() { # COMMAND...
	local result=ok
	echo 1..1
	quietly "$@" | sed 's/^/# /' || result="not ok"
	echo "$result 1 $*"
}

suite_run() { # WHERE BUILD NEEDS FILES...
	local environment payload=() pattern files=()
	fetch_needs "$3" || return
	case $1 in
	unit) suite_unit "$2" ;;
	distcheck) one_test distcheck ;;
	command) use_build "$2" && one_test env "${environment[@]}" "tests/$4" "${@:5}" ;;
	tap) use_build "$2" && env "${environment[@]}" "tests/$4" "${@:5}" ;;
	*)
		use_build "$2" || return
		# shellcheck disable=SC2206 # patterns; bats refuses one that matches nothing
		for pattern in "${@:4}"; do files+=(tests/$pattern); done
		bats_each "$1" --timing "${files[@]}"
		;;
	esac
}
