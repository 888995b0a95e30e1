#!/bin/sh
# usage: run.sh [CASE...]
# Runs test/cases/CASE.sh, or all of them. `make test` sets GPUINFO and TOOLS. RUN may name an emulator.
# JOBS cases run at a time; the default is the number of CPUs. With FAIL_FAST=1, the first failure ends the run.
set -u
here=$(cd "$(dirname "$0")" && pwd)
JOBS=${JOBS:-$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN 2>/dev/null || echo 1)}
case $JOBS in 0* | *[!0-9]*) echo "JOBS must be a number above 0, not '$JOBS'" >&2 && exit 2 ;; esac
for suite; do
	[ -f "$here/cases/$suite.sh" ] || { echo "there is no test/cases/$suite.sh" >&2 && exit 2; }
done
if [ $# = 0 ]; then
	for file in "$here"/cases/*.sh; do
		file=${file##*/}
		set -- "$@" "${file%.sh}"
	done
fi

# Each case has a directory of its own, $work. They share $common, which has the results and the machines made so far.
common=$(mktemp -d) || exit 1
common=$(cd "$common" && pwd -P)
trap 'rm -rf "$common" 2>/dev/null || { chmod -R u+rwX "$common"; rm -rf "$common"; }' EXIT
trap ': >"$common/stop"; wait; exit 130' INT TERM
mkdir "$common/machines" "$common/claims"
: >"$common/results"

# Succeeds for the first worker that asks. It is `true`, since `:` would end the shell when the file exists.
claim() { # TASK
	[ ! -e "$common/stop" ] || return 1
	set -C
	true 2>/dev/null >"$common/claims/$1"
	set -- $?
	set +C
	return "$1"
}

run_case() { # CASE DIRECTORY
	suite=$1 work=$common/$2
	mkdir "$work"
	# shellcheck disable=SC1090 # each case is checked by itself
	(. "$here/cases/$suite.sh" && : >"$work.finished") >"$work.log" 2>"$work.errors"
	# A misspelt check or a file that was never written would else pass unseen.
	if [ -s "$work.errors" ]; then
		{ echo "FAIL $suite wrote to stderr:" && cat "$work.errors"; } >>"$work.log"
		echo fail >>"$common/results"
	fi
	if [ ! -e "$work.finished" ] && [ ! -e "$common/stop" ]; then
		echo "FAIL $suite stopped early" >>"$work.log"
		echo fail >>"$common/results"
	fi
	cat "$work.log"
}

in_each_worker() { # COMMAND...
	worker=0
	while [ $((worker += 1)) -le "$JOBS" ]; do "$@" & done
	wait
}

take_cases() {
	for name; do
		if [ "$name" != replay ] && claim "case-$name"; then
			echo "$name"
			run_case "$name" "case-$name"
		fi
	done
}
share_replay() { run_case replay "replay-$worker"; }

in_each_worker take_cases "$@"
# Last, since it replays the machines of the others. Each worker runs it, and they claim the machines one by one.
case " $* " in *' replay '*) echo replay && in_each_worker share_replay ;; esac

count() { grep -c "^$1" "$common/results"; }
sed -n 's/^skip/skipped:/p' "$common/results" | sort
echo "$(count pass) passed, $(count fail) failed, $(count skip) skipped"
[ "$(count fail)" = 0 ] && [ "$(count pass)" -gt 0 ]
