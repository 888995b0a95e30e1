# shellcheck shell=sh disable=SC2016 # machines are commands in single quotes
# Finding and judging ROCm. Layouts and targets are those of the real releases.
# shellcheck source=test/lib.sh
. "${here:?}/lib.sh"

LIB=/opt/rocm-6.4.0/lib
in_use() { # STATUS DIR VERSION [ARGUMENT...]
	expected="$1 $2 $3"
	shift 3
	g --kv "$@"
	is "$(sourced rocm_status rocm_dir rocm_version)" "$expected"
}

t "AMD's packages"
directory 'gpu mi210; rocm 6.4.0'
in_use complete $LIB 6.4.0
value rocm_targets gfx908,gfx90a,gfx942,gfx1030,gfx1100,gfx1101,gfx1102,gfx1200,gfx1201
exports ''
rm "$root/opt/rocm-6.4.0/.info/version"
in_use complete $LIB 6.4.0 # from the file names

t 'the order of the search'
directory 'gpu mi210; rocm 6.3.3; rocm 6.4.0; rocm 7.2.0; torch 2.6.0+rocm6.2.4; tarball /a; tarball /b; tarball /c; tarball /conda'
in_use complete /opt/rocm-6.3.3/lib 6.3.3
with LD_LIBRARY_PATH=/none::/c/lib
value rocm_dir /c/lib
with LD_LIBRARY_PATH=/c/lib HIP_PATH=/b
value rocm_dir /b/lib
with ROCM_PATH=/a/ HIP_PATH=/b
value rocm_dir /a/lib
with ROCM_PATH=/a CONDA_PREFIX=/conda
value rocm_dir /conda/lib
exports ''
with CONDA_PREFIX=/conda VIRTUAL_ENV=/home/user/venv
in_use complete $SITE/torch/lib 6.2.4
in_use complete $LIB 6.4.0 --rocm /opt/rocm-6.4.0
in_use complete $LIB 6.4.0 --rocm opt/rocm-6.4.0/lib
exports '' --rocm /opt/rocm
with
rm "$root/opt/rocm" "$root/etc/ld.so.cache"
value rocm_dir /opt/rocm-7.2.0/lib
refuses 0 '/nowhere: no such file' --rocm /nowhere --get rocm_status
is "$out" absent

t 'beside the executable'
machine 'gpu mi210; rocm 6.4.0; echo exe /app/gpuinfo; libraries /app/rocm "7 3 5 3"; kernels /app/rocm/rocblas/library 90a'
exports LD_LIBRARY_PATH=/app/rocm

t "TheRock's packages: subdirectories beside flat files, and packs"
directory 'gpu mi210; tarball /opt/rocm/core-7.14 "1100 1201 942"; tarball /opt/rocm/core-7.9; kernels /opt/rocm/core-7.14/lib/rocblas/library/gfx90a 90a
	echo dir /opt/rocm/core-7.14/lib/rocblas/library/gfx942; for g in 90a 942 1100; do echo file /opt/rocm/core-7.14/.kpack/blas_lib_gfx$g.kpack; done'
