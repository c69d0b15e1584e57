# Gives each test the Python package, installed by pip outside the checkout, on top of ../library/helpers.bash.
#	$PYTHON			the interpreter, which finds the package through $PYTHONPATH
#	$PROGRAMS/tests		a copy of the folder python, as the user may be unable to read the checkout
#	unit_tests MODULE	runs that file of the folder, as root and as the user. Any warning fails it.
# shellcheck shell=bash disable=SC2154 # variables of the harness

# shellcheck source-path=SCRIPTDIR
source "${BASH_SOURCE[0]%/*}/../library/helpers.bash"

PYTHON=/usr/bin/python3

# pip builds in the folder that it is given, so it gets a copy.
install_package() {
	local text
	cp -R "$CHECKOUT/contrib/python" "$WORK/package"
	text=$("$PYTHON" -m pip install --isolated --no-cache-dir --no-index --no-build-isolation \
		--target "$PROGRAMS/site" "$WORK/package" 2>&1) || fail "$text" || return
	cp -R "$CHECKOUT/tests/bindings/python" "$PROGRAMS/tests"
	chmod -R a+rX "$PROGRAMS"
}

setup() {
	library_setup
	require no-sanitizer
	require controller memory pids
	require tool "$PYTHON" /usr/bin/pip3
	[[ -d $PROGRAMS/tests ]] || install_package
	export PYTHONPATH=$PROGRAMS/site:$PROGRAMS/tests PYTHONDONTWRITEBYTECODE=1 PYTHONWARNINGS=error
}

run_module() {
	cd "$DIR" || return
	client "$PYTHON" -X dev -m unittest "$MODULE"
	assert_success
	# Python only prints what goes wrong in a finalizer or a thread, so there must be nothing but the summary.
	assert_match "$stderr" $'^\\.+\n-+\nRan [0-9]+ tests? in [0-9.]+s\n\nOK$'
}

unit_tests() { # MODULE
	MODULE=$1
	for_both run_module delegated
}
