/* Parsers of bytes. Each returns 0 or an error. */
#ifndef GPUINFO_BINARY_H
#define GPUINFO_BINARY_H

#include "../base/base.h"

/* What the loader reads of a shared library. */
struct elf {
	uint32_t machine, bits;
	const char *soname, *rpath, *runpath;
	struct list needed;
	uint32_t glibcxx; /* the highest GLIBCXX_3.4.n that it needs */
};

struct cached_library {
	const char *name, *path;
	bool used;
};

struct loader_cache {
	struct cached_library *entries;
	size_t count;
};

struct byte_source {
	int (*read)(const struct byte_source *source, uint64_t offset, void *to, size_t length);
	uint64_t size;
	int fd;
	const void *data;
};

int elf_parse(const struct byte_source *source, bool with_versions, struct elf *elf);
bool elf_fits_cpu(const struct elf *elf, const char *cpu);
int ldcache_parse(const char *data, size_t length, struct loader_cache *cache);

/* ---- What the parsers share. Nothing outside this folder needs it. ---- */

/* input.c: after an error, reads give zeros and the first error stays. */
struct input {
	const struct byte_source *source;
	int error;
	bool big_endian; /* of an ELF file */
	size_t word;     /* likewise: 4 or 8 bytes */
};

enum { ELF_HEADER = 64 };

bool lies_within(uint64_t offset, uint64_t length, uint64_t size);
uint64_t little_endian(const uint8_t *bytes, size_t length);
void input_require(struct input *input, bool holds, int error);
void input_fetch(struct input *input, uint64_t offset, void *to, size_t length);
uint64_t input_number(const struct input *input, const uint8_t *bytes, size_t length);
void input_open_elf(struct input *input, uint8_t header[ELF_HEADER]);

#endif
