# shellcheck shell=sh disable=SC2016 # machines are commands in single quotes
# Peak rates against published figures, sensors, links and processes.
# shellcheck source=test/lib.sh
. "${here:?}/lib.sh"

near() { # KEY PUBLISHED PERCENT
	g --get "$1"
	if [ "$2" = - ]; then
		is "$out" ''
	else
		holds awk -v found="$out" -v published="$2" -v percent="$3" \
			'BEGIN { exit !(found >= published * (1 - percent / 100) && found <= published * (1 + percent / 100)) }'
	fi
}

# At the advertised clock. An MI250X is two nodes, so its row has half of the card's figures.
while read -r card changes fp32 fp16 int8 bandwidth; do
	t "published peaks of $card $changes"
	machine "gpu $card '$changes'"
	near fp32_tflops "$fp32" 2
	near fp16_tflops "$fp16" 2
	near int8_tops "$int8" 2
	near bandwidth_gbs "$bandwidth" 3
done <<END
rx5700xt  mhz=1905 9.75  19.51  -      448
rx6700xt  mhz=2581 13.21 26.43  52.9   384
rx6900xt  mhz=2250 23.04 46.08  92.2   512
rx7800xt  mhz=2430 37.32 74.6   74.6   624
rx7900xtx mhz=2500 61.44 123    123    960
rx9070xt  mhz=2970 48.66 194.6  389    640
radeonvii mhz=1800 13.8  27.7   55.3   1024
mi100     mhz=1502 23.07 184.6  184.6  1229
mi210     mhz=1700 22.63 181.0  181.0  1638
mi210     cus=110  23.94 191.5  191.5  1638
mi300x    mhz=2100 163.4 1307.4 2614.9 5300
mi355x    mhz=2400 157.3 2500   5033   8000
780m      mhz=2700 8.29  16.59  16.6   -
8060s     mhz=2900 29.7  59.4   59.4   -
END

t 'a partition gets its share'
machine 'gpu mi300x partitions=8 present=1'
near fp16_tflops 163.4 2
near bandwidth_gbs 662.5 3
machine 'gpu mi300x partitions=2 present=1; echo value $device/current_compute_partition DPX'
near bandwidth_gbs 2650 3

t 'memory that the target alone does not tell'
machine 'gpu rx580; gpu rx580 id=7300 bus=4096 mclk=500; gpu rx5700xt id=7340 bus=128 mclk=1500; gpu rx7600 mclk=100'
values bandwidth_gbs '224 GB/s 512 GB/s 96 GB/s -'

t 'unknown is not zero'
machine 'gpu rx7600 mhz=0; gpu rx7600 target=140000'
values clock_mhz,fp32_tflops,family,matrix,bf16 '- - RDNA3 wmma yes 2356 MHz - - - -'

t 'instructions and hipBLASLt'
machine 'gpus rx6900xt mi210 mi300x rx7900xtx rx9070xt; rocm 6.4.0'
values matrix,bf16,fp8,hipblaslt 'none no no no mfma yes no yes mfma yes yes yes wmma yes no yes wmma yes yes no'

t 'sensors'
directory 'gpus rx7900xtx mi300x; echo value $device/hwmon/hwmon3/temp2_input -2600; echo value $device/hwmon/hwmon3/power1_input 142500000
	echo value $port/vendor 0x1b36; echo value $device/current_link_width 0; echo value $device/current_link_speed Unknown'
rm "$root"/sys/bus/../devices/pci*/*/0000:04:00.0/hwmon/hwmon3/temp1_input "$root"/sys/devices/pci*/*/0000:04:00.0/hwmon/hwmon3/power1_average
values power_state,busy_percent,temp_c,power_w,pcie_width,pcie_gts 'active 7% 45C 21W 16 16.0 GT/s active 7% -3C 143W - -'
machine 'gpu rx7600; echo error $device/gpu_busy_percent EBUSY'
values busy_percent,temp_c '- 45C'

t 'a sleeping GPU is not woken'
directory 'gpu rx7900xtx; rocm 6.4.0; echo value $device/power/runtime_status suspended'
g
has "$out" asleep
program=$TOOLS/faulty
with FAULT_LOG="$work/log"
for mode in --json --doctor --check --capture; do
	g $mode
	has "$(cat "$work/log")" runtime_status
	is "$(grep -cE '^open.*(hwmon|link_|busy|dev/dri|dev/kfd)' "$work/log")" 0
done
program=$GPUINFO

t 'the topology'
machine 'sockets=2; gpu mi210 hive=7; gpu mi210 hive=7; gpu mi210; gpu mi300x partitions=2 socket=1 hive=9'
g --topology
has "$(flat "$out" | tr -d '?')" 'GPU 0 1 2 3-4 NUMA HIVE PCI 0 X xGMI PCIe SYS 0 0 0000:03:00.0 1 xGMI X PCIe SYS 0 0 0000:04:00.0 2 PCIe PCIe X SYS 0 - 0000:05:00.0 3-4 SYS SYS SYS X 1 1'
g --topology --json --gpu 2,3,4
has "$(flat "$out")" '"gpus": [3, 4], "numa": 1, "hive": "9", "links": ["socket", "self"]'
machine 'gpus mi100 mi100; text $node/io_links/0/properties "type 11" "node_to 1"; echo value $device/numa_node 3'
g --topology --kv
has "$out" "card1_numa=3${nl}card1_hive=${nl}card1_links=xgmi,self"

t 'processes'
held='gpus mi210 mi210; p=/sys/class/kfd/kfd/proc; echo value $p/77/vram_1000 0; echo value $p/77/vram_1001 2147483648; echo value /proc/77/comm python3
	echo value $p/900/vram_1000 4096'
directory "$held; echo link /proc/self/ns/pid 'pid:[4026531836]'"
gives 'PID GPU MEMORY COMMAND 77 1 2.0 GiB python3 900 0 4.0 KiB -' --processes
g --processes --kv --gpu 0
is "$(sourced process0_pid process0_gpu process0_memory process0_command process1_pid)" '900 0 4096  '
machine "$held; echo link /proc/self/ns/pid 'pid:[4026532999]'"
g --processes
lacks "$out" python3
machine "without=129; $held"
g --processes
lacks "$out" 77
machine 'gpu mi210; echo error /sys/class/kfd/kfd/proc EACCES'
refuses 3 'cannot be listed' --processes
