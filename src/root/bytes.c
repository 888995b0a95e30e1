/* Binary attributes of sysfs. A capture keeps what they mean, as text, since the rest may hold a serial number. */
#include "root.h"

#include <string.h>

int root_bytes(struct root *root, const char *path, size_t most, byte_filter *filter, char text[MAX_SMALL_FILE])
{
	struct handle file;
	size_t length = 0;

	if (root->capture)
		return root_read(root, path, text);
	int error = root_open_path(root, path, false, &file);

	if (!error && (error = disk_read(file.fd, text, most, &length)) == ERR_TOO_BIG)
		error = 0;
	const char *kept = error ? "" : filter((const uint8_t *)text, length);
	struct entry *entry = path_note(root, file.real, error);

	if (entry) {
		entry->kind = ENTRY_TEXT;
		entry->text = kept;
	}
	memmove(text, kept, strlen(kept) + 1);
	return error;
}
