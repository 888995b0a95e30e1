/* The pool that owns every allocation. It maps its blocks itself, which keeps malloc() out of the static program. */
#include "base.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Under AddressSanitizer each allocation gets a block of its own, so that overruns show. */
#if defined(__SANITIZE_ADDRESS__)
#define BLOCK_SIZE 0
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define BLOCK_SIZE 0
#endif
#endif
#ifndef BLOCK_SIZE
#define BLOCK_SIZE 131000
#endif

struct block {
	struct block *older;
	size_t used, size;
	max_align_t data[];
};

static struct block *newest;

static void add_block(size_t size)
{
#if BLOCK_SIZE
	struct block *block =
		mmap(NULL, sizeof *block + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
#else
	struct block *block = malloc(sizeof *block + size);
#endif

	if (!block || block == MAP_FAILED)
		fail_no_memory();
	block->older = newest;
	block->used = 0;
	block->size = size;
	newest = block;
}

void *mem_alloc(size_t count, size_t size)
{
	const size_t align = sizeof(int64_t);

	if (size && count > SIZE_MAX / 2 / size)
		fail_no_memory();
	const size_t bytes = count * size;
	size_t start = newest ? (newest->used + align - 1) / align * align : 0;

	if (!newest || start + bytes > newest->size) {
		add_block(bytes > BLOCK_SIZE ? bytes : BLOCK_SIZE);
		start = 0;
	}
	newest->used = start + bytes;
	return memset((char *)newest->data + start, 0, bytes);
}

void *mem_copy(const void *from, size_t count, size_t size)
{
	void *to = mem_alloc(count, size);

	return count ? memcpy(to, from, count * size) : to;
}

/* An array's room is the power of two at or above its count, so it need not be stored. */
void *mem_grow(void *array, size_t count, size_t size)
{
	if (count & (count - 1))
		return array;
	void *larger = mem_alloc(count ? count * 2 : 1, size);

	return count ? memcpy(larger, array, count * size) : larger;
}

void *mem_mark(void)
{
	return newest ? (char *)newest->data + newest->used : NULL;
}

void mem_release(const void *mark)
{
	while (newest && (uintptr_t)mark - (uintptr_t)newest->data > newest->size) {
		struct block *older = newest->older;

#if BLOCK_SIZE
		(void)munmap(newest, sizeof *newest + newest->size);
#else
		free(newest);
#endif
		newest = older;
	}
	if (newest)
		newest->used = (uintptr_t)mark - (uintptr_t)newest->data;
}

/* A merge sort, so that equal elements keep their order under every C library. */
void mem_sort(void *array, size_t count, size_t size, int (*compare)(const void *, const void *))
{
	char *all = array, *left = count > 1 ? mem_alloc(count, size) : NULL;

	for (size_t run = 1; run < count; run *= 2) {
		for (size_t start = 0; start + run < count; start += 2 * run) {
			const size_t end = start + 2 * run < count ? start + 2 * run : count;

			memcpy(left, all + start * size, run * size);
			for (size_t i = 0, j = start + run, to = start; i < run; to++) {
				const bool from_right = j < end && compare(left + i * size, all + j * size) > 0;

				memcpy(all + to * size, from_right ? all + j++ * size : left + i++ * size, size);
			}
		}
	}
}
