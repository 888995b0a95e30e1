# shellcheck shell=sh
# Every machine of the other cases, in every mode: its capture gives the same bytes and exit status as the machine.
# Each is tried as the capture that it was written as, and as a directory.
# shellcheck source=test/lib.sh
. "${here:?}/lib.sh"

modes='--json
--env
--libs --json
--doctor --json
--check
--topology --kv
--processes --json
--emit docker
--emit cdi
--emit labels
--get status
--pick 1'

all_modes() { # ROOT
	# shellcheck disable=SC2016,SC2086 # the inner shell expands these; RUN is words
	clean sh -c 'modes=$1; shift; echo "$modes" | while read -r mode; do "$@" $mode 2>&1 </dev/null; echo "$mode: $?"; done' \
		sh "$modes" $RUN "$GPUINFO" --root "$1"
}

replays() {
	g --capture --no-redact
	printf '%s\n' "$out" >"$work/recorded"
	all_modes "$root" >"$work/first"
	all_modes "$work/recorded" >"$work/second"
	cmp -s "$work/first" "$work/second" && grep -q '^--pick 1: [0-3]$' "$work/first"
	verdict $? "$(diff "$work/first" "$work/second" | head -n 10)"
}

machine 'gpus raphael rx6700xt; rocm 6.4.0'
cksum "$work"/machines/* | sort -u -k 1,2 | cut -d ' ' -f 3- |
	awk -v emulated="$RUN" 'emulated == "" || NR % 8 == 1' >"$work/distinct" # an emulator takes too long for all
while read -r capture; do
	t "${capture##*/}"
	root=$capture vars=''
	replays
	root=$work/unpacked vars=$(grep -E '^[A-Za-z_0-9]+=' "$capture")
	rm -rf "$root"
	$RUN "$TOOLS/unpack" "$capture" "$root" || exit 1
	replays
done <"$work/distinct"
