# The sections of tests/bench/measure that give a sandbox much of one thing: bytes to relay, or paths to hide.
# shellcheck shell=bash disable=SC2154 # variables of measure

# sample knows no pipes and takes few words, so such work goes in a script.
write_script() { # NAME TEXT
	printf '%s\n' '#!/bin/bash' 'set -o pipefail' "$2" >"$1"
	chmod +x "$1"
}

section_relay() {
	local reader sandbox writer="head -c 1G /dev/zero"
	prepare_user
	sandbox="$(sandbox_of "$user") --"
	for reader in cat "wc -c"; do
		write_script relay-out "$sandbox $writer | $user $reader"
		write_script relay-pipe "$user $writer | $user $reader"
		write_script relay-in "$user $writer | $sandbox $reader"
		table "1 GiB through the relay to $reader, not as root" $(((rounds + 19) / 20)) \
			"out||./relay-out" "pipe||./relay-pipe" "in||./relay-in"
	done
}

# The ratios are to the case of 300, so linear growth gives at most 3.3 and 10.
section_deny() {
	local who count contestants
	prepare_user
	mkdir -p secrets
	touch secrets/{1..3000}
	for who in "" "$user"; do
		contestants=()
		for count in 0 300 1000 3000; do
			write_script "deny-$count" \
				"$(sandbox_of "$who") --ro secrets $(seq -f '--deny secrets/%g' -s ' ' "$count") -- true"
			contestants+=("$count||./deny-$count")
		done
		table "a sandbox with denied files, ${who:+not }as root" $(((rounds + 9) / 10)) "${contestants[@]}"
	done
}
