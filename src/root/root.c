/* Answers questions about files from the disk or from a capture, and records the answers on request. */
#include "root.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

enum { MAX_LINKS = 40, MAX_PATH_LENGTH = 4095, MAX_LINE = 4096 };

void root_replay(struct root *root, const struct tree *capture)
{
	*root = (struct root){
		.fd = -1, .capture = capture, .identity = capture->identity, .cache = capture->cache, .cache_read = true
	};
}

static const char *open_capture(struct root *root, const char *name)
{
	struct tree *capture = mem_alloc(1, sizeof *capture);
	const char *data = NULL;
	size_t length = 0;
	const int error = disk_read_all(root->fd, &data, &length);

	if (error == ERR_TOO_BIG)
		return text_format("%s: a capture is at most %d MiB", name, MAX_LARGE_FILE >> 20);
	const char *refusal = error ? error_text(error) : capture_parse(data, length, capture);

	root_replay(root, capture);
	return refusal ? text_format("%s: %s", name, refusal) : NULL;
}

const char *root_open(struct root *root, const char *path)
{
	bool is_dir = true;

	*root = (struct root){ .fd = AT_FDCWD, .dir = path };
	const int error = path ? disk_open_root(path, &root->fd, &is_dir) : 0;

	if (error)
		return text_format("cannot read the root %s: %s", path, error_text(error));
	if (!is_dir)
		return open_capture(root, text_same(path, "-") ? "standard input" : path);
	disk_identity(path, &root->identity);
	return NULL;
}

struct tree *root_start_recording(struct root *root)
{
	root->recording = mem_alloc(1, sizeof *root->recording);
	root->recording->version = root->capture ? root->capture->version : CAPTURE_VERSION;
	root->recording->identity = root->identity;
	root->last_dir = NULL;
	tree_add(root->recording, "/")->kind = ENTRY_DIR;
	return root->recording;
}

/* Records the outcome of using a path. Returns its entry if there is content to add. */
static struct entry *note(const struct root *root, const char *real, int error)
{
	if (!root->recording || !real || (error_is_absence(error) && !tree_find(root->recording, real)))
		return NULL;
	struct entry *entry = tree_add(root->recording, real);

	if (error && error != ENOTDIR && error != EISDIR) /* those two follow from the entry's kind */
		entry->error = error;
	return error ? NULL : entry;
}

static int peek_capture(const struct tree *capture, const char *real, enum entry_kind *kind, const char **target)
{
	const struct entry *entry = tree_find(capture, real);

	if (!entry)
		return ENOENT;
	*kind = entry->kind == ENTRY_DIR || entry->kind == ENTRY_LINK ? entry->kind : ENTRY_FILE;
	*target = entry->text;
	return 0;
}

/* What a path is, without following it. */
static int peek(const struct root *root, const char *real, enum entry_kind *kind, const char **target)
{
	const int error =
		root->capture ? peek_capture(root->capture, real, kind, target) : disk_peek(root, real, kind, target);
	struct entry *entry = note(root, real, error);

	if (entry && *kind != ENTRY_FILE) {
		entry->kind = *kind;
		entry->text = *kind == ENTRY_LINK ? *target : NULL;
	}
	return error;
}

/* Why nothing can be found below what is not a directory. A capture keeps a failed lookup as such an entry. */
static int dead_end(const struct root *root, const char *real)
{
	const struct entry *entry = root->capture ? tree_find(root->capture, real) : NULL;

	if (!entry || !entry->error || entry->error >= ERR_EMPTY)
		return ENOTDIR;
	note(root, real, entry->error);
	return entry->error;
}

/* Follows `rest` from the directory `at`. Links, absolute or not, and .. stay inside the root. */
static int walk(const struct root *root, const char *at, const char *rest, const char **real)
{
	for (uint32_t links = 0; *(rest += strspn(rest, "/"));) {
		const char *name = text_copy(rest, strcspn(rest, "/")), *target = NULL;
		enum entry_kind kind = ENTRY_DIR;

		rest += strlen(name);
		if (text_same(name, ".") || text_same(name, "..")) {
			at = name[1] ? path_dir(at) : at;
			continue;
		}
		const char *next = path_join(at, name);
		const int error = strlen(next) > MAX_PATH_LENGTH ? ENAMETOOLONG : peek(root, next, &kind, &target);

		if (error)
			return error;
		if (kind == ENTRY_FILE && *rest)
			return dead_end(root, next);
		if (kind != ENTRY_LINK) {
			at = next;
			continue;
		}
		if (++links > MAX_LINKS)
			return ELOOP;
		at = *target == '/' ? "/" : at;
		rest = text_format("%s%s", target, rest);
	}
	*real = at;
	return 0;
}

