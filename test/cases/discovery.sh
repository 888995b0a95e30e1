# shellcheck shell=sh disable=SC2016 # machines are commands in single quotes
# Finding GPUs and naming them.
# shellcheck source=test/lib.sh
. "${here:?}/lib.sh"

t 'no GPU is an answer'
machine ''
value gpu_count 0
value backend cpu
value driver absent
gives 'export GPUINFO_BACKEND=cpu; export GPUINFO_COUNT=0;' --env

t 'a desktop'
directory 'gpus raphael rx7900xtx; rocm 6.4.0'
values index,node,gfx,family,type,pci,device_id,cus '0 1 gfx1036 RDNA2 integrated 0000:03:00.0 164e 2 1 2 gfx1100 RDNA3 discrete 0000:04:00.0 744c 96'
values uuid,render '- /dev/dri/renderD128 GPU-5eed000000000002 /dev/dri/renderD129'
value driver loaded
value driver_version ''
value kernel 6.12.0

t 'a DKMS driver, and a built-in one'
machine 'gpu mi210; echo value /sys/module/amdgpu/version 6.12.12'
value driver_version 6.12.12
machine 'echo dir /sys/module/amdgpu/parameters'
value driver loaded
machine 'echo value /sys/module/amdgpu/initstate going'
value driver absent

t 'many sockets, numeric order and a hex stepping'
directory 'sockets=4; repeat 8 gpu mi210'
values node '4 5 6 7 8 9 10 11'
gives gfx90a --get gfx --gpu 7

t 'an old kernel has no gfx_target_version, and the device id outranks a wrong one'
machine 'gpu vega56 target=0; gpu cezanne target=90002; gpu rx7600 id=740f; gpu rx7600 id=ffff target=0'
values gfx 'gfx900 gfx90c gfx1102 -'

t 'the old node that is both CPU and GPU'
machine 'driver; text $NODES/0/properties "cpu_cores_count 4" "simd_count 32" "mem_banks_count 0" "simd_per_cu 4" "device_id 39028" \
	"location_id 8" "drm_render_minor 128" "max_engine_clk_fcompute 800"; echo device /dev/dri/renderD128'
values node,gfx,type,cus,memory_total,status '0 gfx801 integrated 8 - too-old'

t 'a PCI domain, with and without the DRM link'
machine 'gpu_number=300; driver; gpu mi210 minor=128; echo "file /sys/class/drm/renderD128"'
value pci 0001:2f:00.0

t 'a copy of sysfs that has only card directories'
machine 'gpu rx6700xt; echo "file /sys/class/drm/renderD128"; echo "file /sys/bus/pci/devices/0000:03:00.0"; echo "link /sys/class/drm/card9/device $device"'
value name 'AMD Radeon RX 6700 XT'

t 'partitions'
directory 'gpu mi300x partitions=8; gpu mi300x partitions=8 present=7; rocm 6.4.0'
value gpu_count 15
value card_count 2
value model_count 1
gives '0000:0b:00.0 1 38 24.0 GiB - -' -n -o pci,partition,cus,memory_total,memory_used,busy_percent --gpu 9
value usable_memory_free ''
g
has "$(flat "$out")" '8-14 AMD Instinct MI300X gfx942 7 x 24.0 GiB'

t 'used memory comes from DKMS if it is there'
machine 'gpu rx7600; gpu rx7600; echo value $node/mem_banks/0/used_memory 1000'
value memory_used '1073741824 1000'
value memory_free '7499415552 8573156376'

t "an APU's pool is its GTT, or its carve-out"
machine 'gpu 8060s; gpu 780m memory=4294967296; echo value $device/mem_info_gtt_total 16000000000'
value memory_total '65298337792 4294967296'
value memory_used '16777216 1073741824'
value vram_total '536870912 4294967296'

t 'integrated or discrete never goes by size'
machine 'gpu rx7600 memory=536870912; gpu 8060s; gpu mi300x id=74a0; gpu rx7600 target=140000; echo file $device/board_info; gpu rx7600 target=140000'
values type 'discrete integrated integrated discrete -'

