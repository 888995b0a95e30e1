/* Error names, messages on stderr, and the one way to exit early. */
#include "base.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The texts are ours so that a capture replays alike under every C library. The first row is the default. */
static const struct error {
	int number;
	const char *name, *text;
} errors[] = {
	{ EIO, "EIO", "input/output error" },
	{ ENOENT, "ENOENT", "no such file or directory" },
	{ EACCES, "EACCES", "permission denied" },
	{ EPERM, "EPERM", "operation not permitted" },
	{ EBUSY, "EBUSY", "device busy" },
	{ EINVAL, "EINVAL", "invalid argument" },
	{ ENOTDIR, "ENOTDIR", "not a directory" },
	{ EISDIR, "EISDIR", "is a directory" },
	{ ELOOP, "ELOOP", "too many levels of symbolic links" },
	{ ENAMETOOLONG, "ENAMETOOLONG", "name too long" },
	{ ENODEV, "ENODEV", "no such device" },
	{ ENXIO, "ENXIO", "no such device or address" },
	{ EAGAIN, "EAGAIN", "not ready" },
	{ ENOMEM, "ENOMEM", "out of memory" },
	{ EMFILE, "EMFILE", "too many open files" },
	{ EOPNOTSUPP, "EOPNOTSUPP", "not supported" },
#ifdef ENODATA
	{ ENODATA, "ENODATA", "no data" },
#endif
	{ ETIMEDOUT, "ETIMEDOUT", "timed out" },
	{ ERR_EMPTY, "empty", "the file is empty" },
	{ ERR_NOT_ELF, "not-elf", "not an ELF library" },
	{ ERR_CUT, "truncated", "the file is truncated or damaged" },
	{ ERR_SPECIAL, "special", "not a regular file" },
	{ ERR_TOO_BIG, "too-big", "larger than the limit" },
	{ ERR_DANGLING, "dangling", "a dangling link" },
	{ ERR_FOREIGN, "foreign", "built for another CPU" },
	{ ERR_MALFORMED, "malformed", "malformed content" },
};

static const char *failure_output = "";

static const struct error *find_error(int number)
{
	for (size_t i = 0; i < COUNT(errors); i++)
		if (errors[i].number == number)
			return &errors[i];
	return &errors[0];
}

const char *error_name(int error)
{
	return find_error(error)->name;
}

const char *error_text(int error)
{
	return find_error(error)->text;
}

int error_from_name(const char *name)
{
	for (size_t i = 0; i < COUNT(errors); i++)
		if (text_same(errors[i].name, name))
			return errors[i].number;
	return 0;
}

bool error_is_absence(int error)
{
	return error == ENOENT || error == ENOTDIR;
}

int write_all(int fd, const char *data, size_t length)
{
	while (length) {
		const ssize_t n = write(fd, data, length);

		if (n < 0 && errno == EINTR)
			continue;
		if (n <= 0)
			return n ? errno : EIO;
		data += n;
		length -= (size_t)n;
	}
	return 0;
}

static void say(const char *message)
{
	const char *line = text_format("gpuinfo: %s\n", quote_terminal(message));

	(void)write_all(STDERR_FILENO, line, strlen(line));
}

void complain(const char *format, ...)
{
	char message[2048];
	va_list args;

	va_start(args, format);
	(void)vsnprintf(message, sizeof message, format, args);
	va_end(args);
	say(message);
}

void fail_prints(const char *text)
{
	failure_output = text;
}

static _Noreturn void leave(enum exit_status status)
{
	(void)write_all(STDOUT_FILENO, failure_output, strlen(failure_output));
	mem_release(NULL);
	exit((int)status);
}

void fail(enum exit_status status, const char *format, ...)
{
	char message[2048];
	va_list args;

	va_start(args, format);
	(void)vsnprintf(message, sizeof message, format, args);
	va_end(args);
	say(message);
	leave(status);
}

void fail_no_memory(void)
{
	static const char message[] = "gpuinfo: out of memory\n";

	(void)write_all(STDERR_FILENO, message, sizeof message - 1);
	leave(EXIT_IO);
}
