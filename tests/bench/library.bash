# The section of tests/bench/measure for a command in a kept sandbox, through the library.
# shellcheck shell=bash disable=SC2154 # variables of measure

# Runs a program that times its ways itself, and prints a line of name, median and p95 for each.
# The ratio is to the first way.
own_table() { # TITLE [NAME=VALUE]... COMMAND...
	echo
	echo "$1"
	as_user "${@:2}" | awk 'NR == 1 { first = $2 }
		{ printf "  %-11s median %8.3f ms  p95 %8.3f ms  ratio %5.2f\n", $1, $2, $3, $2 / first }'
}

section_kept() {
	local title="true in a kept sandbox, with a time-out and a report, not as root"
	prepare_user
	show_to_user "${0%/*}/../../contrib/python"
	own_table "$title: from C" "$shown/bin/commands" $((rounds * 10))
	own_table "$title: from Python" LD_LIBRARY_PATH="$shown/bin" PYTHONPATH="$shown/python" \
		python3 "$shown/bench/commands.py" $((rounds * 10))
}
