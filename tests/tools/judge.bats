# contrib/judge: every verdict in every language.
# shellcheck shell=bash disable=SC2030,SC2031,SC2034,SC2154 # variables of the harness
# shellcheck disable=SC2317 # each source_of is called by assert_program

load ../integration/helpers
load ../integration/sandbox
load ../integration/judge

TEST_SECONDS=1800 # under emulation, Java's two dozen compilations take over ten minutes

# Each language defines `source_of`, which makes a program of some statements, and sets $FILE and the statements below.
assert_program() { # VERDICT STATEMENTS
	assert_verdict "$1" "$FILE" "$(source_of "$2")"
}

every_verdict() {
	local statements INTERACTOR=''
	assert_program accepted "$ADD"
	assert_program accepted "$RECURSE"
	assert_program "wrong answer" "$MISTAKE"
	assert_program "compile error" ')'
	assert_program "runtime error" "$ADD; $CRASH"
	TIME_LIMIT=2s assert_program "time limit exceeded" "$SPIN"
	for statements in "${HOARD[@]}"; do assert_program "memory limit exceeded" "$statements"; done
	assert_program "output limit exceeded" "$FLOOD"

	use_interactor
	assert_program accepted "$ADD"
	assert_program "runtime error" "$CRASH"
	assert_program "wrong answer" "$MISTAKE; $LISTEN; $CRASH"
	TIMEOUT=2s assert_program "time limit exceeded" "$LISTEN"

	# The language also serves for an interactor, here one that accepts whatever comes.
	INTERACTOR=$WORK/$FILE
	source_of "$LISTEN" >"$INTERACTOR"
	assert_program accepted "$MISTAKE"
}

@test "judge: C" {
	judge_setup cc python3
	source_of() {
		echo "#include <stdio.h>
			#include <stdlib.h>
			int depth(int n) { volatile char frame[200]; frame[199] = 1; return n ? depth(n - 1) + frame[199] : 0; }
			int main(void) { $1; }"
	}
	FILE=a.c
	ADD='int a, b; scanf("%d %d", &a, &b); printf("%d\n", a + b); fflush(stdout)'
	RECURSE='printf("%d\n", depth(200000) / 40000)'
	MISTAKE='puts("6"); fflush(stdout)'
	LISTEN='while (getchar() != EOF)'
	CRASH='abort()'
	SPIN='for (;;)'
	FLOOD='for (;;) puts("5555555555555555")'
	HOARD=('volatile char *all = malloc(1 << 29); for (int i = 0; i < 1 << 29; i += 4096) all[i] = 1'
		'volatile char *all = malloc(1L << 50); *all = 1'
		'volatile char *all = calloc(1 << 25, 1 << 25); *all = 1'
		'volatile char *all = realloc(malloc(1), 1L << 50); *all = 1')
	for_both every_verdict delegated
}

@test "judge: C++" {
	judge_setup c++ python3
	source_of() {
		echo "#include <iostream>
			#include <vector>
			using namespace std;
			int depth(int n) { volatile char frame[200]; frame[199] = 1; return n ? depth(n - 1) + frame[199] : 0; }
			int main() { $1; }"
	}
	FILE=a.cpp
	ADD='int a, b; cin >> a >> b; cout << a + b << endl'
	RECURSE='cout << depth(200000) / 40000'
	MISTAKE='cout << 6 << endl'
	LISTEN='while (cin.get() != EOF)'
	CRASH='vector<int>().at(1)'
	SPIN='for (volatile int i = 0;; i = 1)'
	FLOOD='for (;;) cout << string(1000, 53)'
	HOARD=('vector<char> all(1 << 29, 1); cout << all[cin.get()]' 'vector<char> all(1L << 50); cout << all[cin.get()]')
	for_both every_verdict delegated
	assert_verdict accepted a.cc $'#include <bits/stdc++.h>\nint main() { std::cout << 5; }'
}

@test "judge: Python" {
	judge_setup python3
	source_of() {
		# Only a call through C code, such as the cache, uses the stack. Two versions forbid that at any real depth.
		printf '%s\n' 'import functools, sys' 'def depth(n): return n and depth(n - 1) + 1' \
			'if sys.version_info[:2] not in ((3, 12), (3, 13)): depth = functools.cache(depth)' \
			'if __name__ == "__main__":' "    $1"
	}
	FILE=a.py
	ADD='print(sum(map(int, input().split())), flush=True)'
	RECURSE='print(depth(200000) // 40000)'
	MISTAKE='print(6, flush=True)'
	LISTEN='sys.stdin.read()'
	CRASH='1 / 0'
	SPIN='while True: pass'
	FLOOD='while True: print("5" * 1000)'
	HOARD=('"5" * 2**29' '[5] * 2**50')
	for_both every_verdict delegated
}

@test "judge: Java" {
	judge_setup java javac jar python3
	source_of() {
		echo "import java.util.*;
			public class Main {
			static int depth(int n) { return n == 0 ? 0 : depth(n - 1) + 1; }
			static void hoard(int n) { var all = new ArrayList<int[]>(); while (n-- > 0) all.add(new int[256]); }
			static void hoardBelow(int n) { if (n == 0) hoard(1 << 19); else hoardBelow(n - 1); }
			public static void main(String[] arguments) throws Exception { $1; } }"
	}
	FILE=a.java
	ADD='var in = new Scanner(System.in); System.out.println(in.nextInt() + in.nextInt())'
	RECURSE='System.out.println(depth(200000) / 40000)'
	MISTAKE='System.out.println(6)'
	LISTEN='System.in.readAllBytes()'
	CRASH='throw new Exception()'
	SPIN='for (;;)'
	FLOOD='for (;;) System.out.println("5".repeat(1000))'
	HOARD=('hoardBelow(2000)' 'var all = new long[1 << 30]' 'new Thread(() -> hoard(1 << 19)).start()')
	for_both every_verdict delegated
	# Garbage is not held against a program: the JVM sees the limit, and collects before it gets there.
	assert_program accepted "for (int i = 0; i < 10; i++) hoard(100000); $ADD"
	assert_verdict accepted Sum.java 'public class Sum { public static void main(String[] a) { System.out.println(5); } }'
}
