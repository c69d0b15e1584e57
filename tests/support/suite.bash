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

# Takes a lock, because two suites that run side by side may ask for the same build.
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
	[[ ! -e ${runtime%/*}/cleat-guest ]] || payload+=("${runtime%/*}/cleat-guest")
	# LeakSanitizer is off here, as it needs /proc and ptrace, which a confined process lacks. The unit tests keep it.
	! grep -q __asan_init "$runtime" || environment+=(TEST_SANITIZED=1 ASAN_OPTIONS=detect_leaks=0)
}

# Tries a download three times. apt and micromamba repeat a broken transfer by themselves, but give up when a
# mirror refuses the request or is being updated.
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
	if [[ ,$1, == *,mcp,* ]]; then with_retries quietly "$top/tests/mcp/install" || return; fi
	if [[ ,$1, == *,engines,* ]]; then with_retries quietly "$top/tests/engines/install" || return; fi
	if [[ ,$1, == *,browser,* ]]; then
		root=$(with_retries "$top/tests/browser/install") || return
		export PLAYWRIGHT_MODULES=$root
	fi
	if [[ ,$1, == *,debian-root,* ]]; then
		root=$(with_retries "$top/tests/support/debian-root") || return
		export DEBIAN_ROOT=$root
	fi
}

# Builds the releases, and adds their folder to `environment` and to `payload`, the paths that a guest gets.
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
	v1 | v2 | new-kernel | tools | kvm) command=("$top/tests/isolate" "${command[@]}") ;; # in the other guests, the tests need systemd
	esac
	for argument in "${@:2}"; do [[ $argument != *.bats ]] || payload+=("$argument"); done
	"$top/tests/guest/run" "$1" "$top"/{tests,contrib,docs} "$out/helpers" "${payload[@]}" -- "${command[@]}"
}

# On the host, each file gets its own tests/isolate, because some files change the mounts and cgroups that they see.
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
	[[ "$*" != *browser/*.bats* ]] || { "$top/contrib/install-deps" browser && fetch_needs browser; } || return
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

# Builds without optimisation, because this checks only that the tarball is complete. Other suites check the code.
distcheck() {
	configure_in "$out/dist" && make -j"$(nproc)" -C "$out/dist" distcheck DISTCHECK_CONFIGURE_FLAGS=CFLAGS=-O0
}

# Reports a command as one TAP test.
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
		[[ $1 != *,* ]] || environment+=(TEST_SANDBOX_FLAGS="$(tr , ' ' <<<"${1#*,}")")
		# shellcheck disable=SC2206 # the patterns are meant to expand, and bats refuses one that matches nothing
		for pattern in "${@:4}"; do files+=(tests/$pattern); done
		bats_each "${1%%,*}" --timing "${files[@]}"
		;;
	esac
}
