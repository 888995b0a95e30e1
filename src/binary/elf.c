/* Reads the dynamic section of a shared library, through its program headers as the loader does. */
#include "binary.h"

#include <string.h>

enum { TYPE_SHARED = 3, SEGMENT_LOAD = 1, SEGMENT_DYNAMIC = 2 };
enum { TAG_NEEDED = 1, TAG_STRTAB = 5, TAG_STRSZ = 10, TAG_SONAME = 14, TAG_RPATH = 15, TAG_RUNPATH = 29 };
enum { TAG_VERNEED = 0x6ffffffe };
enum { MAX_SEGMENTS = 128, MAX_TAGS = 512, MAX_STRING = 16384, MAX_VERSIONS = 512 };

struct segment {
	uint64_t type, offset, address, size;
};

struct parser {
	const struct byte_source *source;
	int error;
	bool big_endian;
	size_t word; /* 4 or 8 bytes */
	struct segment segments[MAX_SEGMENTS];
	size_t segment_count;
	uint64_t strings, strings_size;
};

static bool in_file(const struct parser *p, uint64_t offset, uint64_t length)
{
	return offset <= p->source->size && length <= p->source->size - offset;
}

/* After an error, reads give zeros and the first error stays. */
static void fetch(struct parser *p, uint64_t offset, void *to, size_t length)
{
	if (!p->error)
		p->error = in_file(p, offset, length) ? p->source->read(p->source, offset, to, length) : ERR_CUT;
	if (p->error)
		memset(to, 0, length);
}

static void require(struct parser *p, bool holds, int error)
{
	if (!holds && !p->error)
		p->error = error;
}

static uint64_t number(const struct parser *p, const uint8_t *bytes, size_t length)
{
	uint64_t value = 0;

	for (size_t i = 0; i < length; i++)
		value = value << 8 | bytes[p->big_endian ? i : length - 1 - i];
	return value;
}

static void read_segments(struct parser *p, const uint8_t *header)
{
	const bool wide = p->word == 8;
	const size_t size = wide ? 56 : 32, count = (size_t)number(p, header + (wide ? 56 : 44), 2);
	uint8_t table[MAX_SEGMENTS * 56];

	require(p, count <= MAX_SEGMENTS && number(p, header + (wide ? 54 : 42), 2) == size, ERR_CUT);
	if (p->error)
		return;
	fetch(p, number(p, header + 24 + p->word, p->word), table, count * size);
	for (; p->segment_count < count; p->segment_count++) {
		const uint8_t *row = table + p->segment_count * size;
		const struct segment segment = { number(p, row, 4), number(p, row + p->word, p->word),
						 number(p, row + 2 * p->word, p->word),
						 number(p, row + 4 * p->word, p->word) };

		require(p, segment.type != SEGMENT_LOAD || in_file(p, segment.offset, segment.size), ERR_CUT);
		p->segments[p->segment_count] = segment;
	}
}

static uint64_t file_offset(struct parser *p, uint64_t address)
{
	for (size_t i = 0; i < p->segment_count; i++) {
		const struct segment *s = &p->segments[i];

		if (s->type == SEGMENT_LOAD && address >= s->address && address - s->address < s->size)
			return s->offset + (address - s->address);
	}
	require(p, false, ERR_CUT);
	return 0;
}

static const char *string_at(struct parser *p, uint64_t index)
{
	char text[MAX_STRING];

	require(p, index < p->strings_size, ERR_CUT);
	for (size_t room = 256; !p->error && room <= sizeof text; room *= 8) {
		const size_t length = p->strings_size - index < room ? (size_t)(p->strings_size - index) : room;

		fetch(p, p->strings + index, text, length);
		if (memchr(text, 0, length))
			return text_copy(text, strlen(text));
	}
	require(p, false, ERR_CUT);
	return "";
}

