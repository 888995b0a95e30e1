/* Holds what src/base has in place of the C library against that library. Prints each difference. */
#include "../../src/base/base.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SAME(...) (snprintf(theirs, sizeof theirs, __VA_ARGS__), same(theirs, text_format(__VA_ARGS__)))

static char theirs[256];
static size_t checks;

static void same(const char *expected, const char *got)
{
	checks++;
	if (strcmp(expected, got) != 0)
		printf("got '%s', expected '%s'\n", got, expected);
}

static void check_formats(void)
{
	static const int64_t numbers[] = { 0, 7, -7, 4096, INT32_MIN, UINT32_MAX, INT64_MAX, INT64_MIN };

	for (const int64_t *n = numbers; n < numbers + COUNT(numbers); n++) {
		SAME("%d %u %zu %lu %llu", (int)*n, (unsigned)*n, (size_t)*n, (unsigned long)*n,
		     (unsigned long long)*n);
		SAME("%" PRId64 " %016" PRIx64 " %04" PRIo32 " %02x", *n, (uint64_t)*n, (uint32_t)*n, (unsigned)*n);
		SAME("%0*" PRId64 "|%5d|%-5d|", 6, *n, (int)*n, (int)*n);
	}
	SAME("%s|%-8s|%*s|%.3s|%.*s|%.9s|%c%%", "", "left", 6, "right", "abcdef", 0, "none", "short", 'x');
}

static void check_integers(void)
{
	const struct list words =
		text_split(",0,12,+3,-1,-,010,08,0x1F,0X,0xg,1x,--1, 1,9223372036854775807,9223372036854775808,"
			   "-9223372036854775808,-9223372036854775809,99999999999999999999,-99999999999999999999",
			   ",");

	for (size_t i = 0; i < words.count; i++) {
		char *end = NULL;
		const long long value = strtoll(words.items[i], &end, 0);
		const struct num ours = parse_c_integer(words.items[i]);

		same(*end || end == words.items[i] ? words.items[i] : text_format("=%lld", value),
		     ours.known ? text_format("=%" PRId64, ours.value) : words.items[i]);
	}
}

static int by_first(const void *a, const void *b)
{
	return *(const char *)a - *(const char *)b;
}

static void check_sorting(void)
{
	for (size_t count = 0; count < 70; count++) {
		char *ours = mem_alloc(count + 1, 1);

		for (size_t i = 0; i <= count; i++)
			theirs[i] = ours[i] = (char)(i < count ? 'a' + (i * i + count) % 23 : 0);
		qsort(theirs, count, 1, by_first);
		mem_sort(ours, count, 1, by_first);
		same(theirs, ours);
	}
}

int main(void)
{
	check_formats();
	check_integers();
	check_sorting();
	printf("%zu checks\n", checks);
	mem_release(NULL);
	return 0;
}
