/* Binary attributes of sysfs. A capture keeps what they mean, as text, since the rest may hold a serial number. */
#include "root.h"

#include <errno.h>
#include <stdio.h>

int root_bytes(struct root *root, const char *path, size_t most, byte_filter *filter, char text[MAX_SMALL_FILE])
{
	const char *real = NULL;
	size_t length = 0;
	int fd = -1;

	if (root->capture)
		return root_read(root, path, text);
	int error = root->recording ? ENOSYS : disk_open(root, path, false, &fd);

	if (error == ENOSYS && !(error = root_resolve(root, path, &real)))
		error = disk_open_real(root, real, false, &fd);
	if (!error && (error = disk_read(fd, text, most, &length)) == ERR_TOO_BIG)
		error = 0;
	const char *kept = error ? "" : filter((const uint8_t *)text, length);

	if (root->recording && real) {
		struct entry *entry = tree_add(root->recording, real);

		entry->error = error == EISDIR ? 0 : error; /* that follows from the entry's kind */
		entry->kind = error ? entry->kind : ENTRY_TEXT;
		entry->text = kept;
	}
	(void)snprintf(text, MAX_SMALL_FILE, "%s", kept);
	return error;
}