static int resolve_parent(struct root *root, const char *path)
{
	const char *dir = path_dir(path), *real = NULL;

	if (text_same(dir, root->last_dir))
		return 0;
	const int error = strlen(path) > MAX_PATH_LENGTH ? ENAMETOOLONG : walk(root, "/", path_join(dir, "."), &real);

	if (!error) {
		root->last_dir = dir;
		root->last_real_dir = real;
	}
	return error;
}

int root_resolve(struct root *root, const char *path, const char **real)
{
	const int error = resolve_parent(root, path);

	return error ? error : walk(root, root->last_real_dir, path_base(path), real);
}

int root_link(struct root *root, const char *path, const char **target)
{
	enum entry_kind kind = ENTRY_FILE;
	int error = resolve_parent(root, path);

	if (!error)
		error = peek(root, path_join(root->last_real_dir, path_base(path)), &kind, target);
	return error || kind == ENTRY_LINK ? error : EINVAL;
}

/* An open file: a descriptor, or an entry of the capture. `real` is set whenever there is a recording. */
struct handle {
	int fd;
	const struct entry *entry;
	const char *real;
};

static int open_path(struct root *root, const char *path, bool is_dir, struct handle *handle)
{
	*handle = (struct handle){ .fd = -1 };
	int error = root->capture || root->recording ? ENOSYS : disk_open(root, path, is_dir, &handle->fd);

	if (error != ENOSYS)
		return error;
	error = root_resolve(root, path, &handle->real);
	if (error)
		return error;
	if (!root->capture)
		return disk_open_real(root, handle->real, is_dir, &handle->fd);
	handle->entry = tree_find(root->capture, handle->real);
	if (!handle->entry)
		return ENOENT;
	if (is_dir && handle->entry->kind != ENTRY_DIR)
		return dead_end(root, handle->real);
	return handle->entry->error;
}

int root_probe(struct root *root, const char *path, bool *is_dir)
{
	struct handle file;
	int error = open_path(root, path, false, &file);

	*is_dir = !error && file.entry && file.entry->kind == ENTRY_DIR;
	if (!error && !file.entry)
		error = disk_probe(file.fd, is_dir);
	note(root, file.real, error);
	return error;
}

static int entry_text(const struct entry *entry, const char **text)
{
	*text = entry->kind == ENTRY_TEXT ? entry->text : "";
	return entry->kind == ENTRY_DIR ? EISDIR : 0;
}

static int note_text(const struct root *root, const struct handle *file, int error, const char *text)
{
	struct entry *entry = note(root, file->real, error);

	if (entry) {
		entry->kind = ENTRY_TEXT;
		entry->text = text_copy(text, strlen(text));
	}
	return error;
}

static int read_text(const struct handle *file, char text[MAX_SMALL_FILE])
{
	const char *stored = NULL;
	size_t length = 0;
	const int error =
		file->entry ? entry_text(file->entry, &stored) : disk_read(file->fd, text, MAX_SMALL_FILE, &length);

	if (error || (stored && (length = strlen(stored)) >= MAX_SMALL_FILE))
		return error ? error : ERR_TOO_BIG;
	if (stored)
		memcpy(text, stored, length);
	while (length && !text[length - 1]) /* copies of sysfs are often padded to a page */
		length--;
	text[length] = '\0';
	for (char *nul = text; (nul = memchr(nul, 0, length - (size_t)(nul - text)));)
		*nul = '?';
	return 0;
}

int root_read(struct root *root, const char *path, char text[MAX_SMALL_FILE])
{
	struct handle file;
	int error = open_path(root, path, false, &file);

	if (!error)
		error = read_text(&file, text);
	if (error)
		text[0] = '\0';
	return note_text(root, &file, error, text);
}

struct line_reader {
	line_filter *filter;
	void *context;
	struct buf kept;
	size_t length;
	char line[MAX_LINE]; /* a longer one is cut */
};

