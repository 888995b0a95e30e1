#!/bin/sh
# usage: run.sh [CASE...]
# Runs test/cases/CASE.sh, or all of them. `make test` sets GPUINFO and TOOLS. RUN may name an emulator.
set -u
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d) || exit 1
work=$(cd "$work" && pwd -P)
trap 'chmod -R u+rwX "$work"; rm -rf "$work"' EXIT
trap 'exit 130' INT TERM
mkdir "$work/machines"
: >"$work/results"

if [ $# = 0 ]; then
	for file in "$here"/cases/*.sh; do
		[ "${file##*/}" = replay.sh ] || set -- "$@" "$(basename "$file" .sh)"
	done
	set -- "$@" replay # last, since it replays the machines of the others
fi
for suite; do
	echo "$suite"
	# shellcheck disable=SC1090 # each case is checked by itself
	(. "$here/cases/$suite.sh" && : >"$work/$suite.finished")
	[ -e "$work/$suite.finished" ] || { echo "FAIL $suite stopped early" && echo fail >>"$work/results"; }
done
count() { grep -c "^$1" "$work/results"; }
[ "$(count skip)" = 0 ] || sed -n 's/^skip/skipped:/p' "$work/results"
echo "$(count pass) passed, $(count fail) failed"
[ "$(count fail)" = 0 ] && [ "$(count pass)" -gt 0 ]
