# cleat sandbox --preset browser, with Debian's Chromium and Playwright's library. All pages are served here.
# shellcheck shell=bash disable=SC2016,SC2030,SC2031,SC2154 # scripts for the sandbox; variables of the harness

load ../network/helpers

write_page() { # FILE TEXT
	echo "<!doctype html><button style='width: 40px; height: 20px; border: 0'
		onclick=\"document.querySelector('p').textContent = '$2'\"></button><p style='font: 40px sans-serif'></p>" >"$1"
}

visit() { # NAME URL TEXT
	inside --timeout 120s -- node visit.js "$1" "$2"
	assert_success
	assert_json ".text == \"$3\" and .before == 0 and .after > 500 and .widths[0] * 2 < .widths[1]"
	assert_json '.verdict == "You are adequately sandboxed."'
	assert_json '.renderers | any(.pidNamespaces > 1 and .ownNetwork and .mounts == 0 and .ownFilters > 0)'
	[[ $(head -c 4 "$DIR/$1.png") == ?PNG ]]
	assert_equal "$(stat -c %u "$DIR/$1.png")" "$CALLER"
}

browse() {
	cp "$BATS_TEST_DIRNAME/visit.js" "$DIR"
	write_page "$DIR/index.html" 'Clicked inside'
	keep --preset browser --rw "$DIR" --cwd "$DIR" --ro "$WORK/node_modules:/node_modules" --allow a.test
	inside -- sh -c 'python3 -m http.server --bind 127.0.0.1 3000 &'
	wait_for cleat sandbox --in dev -- bash -c ': </dev/tcp/127.0.0.1/3000' 2>/dev/null
	visit inside http://127.0.0.1:3000/ 'Clicked inside'
	visit outside http://a.test/page.html 'Clicked outside'

	inside --timeout 120s -- node visit.js refused http://b.test/page.html
	assert_stderr_has net::ERR_NAME_NOT_RESOLVED
	inside -- df --output=size -BM /dev/shm
	assert_output_has 1024M
	close_kept
}

@test "browser: with its own sandbox on, Chromium loads a page from inside and an allowed one, clicks, and shows text" {
	require tool chromium node
	cp -R "$PLAYWRIGHT_MODULES" "$WORK/node_modules"
	write_page "$WORLD/www/page.html" 'Clicked outside'
	for_both browse
}

@test "browser: without the preset's permit, Chromium finds no sandbox for itself" {
	require tool chromium
	box --timeout 120s --ro /etc/chromium.d -- chromium --headless --disable-background-networking --dump-dom about:blank
	assert_failure
	assert_stderr_has 'No usable sandbox'
}
