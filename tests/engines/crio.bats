#!/usr/bin/env bats
# Neither Debian nor conda-forge packages CRI-O. These tests lay conmon out as its packages do, and check
# that the handler names it, without which CRI-O does not start.

load helpers

INSTALLED=/etc/crio/crio.conf.d/50-cleat.conf

setup_file() {
	host_setup
	cp /usr/bin/conmon "$WORK/conmon"
}

setup() {
	rm -rf /etc/crio /usr/libexec/crio /usr/{,local/}bin/{,crio-}conmon
	mkdir -p /etc/crio/crio.conf.d
}

# package CONMON [LINE]: a package that has conmon there, and this line in its own handler.
package() {
	install -D "$WORK/conmon" "$1"
	printf '%s\n' '[crio.runtime.runtimes.crun]' "${2:-}" >/etc/crio/crio.conf.d/10-crio.conf
}

# handler_uses CONMON: by the installed file, read as TOML.
handler_uses() {
	prints "$1" python3 -c 'import sys, tomllib
print(tomllib.load(sys.stdin.buffer)["crio"]["runtime"]["runtimes"]["cleat"]["monitor_path"])' <"$INSTALLED"
}

@test "crio: the file as it is suits CRI-O's own packages" {
	cp "$CHECKOUT/contrib/crio/50-cleat.conf" "$INSTALLED"
	handler_uses /usr/libexec/crio/conmon
}

@test "crio: install takes the conmon of CRI-O's own packages, whatever is in PATH" {
	for conmon in /usr/bin/crio-conmon /usr/libexec/crio/conmon; do
		setup
		package /usr/bin/conmon
		package "$conmon" "monitor_path = \"$conmon\""
		"$CHECKOUT/contrib/crio/install"
		handler_uses "$conmon"
	done
}

@test "crio: install takes a distribution's conmon from PATH, and mends a copy of the file" {
	package /usr/bin/conmon 'monitor_path = ""'
	cp "$CHECKOUT/contrib/crio/50-cleat.conf" "$INSTALLED"
	"$CHECKOUT/contrib/crio/install"
	handler_uses /usr/bin/conmon
}

@test "crio: install passes over conmonrs" {
	package /usr/libexec/crio/conmon
	package /usr/libexec/crio/conmonrs 'monitor_path = "/usr/libexec/crio/conmonrs"'
	"$CHECKOUT/contrib/crio/install"
	handler_uses /usr/libexec/crio/conmon
}

@test "crio: install writes nothing when there is no conmon" {
	run -1 "$CHECKOUT/contrib/crio/install"
	assert_error "cannot find conmon"
	refute test -e "$INSTALLED"
}
