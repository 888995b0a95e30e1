/*
 * usage: unpack CAPTURE DIR
 * Builds a directory from a capture, so that tests reach the code that reads real files. Libraries become small ELF
 * files for this CPU, the cache lines a loader's cache, and device nodes plain files. Errors are left out.
 */
#include "../../src/root/root.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void check(bool done, const char *path)
{
	if (!done)
		fail(EXIT_IO, "unpack: %s: %s", path, strerror(errno));
}

static void write_file(const char *path, const char *data, size_t length)
{
	const int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666);

	check(fd >= 0 && !write_all(fd, data, length) && !close(fd), path);
}

static void put(struct buf *out, uint64_t value, size_t size)
{
	for (size_t i = 0; i < size; i++)
		buf_char(out, (char)(i < 8 ? value >> (8 * i) & 0xff : 0));
}

static void add_tag(struct buf *tags, struct buf *strings, size_t word, uint64_t tag, const char *text)
{
	if (!text)
		return;
	put(tags, tag, word);
	put(tags, strings->length, word);
	buf_bytes(strings, text, strlen(text) + 1);
}

static void put_segment(struct buf *out, size_t word, uint64_t type, uint64_t offset, uint64_t size)
{
	put(out, type, word); /* in 64 bits, the flags follow the type */
	for (int i = 0; i < 3; i++)
		put(out, offset, word);
	put(out, size, word);
	put(out, size, word);
	put(out, 0, 8);
}

/* A little-endian shared object with one loaded segment, a dynamic section, and perhaps one needed version. */
static struct buf elf_bytes(const struct elf *elf)
{
	const size_t word = elf->bits / 8, header = word == 8 ? 64 : 52, segment = word == 8 ? 56 : 32;
	const size_t versions = header + 2 * segment, dynamic = versions + 32;
	struct buf out = { 0 }, tags = { 0 }, strings = { 0 };

	buf_printf(&strings, "%cGLIBCXX_3.4.%u%c", 0, (unsigned)elf->glibcxx, 0);
	for (size_t i = 0; i < elf->needed.count; i++)
		add_tag(&tags, &strings, word, 1, elf->needed.items[i]);
	add_tag(&tags, &strings, word, 14, elf->soname);
	add_tag(&tags, &strings, word, 15, elf->rpath);
	add_tag(&tags, &strings, word, 29, elf->runpath);
	const uint64_t last_tags[] = { 5, dynamic + tags.length + 8 * word, 10, strings.length, 0x6ffffffe, versions, 0,
				       0 };

	for (size_t i = 0; i < COUNT(last_tags); i++)
		put(&tags, last_tags[i], word);
	buf_printf(&out, "\177ELF%c\1\1", word == 8 ? 2 : 1);
	put(&out, 0, 9);
	put(&out, 3 | elf->machine << 16, 4);
	put(&out, 1, 4 + word);
	put(&out, header, 2 * word + 4);
	put(&out, header | segment << 16 | UINT64_C(2) << 32, 12);
	put_segment(&out, word, 1, 0, dynamic + tags.length + strings.length);
	put_segment(&out, word, 2, dynamic, tags.length);
	put(&out, 0x10001, 8);
	put(&out, 16, 16);
	put(&out, 1, 8);
	buf_bytes(&out, tags.data, tags.length);
	buf_bytes(&out, strings.data, strings.length);
	return out;
}

/* What fits the capture's CPU is to fit ours, and what does not is to stay foreign. */
static struct elf for_this_cpu(struct elf elf, const char *their_cpu, const char *our_cpu)
{
	const bool fits = elf_fits_cpu(&elf, their_cpu);

	if (text_same(their_cpu, our_cpu))
		return elf;
	for (uint32_t kind = 0; kind < 1024 && elf_fits_cpu(&elf, our_cpu) != fits; kind++) {
		elf.machine = kind / 2;
		elf.bits = kind % 2 ? 32 : 64;
	}
	return elf;
}

static void write_cache(const char *path, const struct loader_cache *cache)
{
	struct buf out = { 0 }, strings = { 0 };
	const size_t start = 48 + 24 * cache->count;

	buf_add(&out, "glibc-ld.so.cache1.1");
	put(&out, cache->count, 28);
	for (size_t i = 0; i < cache->count; i++) {
		put(&out, 0x303, 4);
		put(&out, start + strings.length, 4);
		buf_printf(&strings, "%s%c", cache->entries[i].name, 0);
		put(&out, start + strings.length, 16);
		buf_printf(&strings, "%s%c", cache->entries[i].path, 0);
	}
	buf_bytes(&out, buf_text(&strings), strings.length);
	write_file(path, out.data, out.length);
}

static void unpack(const struct entry *entry, const char *path, const char *their_cpu, const char *our_cpu)
{
	if (entry->kind == ENTRY_DIR) {
		check(!mkdir(path, 0777) || errno == EEXIST, path);
	} else if (entry->kind == ENTRY_LINK) {
		check(!symlink(entry->text, path), path);
	} else if (entry->kind == ENTRY_TEXT) {
		write_file(path, entry->text, strlen(entry->text));
	} else if (entry->kind == ENTRY_ELF) {
		const struct elf elf = for_this_cpu(*entry->elf, their_cpu, our_cpu);
		const struct buf bytes = elf_bytes(&elf);

		write_file(path, bytes.data, bytes.length);
	} else {
		write_file(path, "data", entry->kind == ENTRY_DEVICE || entry->error ? 0 : 4);
	}
}

int main(int argc, char **argv)
{
	struct identity ours = { 0 };
	struct root root;

	if (argc != 3)
		fail(EXIT_USAGE, "usage: unpack CAPTURE DIR");
	const char *refusal = root_open(&root, argv[1]);

	if (refusal)
		fail(EXIT_IO, "%s", refusal);
	struct tree tree = *root.capture;

	disk_identity(NULL, &ours);
	(void)tree_add(&tree, "/etc/ld.so.cache");
	struct entry *const *entries = tree_sorted(&tree);

	check(!mkdir(argv[2], 0777) || errno == EEXIST, argv[2]);
	for (size_t i = 0; i < tree.count; i++)
		unpack(entries[i], text_format("%s%s", argv[2], entries[i]->path), root.identity.cpu, ours.cpu);
	write_cache(path_join(argv[2], "etc/ld.so.cache"), &root.cache);
	mem_release(NULL);
	return 0;
}