static void take_lines(const char *data, size_t length, void *context)
{
	struct line_reader *reader = context;

	for (size_t i = 0; i < length; i++) {
		if (data[i] == '\n' || !data[i]) { /* NUL ends an entry of /proc/PID/environ */
			reader->line[reader->length] = '\0';
			reader->filter(reader->line, &reader->kept, reader->context);
			reader->length = 0;
		} else if (reader->length < sizeof reader->line - 1) {
			reader->line[reader->length++] = data[i];
		}
	}
}

int root_filter(struct root *root, const char *path, line_filter *filter, void *context, const char **kept)
{
	struct line_reader reader = { .filter = filter, .context = context };
	const char *text = "";
	struct handle file;
	int error = open_path(root, path, false, &file);

	if (!error)
		error = file.entry ? entry_text(file.entry, &text) : disk_stream(file.fd, take_lines, &reader);
	take_lines(text, strlen(text), &reader);
	if (reader.length)
		take_lines("\n", 1, &reader);
	*kept = error ? "" : buf_text(&reader.kept);
	return note_text(root, &file, error, *kept);
}

int root_list(struct root *root, const char *path, name_filter *filter, struct list *names)
{
	struct handle dir;
	int error = open_path(root, path, true, &dir);

	*names = (struct list){ 0 };
	if (!error && !dir.entry)
		error = disk_list(dir.fd, filter, names);
	for (const struct entry *entry = !error && dir.entry ? dir.entry->child : NULL; entry; entry = entry->sibling)
		if (path_base(entry->path)[0] != '.' && filter(path_base(entry->path)))
			list_add(names, path_base(entry->path));

	if (error)
		*names = (struct list){ 0 };
	list_sort(names);
	if (note(root, dir.real, error)) {
		for (size_t i = 0; i < names->count; i++) {
			enum entry_kind kind = ENTRY_FILE;
			const char *target = NULL;

			(void)peek(root, path_join(dir.real, names->items[i]), &kind, &target);
		}
	}
	return error;
}

int root_elf(struct root *root, const char *path, bool with_versions, struct elf *elf)
{
	struct handle file;
	int error = open_path(root, path, false, &file);

	*elf = (struct elf){ 0 };
	if (!error && !file.entry)
		error = disk_elf(file.fd, with_versions, elf);
	else if (!error && file.entry->kind == ENTRY_ELF)
		*elf = *file.entry->elf;
	else if (!error)
		error = file.entry->kind == ENTRY_DIR ? EISDIR : ERR_NOT_ELF;
	struct entry *entry = note(root, file.real, error);

	if (entry) {
		entry->kind = ENTRY_ELF;
		entry->elf = mem_copy(elf, 1, sizeof *elf);
	}
	return error;
}

int root_load_cache(struct root *root)
{
	int error = 0;

	if (!root->cache_read) {
		struct root unrecorded = *root; /* a capture keeps the entries, not the file */
		const char *data = NULL;
		size_t length = 0;
		struct handle file;

		unrecorded.recording = NULL;
		root->cache_read = true;
		error = open_path(&unrecorded, "/etc/ld.so.cache", false, &file);
		if (!error)
			error = disk_read_all(file.fd, &data, &length);
		if (!error)
			error = ldcache_parse(data, length, &root->cache);
	}
	if (root->recording)
		root->recording->cache = root->cache;
	return error;
}

static void replay_device(const struct entry *entry, enum device_test test, struct device *device)
{
	if (!entry || entry->kind != ENTRY_DEVICE) {
		device->error = device->access_error = entry ? entry->error : ENOENT;
		return;
	}
	*device = *entry->device;
	if (test < DEVICE_OPEN) {
		device->error = device->access_error;
		device->exists_error = 0;
	}
}

void root_device(struct root *root, const char *path, enum device_test test, struct device *device)
{
	const bool direct = root->fd == AT_FDCWD && !root->recording;
	const char *real = path;
	const int error = direct ? 0 : root_resolve(root, path, &real);

	*device = (struct device){ .error = error, .access_error = error };
	if (!error && root->capture)
		replay_device(tree_find(root->capture, real), test, device);
	else if (!error)
		disk_device(root, real, test, device);
	device->path = path;
	struct entry *entry = error ? NULL : note(root, real, 0);

	if (entry) {
		entry->kind = ENTRY_DEVICE;
		entry->device = mem_copy(device, 1, sizeof *device);
	}
}
