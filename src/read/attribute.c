/* Reads files that hold one value, and keeps the list of files that could not be used. */
#include "read.h"

#include <errno.h>
#include <string.h>

enum { MAX_VALUE_LENGTH = 255, MAX_FAULTS = 4 * MAX_NODES };

void read_fault(struct reader *r, const char *path, const char *problem, bool may_pass)
{
	struct machine *m = r->machine;

	m->unsure |= may_pass;
	for (size_t i = 0; i < m->fault_count; i++) {
		if (text_same(m->faults[i].path, path)) {
			m->faults[i].may_pass |= may_pass;
			return;
		}
	}
	if (m->fault_count == MAX_FAULTS)
		fail(EXIT_IO, "more than %d files are damaged, such as %s: %s", MAX_FAULTS, path, problem);
	*APPEND(m->faults, m->fault_count) = (struct fault){ path, problem, may_pass };
}

int read_checked(struct reader *r, const char *path, int error)
{
	/* These describe the file, and would stop a GPU program too. Any other may be gone when that runs. */
	const bool lasting = error_is_absence(error) || error == EACCES || error == ELOOP || error == EISDIR ||
			     error == ENAMETOOLONG || error == ENXIO || error >= ERR_EMPTY;

	if (error && !lasting)
		read_fault(r, path, error_text(error), true);
	return error;
}

const char *read_line(struct reader *r, const char *dir, const char *name)
{
	const char *path = path_join(dir, name);
	char text[MAX_SMALL_FILE];
	const int error = root_read(r->root, path, text);
	/* How the driver declines a value that this GPU lacks, or cannot give during a reset. */
	const bool declined =
		text_after(path, "/sys/") && text_in(error_name(error), "EBUSY EPERM EINVAL EOPNOTSUPP ENODATA");

	if (error && !error_is_absence(error) && !declined)
		read_fault(r, path, error_text(error), false);
	if (error)
		return NULL;
	const char *line = text_trim(text);

	return strlen(line) > MAX_VALUE_LENGTH ? text_copy(line, MAX_VALUE_LENGTH) : line;
}

struct num read_number(struct reader *r, const char *dir, const char *name, int64_t min, int64_t max)
{
	const char *line = read_line(r, dir, name);
	const char *hex = text_after(line, "0x"), *negative = text_after(line, "-");
	uint64_t value = 0;

	if (!line)
		return UNKNOWN;
	if (negative && parse_number(negative, 10, (uint64_t)-min, &value))
		return KNOWN(-(int64_t)value);
	if (parse_number(hex ? hex : line, hex ? 16 : 10, (uint64_t)max, &value))
		return KNOWN(value);
	read_fault(r, path_join(dir, name), *line ? "not a plausible number" : error_text(ERR_EMPTY), false);
	return UNKNOWN;
}

bool read_exists(struct reader *r, const char *path)
{
	bool is_dir = false;
	const int error = read_checked(r, path, root_probe(r->root, path, &is_dir));

	return !error || error == ERR_EMPTY;
}

bool read_is_dir(struct reader *r, const char *path)
{
	bool is_dir = false;

	return !read_checked(r, path, root_probe(r->root, path, &is_dir)) && is_dir;
}

const char *read_absolute(const struct reader *r, const char *path)
{
	const char *cwd = r->root->identity.cwd;

	if (*path == '/')
		return path;
	if (r->root->record)
		r->root->record->identity.cwd_used = true;
	return path_join(cwd ? cwd : "/", path);
}

bool name_is_number(const char *name)
{
	uint64_t number = 0;

	return parse_number(name, 10, INT32_MAX, &number) && (name[0] != '0' || !name[1]);
}