/* The version records have one layout in both classes: a chain of files, each with a chain of versions. */
static uint32_t highest_glibcxx(struct parser *p, uint64_t file)
{
	uint64_t highest = 0, step = 1;
	uint8_t record[16];

	for (size_t budget = MAX_VERSIONS; step && budget; file += step) {
		fetch(p, file, record, sizeof record);
		step = number(p, record + 12, 4);
		uint64_t at = file, next = number(p, record + 8, 4);

		for (budget--; next && budget; budget--) {
			uint64_t n = 0;

			at += next;
			fetch(p, at, record, sizeof record);
			next = number(p, record + 12, 4);
			if (parse_number(text_after(string_at(p, number(p, record + 8, 4)), "GLIBCXX_3.4."), 10, 999,
					 &n))
				highest = n > highest ? n : highest;
		}
	}
	return (uint32_t)highest;
}

static void read_dynamic(struct parser *p, const struct segment *dynamic, bool with_versions, struct elf *elf)
{
	const size_t size = 2 * p->word;
	size_t count = dynamic->size / size < MAX_TAGS ? (size_t)(dynamic->size / size) : MAX_TAGS;
	uint8_t table[MAX_TAGS * 16];

	fetch(p, dynamic->offset, table, count * size);
	for (size_t i = 0; i < count; i++) {
		const uint64_t tag = number(p, table + i * size, p->word);
		const uint64_t value = number(p, table + i * size + p->word, p->word);

		if (!tag)
			count = i;
		else if (tag == TAG_STRTAB)
			p->strings = file_offset(p, value);
		else if (tag == TAG_STRSZ)
			p->strings_size = value;
	}
	require(p, in_file(p, p->strings, p->strings_size), ERR_CUT);
	for (size_t i = 0; i < count && !p->error; i++) {
		const uint64_t tag = number(p, table + i * size, p->word);
		const uint64_t value = number(p, table + i * size + p->word, p->word);

		if (tag == TAG_NEEDED)
			list_add(&elf->needed, string_at(p, value));
		else if (tag == TAG_SONAME)
			elf->soname = string_at(p, value);
		else if (tag == TAG_RPATH)
			elf->rpath = string_at(p, value);
		else if (tag == TAG_RUNPATH)
			elf->runpath = string_at(p, value);
		else if (tag == TAG_VERNEED && with_versions)
			elf->glibcxx = highest_glibcxx(p, file_offset(p, value));
	}
}

int elf_parse(const struct byte_source *source, bool with_versions, struct elf *elf)
{
	struct parser p = { .source = source };
	uint8_t header[64];

	*elf = (struct elf){ 0 };
	require(&p, source->size >= 4, ERR_NOT_ELF);
	fetch(&p, 0, header, 4);
	require(&p, memcmp(header, "\177ELF", 4) == 0, ERR_NOT_ELF);
	fetch(&p, 0, header, sizeof header);
	require(&p, (header[4] == 1 || header[4] == 2) && (header[5] == 1 || header[5] == 2), ERR_NOT_ELF);
	p.word = header[4] == 2 ? 8 : 4;
	p.big_endian = header[5] == 2;
	require(&p, number(&p, header + 16, 2) == TYPE_SHARED, ERR_NOT_ELF);
	elf->bits = (uint32_t)p.word * 8;
	elf->machine = (uint32_t)number(&p, header + 18, 2);
	read_segments(&p, header);
	for (size_t i = 0; i < p.segment_count; i++) {
		if (p.segments[i].type == SEGMENT_DYNAMIC) {
			read_dynamic(&p, &p.segments[i], with_versions, elf);
			return p.error;
		}
	}
	return p.error ? p.error : ERR_NOT_ELF;
}

bool elf_fits_cpu(const struct elf *elf, const char *cpu)
{
	static const struct {
		const char *names; /* as uname gives them */
		uint32_t machine, bits;
	} cpus[] = {
		{ "x86_64 amd64", 62, 64 }, { "aarch64 arm64", 183, 64 }, { "ppc64le ppc64", 21, 64 },
		{ "riscv64", 243, 64 },     { "loongarch64", 258, 64 },   { "i386 i486 i586 i686", 3, 32 },
	};

	for (size_t i = 0; i < COUNT(cpus); i++)
		if (text_in(cpu, cpus[i].names))
			return elf->machine == cpus[i].machine && elf->bits == cpus[i].bits;
	return true; /* a CPU that we do not know is no evidence against the library */
}
