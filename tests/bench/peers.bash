# The section of tests/bench/measure for other sandboxes that agents use: Codex's, Anthropic's sandbox-runtime (srt)
# and MXC. Each runs `true` with the current folder writable and no network.
# shellcheck shell=bash disable=SC2154 # variables of measure

# The peers are whole products, which may call home.
require_no_way_out() {
	[[ $(ip -o link show up | grep -vc ': lo:') == 0 ]] && return
	echo "measure: the section peers needs a network namespace with only lo; run it before the section network" >&2
	exit 1
}

# Node.js would otherwise look for this file in the cache, which the user may be unable to reach.
node_setting=OPENSSL_CONF=$shown/node/ssl/openssl.cnf

race_programs() {
	local modules=$shown/sandboxes/node_modules path=$shown/node/bin:/usr/bin:/bin codex
	# The npm package's own command would add the start of Node.js to that of the native program.
	codex=$(echo "$modules"/@openai/codex-linux-*/vendor/*/bin/codex)
	jq -n '{network: {allowedDomains: [], deniedDomains: []}, filesystem: {allowWrite: ["."], denyWrite: [], denyRead: []}}' \
		>"$home/srt.json"
	sampler="as_user PATH=$path CODEX_HOME=$home $node_setting $shown/bin/sample" \
		table "true by the command line, not as root" $(((rounds + 4) / 5)) \
		"codex||$codex sandbox --permission-profile :workspace -- /usr/bin/true" \
		"cleat||$shown/bin/cleat sandbox --rw . -- /usr/bin/true" \
		"srt||$modules/.bin/srt --settings $home/srt.json /usr/bin/true"
}

section_peers() {
	require_no_way_out
	prepare_user
	show_to_user "$folder/node"
	show_to_user "$folder/sandboxes"
	echo
	echo "Node.js $("$shown/node/bin/node" --version)"
	jq -r '"\(.name) \(.version)"' \
		"$shown"/sandboxes/node_modules/{@openai/codex,@anthropic-ai/sandbox-runtime,@microsoft/mxc-sdk}/package.json
	race_programs
	own_table "true through the library, from Node.js, not as root" "$node_setting" "$shown/node/bin/node" \
		"$shown/bench/one-off.mjs" "$rounds" "$shown/sandboxes" "$shown/bin/libcleat.so.1"
}
