# shellcheck shell=sh disable=SC2154 # who sources this sets $fixtures
# Made-up ELF files and bundles, in the words that test/tools/offload.c reads.

# Sections lie at $START and after it. WORD=4 makes a 32-bit file.
START=4112 # not a multiple of 4096, as with clang's new driver
WORD=8

elf_header() { # TYPE SEGMENTS SECTION-TABLE SECTIONS
	echo "7f =ELF 0$((WORD / 4)) 01 01 @16 2:$1 2:62 4:1 $WORD:0 $WORD:64 $WORD:$3 4:0 2:64" \
		"2:$((WORD * 6 + 8)) 2:$2 2:$((WORD * 6 + 16)) 2:$4 2:1"
}

section_row() { echo "4:$1 4:$2 $WORD:0 $WORD:0 $WORD:$3 $WORD:$4 8:0 $WORD:0 $WORD:0"; } # NAME TYPE OFFSET SIZE

# The names are at 512 and the table at 1024.
sections() ( # 'NAME TYPE OFFSET SIZE'...
	elf_header 3 0 1024 $(($# + 2))
	names='00 =.shstrtab 00' names_size=11
	echo "@$((1024 + 2 * (WORD * 6 + 16)))"
	for row; do
		# shellcheck disable=SC2086 # the row is words
		section_row $names_size ${row#* }
		row=${row%% *}
		names="$names =$row 00" names_size=$((names_size + ${#row} + 1))
	done
	echo "@$((1024 + WORD * 6 + 16)) $(section_row 1 3 512 $names_size) @512 $names"
)

fat() { sections ".hip_fatbin 1 $START $1" && echo "@$((START + $1))"; } # SIZE

# A table, for objects of 16 bytes from 4096 on. It leaves its length in $table_size.
table() { # NAME...
	echo "=__CLANG_OFFLOAD_BUNDLE__ 8:$(($# + 1)) 8:4096 8:0 8:5 =host-"
	object=4096 table_size=61
	for name; do
		case $name in gfx*) name=hipv4-amdgcn-amd-amdhsa--$name ;; esac
		echo "8:$object 8:16 8:${#name} =$name"
		object=$((object + 16)) table_size=$((table_size + 24 + ${#name}))
	done
}

object() { echo "7f =ELF 02010140 8:$(($1 - 2))"; } # VERSION

# It takes two pages.
plain() { # PAGE VERSION NAME...
	at=$((START + $1 * 4096)) version=$2
	shift 2
	echo "@$at"
	table "$@"
	echo "@$((at + 4096))"
	for name; do object "$version"; done
}

# Version 3. The frame has a raw block, a run of zeros and a raw block, and a version 5 object comes first.
compressed() { # PAGE NAME...
	at=$((START + $1 * 4096))
	shift
	echo "@$((at + 41))"
	table "$@"
	echo "3:$(((4096 - table_size) * 8 + 2)) 00 3:$((16 * 8 + 1)) $(object 5)"
	echo "@$at =CCOB 2:3 2:1 8:$((table_size + 64)) 8:$object 8:0 28b52ffd 00 50 3:$((table_size * 8))"
}

from_clang() { echo "@$((START + $1 * 4096))" && grep -v '^#' "$fixtures/clang.hex"; } # PAGE; it takes one

kpack() { # SIZE WORD...
	sections ".hip_fatbin 8 $START 99999999" ".rocm_kpack_ref 1 $START $1"
	echo "@$((START + $1)) @$START"
	shift
	echo "$@"
}

# A line for each: checksum, size, features and bytes.
frames() { awk -v RS= '!/^#/ { $1 = $1; print }' "$fixtures/frames.hex"; }
