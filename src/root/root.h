/*
 * The root: all access to a machine's files goes through it. It is the live system, a directory or a capture,
 * and can record what it is asked. Paths are absolute, as seen inside it. Functions return 0 or an error.
 */
#ifndef GPUINFO_ROOT_H
#define GPUINFO_ROOT_H

#include "../binary/binary.h"
#include "../machine/machine.h"

/* What is known of the process, and is not a file. */
struct identity {
	const char *cpu, *exe, *cwd;
	bool cwd_used; /* by a relative path; only then does a capture tell it */
	uint32_t uid, *gids;
	size_t gid_count;
	struct env env;
};

/* ---- tree.c: files in memory, keyed by paths without links ---- */

enum entry_kind { ENTRY_FILE, ENTRY_DIR, ENTRY_LINK, ENTRY_TEXT, ENTRY_ELF, ENTRY_DEVICE };

struct entry {
	const char *path;
	enum entry_kind kind; /* ENTRY_FILE has no content kept */
	int error;            /* what using it gives */
	const char *text;     /* content, or a link's target */
	struct elf *elf;
	struct device *device;
	struct entry *child, *sibling, *next_in_bucket;
};

struct tree {
	uint32_t version; /* of the capture format; a recording of an older capture keeps its number */
	struct entry **buckets;
	size_t bucket_count, count;
	struct identity identity;
	struct loader_cache cache;
};

struct entry *tree_find(const struct tree *tree, const char *path);
struct entry *tree_add(struct tree *tree, const char *path); /* finds it, or makes it and its parents */
struct entry **tree_sorted(const struct tree *tree);         /* tree->count entries */

/* ---- capture_read.c and capture_write.c ---- */

#define CAPTURE_MAGIC "gpuinfo-capture"
enum { CAPTURE_VERSION = 2 };

/* Returns NULL, or why the capture is refused. */
const char *capture_parse(const char *data, size_t length, struct tree *tree);
const char *capture_text(const struct tree *tree, bool redacted);

/* ---- redact.c ---- */

/* Returns a copy with placeholders, and puts the same ones into the path and the GPU names that the user gave. */
struct tree *redact(const struct tree *tree, const char *user, const char **path, struct list *gpus);

/* ---- root.c ---- */

struct root {
	int fd;                     /* of a directory, or AT_FDCWD for the live system */
	const char *dir;            /* as the user gave it */
	const struct tree *capture; /* replayed instead of fd */
	struct tree *recording;     /* takes note of everything asked, if set */
	struct identity identity;
	struct loader_cache cache;
	bool cache_read, lacks_openat2;
	const char *last_dir, *last_real_dir; /* the previous lookup's directory */
};

enum device_test { DEVICE_ACCESS, DEVICE_OWNER, DEVICE_OPEN }; /* each includes those before it */
typedef bool name_filter(const char *name);
typedef void line_filter(const char *line, struct buf *kept, void *context);

const char *root_open(struct root *root, const char *path); /* NULL is the live system. Returns why not, or NULL. */
void root_replay(struct root *root, const struct tree *capture);
struct tree *root_start_recording(struct root *root);
int root_resolve(struct root *root, const char *path, const char **real);
int root_link(struct root *root, const char *path, const char **target);
int root_probe(struct root *root, const char *path, bool *is_dir); /* an empty file is ERR_EMPTY */
int root_read(struct root *root, const char *path, char text[MAX_SMALL_FILE]);
/* Reads a larger file line by line. Only what the filter keeps is returned, and captured. */
int root_filter(struct root *root, const char *path, line_filter *filter, void *context, const char **kept);
int root_list(struct root *root, const char *path, name_filter *filter, struct list *names); /* sorted */
int root_elf(struct root *root, const char *path, bool with_versions, struct elf *elf);
int root_load_cache(struct root *root); /* fills root->cache on the first call */
void root_device(struct root *root, const char *path, enum device_test test, struct device *device);

/* ---- disk.c: the system calls behind root.c. A `real` path has no links in it. ---- */

int disk_open_root(const char *path, int *fd, bool *is_dir);
void disk_identity(const char *root_dir, struct identity *identity);
int disk_peek(const struct root *root, const char *real, enum entry_kind *kind, const char **target);
int disk_open(struct root *root, const char *path, bool is_dir, int *fd); /* ENOSYS: resolve it first */
int disk_open_real(const struct root *root, const char *real, bool is_dir, int *fd);
/* These close the descriptor. */
int disk_probe(int fd, bool *is_dir);
int disk_read(int fd, char *to, size_t room, size_t *length);
int disk_read_all(int fd, const char **data, size_t *length);
int disk_stream(int fd, void (*take)(const char *data, size_t length, void *context), void *context);
int disk_list(int fd, name_filter *filter, struct list *names);
int disk_elf(int fd, bool with_versions, struct elf *elf);
void disk_device(const struct root *root, const char *real, enum device_test test, struct device *device);

#endif
