/* Files in memory: what a capture holds, and what a recording root collects. */
#include "root.h"

#include <stdlib.h>
#include <string.h>

static struct entry **bucket(const struct tree *tree, const char *path)
{
	uint32_t hash = 2166136261U; /* FNV-1a */

	for (; *path; path++)
		hash = (hash ^ (unsigned char)*path) * 16777619U;
	return &tree->buckets[hash % tree->bucket_count];
}

static void insert(struct tree *tree, struct entry *entry)
{
	struct entry **first = bucket(tree, entry->path);

	entry->next_in_bucket = *first;
	*first = entry;
}

static struct entry **all_entries(const struct tree *tree)
{
	struct entry **entries = mem_alloc(tree->count, sizeof *entries);
	size_t count = 0;

	for (size_t i = 0; i < tree->bucket_count; i++)
		for (struct entry *entry = tree->buckets[i]; entry; entry = entry->next_in_bucket)
			entries[count++] = entry;
	return entries;
}

static struct entry *add_alone(struct tree *tree, const char *path)
{
	if (tree->count >= tree->bucket_count) {
		struct entry **entries = all_entries(tree);

		tree->bucket_count = tree->count * 4 + 251;
		tree->buckets = mem_alloc(tree->bucket_count, sizeof *tree->buckets);
		for (size_t i = 0; i < tree->count; i++)
			insert(tree, entries[i]);
	}
	struct entry *entry = mem_alloc(1, sizeof *entry);

	entry->path = path;
	insert(tree, entry);
	tree->count++;
	return entry;
}

struct entry *tree_find(const struct tree *tree, const char *path)
{
	struct entry *entry = tree->count ? *bucket(tree, path) : NULL;

	while (entry && !text_same(entry->path, path))
		entry = entry->next_in_bucket;
	return entry;
}

struct entry *tree_add(struct tree *tree, const char *path)
{
	struct entry *entry = tree_find(tree, path);

	if (entry)
		return entry;
	entry = add_alone(tree, path);
	for (struct entry *child = entry; !text_same(child->path, "/");) {
		const char *dir = path_dir(child->path);
		struct entry *known = tree_find(tree, dir), *parent = known ? known : add_alone(tree, dir);

		if (parent->kind == ENTRY_FILE)
			parent->kind = ENTRY_DIR;
		child->sibling = parent->child;
		parent->child = child;
		if (known)
			break;
		child = parent;
	}
	return entry;
}

/* Keeps the files of a directory together. */
static int compare_entries(const void *a, const void *b)
{
	const char *x = (*(struct entry *const *)a)->path, *y = (*(struct entry *const *)b)->path;
	char x_dir[4096] = "", y_dir[4096] = "";

	strncat(x_dir, x, (size_t)(path_base(x) - x) % sizeof x_dir);
	strncat(y_dir, y, (size_t)(path_base(y) - y) % sizeof y_dir);
	int order = text_version_order(x_dir, y_dir);

	if (!order)
		order = text_version_order(x, y);
	return order ? order : strcmp(x, y);
}

struct entry **tree_sorted(const struct tree *tree)
{
	struct entry **entries = all_entries(tree);

	qsort(entries, tree->count, sizeof *entries, compare_entries);
	return entries;
}