t 'names go by id and revision'
machine 'gpu rx7900xtx; gpu rx7900xtx revision=cc; gpu rx7900xtx revision=ce; gpu rx7900xtx revision=77'
value name 'AMD Radeon RX 7900 XTX AMD Radeon RX 7900 XT AMD Radeon RX 7900 GRE AMD GPU 744c'
value model_count 4

t 'without the revision there is no guess'
directory 'gpus rx7900xtx mi210'
rm "$root"/sys/devices/pci*/*/*/revision
value name 'AMD GPU 744c AMD Instinct MI210'

t "the system's files name what the table lacks"
machine 'gpu rx7600 id=7ff1; gpu rx7600 id=7ff2; text $device/product_name "A Board"; gpu rx7600 id=7ff3; gpu raphael; other 10de 2704 nvidia
	text /usr/share/libdrm/amdgpu.ids 1.0.0 "7FF1,\\x09C0,\\x09Wrong" "7FF1,\\x09CF,\\x09AMD Right"
	text /usr/share/hwdata/pci.ids "# ids" "1001  Other" "\\x097ff3  Wrong" "1002  AMD" "\\x097ff3  Chip [A/B]" "10de  NVIDIA" "\\x092704  AD103" "C 03  Display"'
value name 'AMD Right A Board AMD Chip [A/B] AMD Radeon Graphics 164e'
g --kv
has "$out" "other0_name=AD103$nl"

t 'other vendors are listed apart'
directory 'other 10de 2704 nvidia; other 1a03 2000 ast; repeat 2 gpu mi210'
value gpu_count 2
value other_count 2
value vendors amd,nvidia
g
has "$out" 'ASPEED device 2000 at 0000:f2:00.0, driver ast'

t 'a damaged file costs only its own values, and is named'
damage() { # FILE CONTENT KEYS VALUES
	directory 'gpus rx7900xtx mi210; rocm 6.4.0'
	printf '%b' "$2" >"$root/$1"
	g -n -o "$3,status"
	is "$status $(flat "$out" | sed 's/^ //')" "0 $4"
	has "$err" "${1##*/}: "
}
card=sys/devices/pci0000:00/0000:00:00.3/0000:03:00.0
damage $NODES/1/properties '' gfx '- blocked gfx90a blocked'
g --env
has "$out" GPUINFO_COUNT=0
damage $NODES/1/properties 'simd_count 192\nsimd_per_cu 2\ngfx_target_version 1100' gfx,cus '- 96 blocked gfx90a 104 blocked'
damage $NODES/1/properties '\0377\0000\0001 garbage' gfx '- blocked gfx90a blocked'
damage $NODES/1/properties "$(sed -n "\\|^text $NODES/1/properties|,/unique/s/^| //p" "$base" | sed 's/fcompute.*/fcompute -1/')\\n" gfx,clock_mhz \
	'gfx1100 - ready gfx90a 1700 MHz ready'
exports ''
damage $NODES/0/properties 'x' gfx 'gfx1100 blocked gfx90a blocked'
damage $NODES/1/mem_banks/0/properties 'heap_type 1\nsize_in_bytes 99999999999999999999\n' memory_total '- blocked 64.0 GiB blocked'
damage $card/mem_info_vram_used 'many\n' memory_used '- ready 1.0 GiB ready'
damage $card/gpu_busy_percent '101\n' busy_percent '- ready 7% ready'
damage $card/current_link_speed 'fast\n' pcie_gts '- ready 16.0 GT/s ready'
damage $card/power/runtime_status '?\n' temp_c '- ready 45C ready'
damage $card/hwmon/hwmon3/temp1_input '' temp_c '- ready 45C ready'

t 'an error that may pass gives no exports'
machine 'gpus mi210 rx6700xt; rocm 6.4.0; echo error $NODES/1/properties EIO'
g -n -o gfx,status
is "$status $(flat "$out")" '0 - - gfx1031 -'
g
lacks "$out" Recommended
finds error:bad-data
refuses 3 'could be wrong' --env
is "$out" 'false;'

t 'padding with NUL bytes is not damage'
directory 'gpu rx6900xt'
printf '12\n\0\0\0\0' >"$root/$card/gpu_busy_percent"
value busy_percent 12