in_use complete /opt/rocm/core-7.14/lib 7.14.0
value rocm_targets gfx90a,gfx1100
exports LD_LIBRARY_PATH=/opt/rocm/core-7.14/lib
rm "$root"/opt/rocm/core-7.14/.kpack/*
gives broken --get rocm_status --rocm /opt/rocm/core-7.14

t 'Debian: a versioned kernel directory, a merged index, and no recorded release'
directory 'gpu rx5700xt; cached=yes; libraries /usr/lib/x86_64-linux-gnu "5 2 0 0" .7.31921 ""; k=/usr/lib/x86_64-linux-gnu/rocblas/2.47.0/library
	printf "file $k/%s\n" TensileLibrary.dat Kernels.so-000-gfx1010.hsaco Kernels.so-000-gfx90a-xnack-.hsaco TensileLibrary_gfx1100.co'
in_use complete /usr/lib/x86_64-linux-gnu ''
value rocm_targets gfx90a,gfx1010
exports ''

t 'Fedora, and its modules'
directory 'gpu rx5700xt; libraries /usr/lib64 "6 2 4 2" .2 ""; kernels /usr/lib64/rocblas/library 1100
	only="librocblas libhipblas"; libraries /usr/lib64/rocm/gfx10/lib "6 2 4 2" .2 ""; kernels /usr/lib64/rocm/gfx10/lib/rocblas/library 1010'
in_use complete /usr/lib64 ''
value status unsupported
with LD_LIBRARY_PATH=/usr/lib64/rocm/gfx10/lib
value status ready
finds ''

t 'Nix: a store path for each component'
directory 'gpu mi210; s=/nix/store/abc; all="runpath=$s-rocblas-6.3.3/lib:$s-clr-6.3.3/lib:$s-hsa-6.3.3/lib:$s-comgr-6.3.3/lib"
	for p in hipblas:libhipblas rocblas:librocblas clr:libamdhip64 hsa:libhsa-runtime64 comgr:libamd_comgr; do
		only=${p#*:}; libraries $s-${p%:*}-6.3.3/lib "6 2 4 2" "" $all
	done
	kernels $s-rocblas-6.3.3/lib/rocblas/library 90a; echo link /home/user/.nix-profile $s-hipblas-6.3.3'
with HOME=/home/user
in_use complete /nix/store/abc-hipblas-6.3.3/lib 6.3.3
exports ''
finds ''

t "TheRock's wheels are one install in two directories"
directory 'gpu 8060s; torch 2.9.1+rocm7.10.0; only="libhsa-runtime64 libamdhip64 libamd_comgr"; libraries $SITE/_rocm_sdk_core/lib "7 3 5 3"
	only="librocblas libhipblas"; libraries $SITE/_rocm_sdk_libraries_gfx1151/lib "7 3 5 3"; kernels $SITE/_rocm_sdk_libraries_gfx1151/lib/rocblas/library 1151
	echo value $SITE/_rocm_sdk_core/.info/version 7.10.0'
with VIRTUAL_ENV=/home/user/venv
in_use complete $SITE/_rocm_sdk_libraries_gfx1151/lib 7.10.0
exports ''
finds warning:old-runtime
with
in_use complete $SITE/_rocm_sdk_libraries_gfx1151/lib 7.10.0 --rocm $SITE/_rocm_sdk_core
in_use complete $SITE/_rocm_sdk_libraries_gfx1151/lib 7.10.0 --rocm /home/user/venv

t "a wheel's bare file answers to its soname"
machine 'gpu mi210; torch 2.7.0+rocm6.3; echo elf $SITE/torch/lib/libamdhip64.so 62 64 soname=libamdhip64.so.6
	echo elf $SITE/torch/lib/librocblas.so 62 64 needs=libamdhip64.so.6; echo VIRTUAL_ENV=/home/user/venv'
in_use complete $SITE/torch/lib 6.3

t "Ollama's directory goes on the path only if --rocm names it"
directory 'gpu mi210; libraries /usr/lib/ollama/rocm_v7_2 "7 3 5 3" .2.70200; kernels /usr/lib/ollama/rocm_v7_2/rocblas/library 90a'
in_use complete /usr/lib/ollama/rocm_v7_2 7.2.0
exports ''
exports LD_LIBRARY_PATH=/usr/lib/ollama/rocm_v7_2 --rocm /usr/lib/ollama/rocm_v7_2

t 'a target in some other file name is not support'
directory 'gpu rx5700xt; rocm 6.4.0 1030; k=/opt/rocm-6.4.0/lib/rocblas/library; kernels /opt/rocm-6.4.0/lib/hipblaslt/library 1010
	printf "file $k/%s\n" Kernels.so-000-gfx1010.hsaco TensileLibrary_Type_SS_fallback_gfx1010.hsaco TensileLibrary_gfx1010.co TensileLibrary_gfx908.yaml
	echo link $k/TensileLibrary_lazy_gfx906.dat gone; echo error $k/TensileLibrary_lazy_gfx900.dat empty'
value rocm_targets gfx908,gfx1030
value status unsupported

t 'a generic index serves its family'
machine 'gpu rx6700xt; rocm 7.2.0 10-3-generic'
value rocm_targets gfx1030,gfx1031,gfx1032,gfx1033,gfx1034,gfx1035,gfx1036
exports ''

t 'rocBLAS looks where it is told, and nowhere else'
directory 'gpu rx5700xt; rocm 6.4.0; kernels /mine 1010'
with ROCBLAS_TENSILE_LIBPATH=/mine
value rocm_targets gfx1010
with ROCBLAS_TENSILE_LIBPATH=/wrong
finds error:rocm-broken
is "$fix" 'unset ROCBLAS_TENSILE_LIBPATH'
machine 'gpu mi210; rocm 6.4.0; kernels /opt/rocm-6.4.0/lib/library 906'
value rocm_targets gfx906

t 'each fault of a library is named'
broken() { # COMMAND PROBLEM
	directory "gpu mi210; rocm 6.4.0; ${3-}"
	(cd "$root$LIB" && eval "$1")
	value rocm_status broken
	value backend cpu
	g --libs
	has "$(flat "$out")" "$2"
}
broken 'rm libamdhip64.so.6.1.60400' 'libamdhip64.so.6: a dangling link'
broken ': >librocblas.so.4.1.60400' 'librocblas.so.4: the file is empty'
broken 'echo "INPUT(-lx)" >libhipblas.so.2.1.60400' 'libhipblas.so.2: not an ELF library'
broken 'dd if=librocblas.so.4 of=cut bs=200 count=1 2>/dev/null; mv cut librocblas.so.4' 'librocblas.so.4: the file is truncated'
broken 'rm libamd_comgr*' 'libamd_comgr.so is missing'
broken 'rm libhipblas.so.2' 'the link libhipblas.so.N'
broken 'rm ../../../usr/lib64/libnuma.so.1' 'libhsa-runtime64.so.1 needs libnuma.so.1, which is missing'
finds error:rocm-broken
has "$fix" "apt install libnuma1"
broken 'rm ../../../usr/lib64/libdrm.so.2; ln -s gone ../../../usr/lib64/libdrm.so.2' 'libdrm.so.2: a dangling link'
broken 'rm -r rocblas' 'no kernel index'
broken : 'libhsa-runtime64.so.1: built for another CPU' 'echo elf /opt/rocm-6.4.0/lib/libhsa-runtime64.so.1.1.60400 183 64'

t 'a runtime alone'
machine 'gpu mi210; only="libhsa-runtime64 libamdhip64 libamd_comgr"; rocm 6.4.0'
values hip_index,status '0 no-blas'
machine 'gpu mi210'
values hip_index,status '- no-rocm'

t "the loader passes over another CPU's library, but stops at a damaged one"
directory 'gpu mi210; rocm 6.4.0; echo elf /x/libnuma.so.1 3 32; echo value /y/libnuma.so.1 text'
with LD_LIBRARY_PATH=/x
value rocm_status complete
with LD_LIBRARY_PATH=/y
value rocm_status broken

t 'RPATH is inherited and RUNPATH is not'
hip='elf /opt/rocm-6.4.0/lib/libamd_comgr.so.3.1.60400 62 64 needs=liba.so'
needs='echo elf /deep/liba.so 62 64 needs=libb.so; echo elf /deep/libb.so 62 64 needs=ld-linux-x86-64.so.2'
directory "gpu mi210; rocm 6.4.0; $needs; echo '$hip rpath=\${ORIGIN}/../../../deep'"
value rocm_status complete
directory "gpu mi210; rocm 6.4.0; $needs; echo '$hip runpath=/deep'"
value rocm_status broken
directory "gpu mi210; rocm 6.4.0; $needs; echo '$hip runpath=/deep'; echo cache libb.so /deep/libb.so"
value rocm_status complete

t '--libs'
machine 'gpu mi210; rocm 6.4.0; rocm 7.2.0; echo error /opt/rocm-6.4.0/lib/librocblas.so.4.1.60400 empty'
g --libs --kv
is "$(sourced install0_status install0_in_use install1_dir install1_in_use install1_hipblaslt_targets)" \
	'broken no /opt/rocm-7.2.0/lib yes gfx90a,gfx942,gfx1100,gfx1101'
machine ''
gives 'No ROCm was found.' --libs

t '--targets'
machine 'gpus rx6700xt rx5700xt'
gives 'needs-env unsupported' --get status --targets gfx1030,gfx1100
gives 'ready ready' --get status --targets any
refuses 2 "did you mean 'gfx1100'" --targets gfx11000
