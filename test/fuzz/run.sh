#!/bin/sh
# usage: run.sh SECONDS [TARGET...]
# Fuzzes each parser with libFuzzer under ASan and UBSan. The corpus, and any input that fails, stay in .build/fuzz.
set -eu
seconds=$1 out=.build/fuzz machines=test/machines
shift
[ $# -gt 0 ] || set -- properties elf ldcache ids masks conditions capture
# shellcheck source=test/machines/parts.sh
. $machines/parts.sh

mkdir -p $out
program=$out/fuzz-$$
trap 'rm -rf "$program" "$program.root"' EXIT
# shellcheck disable=SC2086 # the flags are words
find src -name '*.c' ! -name complete.c -exec clang $REQUIRED -g -O1 -fsanitize=fuzzer,address,undefined \
	-fno-sanitize-recover=all -o $program test/fuzz/fuzz.c {} +
capture_of 'gpus raphael rx6700xt; other 1002 744c none; rocm 6.4.0; torch 2.6.0+rocm6.2.4; echo VIRTUAL_ENV=/home/user/venv' |
	"$TOOLS/unpack" - $program.root
node=$program.root$NODES/2

seed() { # TARGET
	case $1 in
	properties) printf '%s\n\f' "$(cat "$node/properties")" "$(cat "$node/mem_banks/0/properties")" "$(cat "$node/io_links/0/properties")" \
		PCI_SLOT_NAME=0000:03:00.0 '16.0 GT/s PCIe' 45000 ;;
	elf) cat "$program.root/opt/rocm-6.4.0/lib/libhsa-runtime64.so.1" ;;
	ldcache) cat "$program.root/etc/ld.so.cache" ;;
	ids) printf '1231,\tC1,\tA name\n1002  AMD\n\t1232  Another [name]\nuser:x:0:user,other\n' ;;
	masks) printf '2,GPU-00000000000000a0\f"1,0"\fGPU-XX\f10.3.0\f11.0.0\fHIP_VISIBLE_DEVICES:1+2c0:0,LD_LIBRARY_PATH:/a,nodes:1.2y' ;;
	conditions) printf 'memory_total >= 1.5GiB' ;;
	capture) capture_of 'gpu rx6700xt; other 1002 744c none; rocm 6.4.0 1030; echo HIP_VISIBLE_DEVICES=0; refuse 2 129' ;;
	esac
}

for target; do
	mkdir -p "$out/$target"
	seed "$target" >"$out/$target/seed"
	if FUZZ_TARGET=$target $program -max_total_time="$seconds" -timeout=10 -max_len=8192 -artifact_prefix="$out/$target-" \
		"$out/$target" >"$out/$target.log" 2>&1; then
		echo "$target: $(tail -n 1 "$out/$target.log")"
	else
		tail -n 40 "$out/$target.log"
		exit 1
	fi
done
