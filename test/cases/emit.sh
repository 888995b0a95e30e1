# shellcheck shell=sh disable=SC2016 # machines are commands in single quotes
# --emit.
# shellcheck source=test/lib.sh
. "${here:?}/lib.sh"

KFD='--device /dev/kfd' DRI='--device /dev/dri/renderD'

t 'docker and podman, on a host with no ROCm'
machine 'gpus raphael rx7900xtx rx6700xt; echo device /dev/dri/renderD130 mode=660 uid=0 gid=44 access=EACCES'
gives "$KFD ${DRI}129 ${DRI}130 --group-add 109 --group-add 44" --emit docker
gives "$KFD ${DRI}129 --group-add keep-groups" --emit podman --pick 1
gives "$KFD ${DRI}128 --group-add 109" --emit docker --gpu 0 --redact

t 'an override is numbered as the container will see it'
gives "$KFD ${DRI}130 --group-add 109 --group-add 44 -e HSA_OVERRIDE_GFX_VERSION=10.3.0" --emit docker --targets 1030
gives "$KFD ${DRI}129 ${DRI}130 --group-add 109 --group-add 44 -e HSA_OVERRIDE_GFX_VERSION_2=10.3.0" --emit docker --targets 1030,1100

t "the host's mask limits the GPUs, but neither it nor an override is passed on"
with ROCR_VISIBLE_DEVICES=1 HSA_OVERRIDE_GFX_VERSION=bad
gives "$KFD ${DRI}129 --group-add 109" --emit docker

t "root's podman takes numbers, and the root group is not handed out"
machine 'gpu mi210; echo user 0 0; echo device /dev/kfd mode=666 uid=0 gid=0'
gives "$KFD ${DRI}128 --group-add 109" --emit podman

t 'a card that stops the runtime on the host stays outside'
machine 'gpus rx580 rx7900xtx; rocm 7.2.0'
gives "$KFD ${DRI}129 --group-add 109" --emit docker --rocm /opt/rocm
machine 'gpu mi210'

t 'no container starts without its GPUs'
refuses 1 unsupported --emit docker --targets gfx1100
is "$out" --gpuinfo-failed
refuses 2 "did you mean 'docker'" --emit dokcer
is "$out" --gpuinfo-failed
machine ''
refuses 1 'no AMD GPU' --emit podman
is "$out" --gpuinfo-failed
refuses 1 'no AMD GPU' --emit cdi
is "$out" ''
gives '' --emit labels

t 'CDI'
machine 'gpus mi210 mi210 mi210'
g --emit cdi --gpu 0,2
is "$(echo "$out" | tr -d ' \n')" '{"cdiVersion":"0.5.0","kind":"amd.com/gpu","devices":[{"name":"0","containerEdits":{"deviceNodes":[{"path":"/dev/dri/renderD128"}]}},{"name":"2","containerEdits":{"deviceNodes":[{"path":"/dev/dri/renderD130"}]}},{"name":"all","containerEdits":{"deviceNodes":[{"path":"/dev/dri/renderD128"},{"path":"/dev/dri/renderD130"}]}}],"containerEdits":{"deviceNodes":[{"path":"/dev/kfd"}]}}'

t "labels, as AMD's labeller gives them"
labels() { g --emit labels && flat "$out" | sed 's|amd.com/gpu\.||g; s|feature.node.kubernetes.io/||g'; }
machine 'mi() { gpu mi300x; text $device/product_name "AMD Instinct MI300X (OAM)"; printf "value $device/%s\n" "current_compute_partition SPX" \
	"current_memory_partition NPS1" "available_compute_partition SPX" "available_memory_partition NPS1"; }; mi; mi
	echo value /sys/module/amdgpu/version 6.12.12; echo value /sys/module/amdgpu/srcversion ABC'
is "$(labels)" 'device-id=74a1 product-name=AMD_Instinct_MI300X_OAM family=AI vram=192G simd-count=1216 cu-count=304 driver-version=6.12.12 driver-src-version=ABC compute-memory-partition=spx_nps1 compute-partitioning-supported=true memory-partitioning-supported=true amd-gpu.gfx942=true amd-gpu.one-model=true'
machine 'gpus rx7900xtx rx7800xt rx7800xt'
has "$(labels)" 'family=GC_11_0_0 vram.24G=1 vram.16G=2'
has "$(labels)" 'amd-gpu.gfx1100=true amd-gpu.gfx1101=true amd-gpu.one-model=false'

t 'every label is valid for any name'
for others in '' 'gpu mi210'; do
	for name in '(/"\x1b\xff=' '=x, "y" \x0aamd.com/evil=1 -' "$(printf '%062d' 0)_$(printf '%099d' 0)"; do
		machine "gpu mi210; text \$device/product_name '$name'; $others"
		g --emit labels
		is "$(echo "$out" | grep -cvE '^[a-z.]+/[a-z]([A-Za-z0-9._-]{0,61}[A-Za-z0-9])?=([A-Za-z0-9]([A-Za-z0-9._-]{0,61}[A-Za-z0-9])?)?$')" 0
		lacks "$out" 5eed
	done
done
