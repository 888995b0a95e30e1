/*
 * LD_PRELOAD for gpuinfo: acts as a device cgroup does. CGROUP_DENY lists pieces of paths, separated by commas, such
 * as /nodes/3/,/renderD129. Such a device node gives EPERM, and such a sysfs file opens but gives EPERM when read.
 */
#define _GNU_SOURCE
#undef _FORTIFY_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REAL(f) ((__typeof__(&(f)))dlsym(RTLD_NEXT, #f))

static bool is_denied(const char *path)
{
	for (const char *piece = getenv("CGROUP_DENY"); piece && *piece; piece += *piece == ',') {
		const size_t length = strcspn(piece, ",");

		if (memmem(path, strlen(path), piece, length))
			return true;
		piece += length;
	}
	return false;
}

ssize_t read(int fd, void *buf, size_t nbytes)
{
	char link[64], path[4096] = "";

	snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
	if (readlink(link, path, sizeof path - 1) > 0 && strstr(path, "/topology/") && is_denied(path)) {
		errno = EPERM;
		return -1;
	}
	return REAL(read)(fd, buf, nbytes);
}

int faccessat(int fd, const char *file, int type, int flag)
{
	if (is_denied(file) && REAL(faccessat)(fd, file, F_OK, flag) == 0) {
		errno = EPERM;
		return -1;
	}
	return REAL(faccessat)(fd, file, type, flag);
}
