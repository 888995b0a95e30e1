/* Prints the KFD gpu_id and the target of each device that HIP lists. Exits 1 if a runtime call fails. */
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The runtime's package has no headers. */
enum { hipErrorNoDevice = 100 };
const char *hipGetErrorName(int error);
int hipGetDeviceCount(int *count);
int hipGetDevicePropertiesR0600(void *properties, int device);
int hipSetDevice(int device);
int hipMemGetInfo(size_t *available, size_t *total);

static void check(int error)
{
	if (!error)
		return;
	fprintf(stderr, "hip-probe: %s\n", hipGetErrorName(error));
	exit(1);
}

int main(void)
{
	int count = 0;
	const int error = hipGetDeviceCount(&count);

	check(error == hipErrorNoDevice ? 0 : error);
	for (int i = 0; i < count; i++) {
		_Alignas(8) char properties[4096] = "";
		size_t available = 0, total = 0;

		check(hipGetDevicePropertiesR0600(properties, i));
		check(hipSetDevice(i));
		check(hipMemGetInfo(&available, &total)); /* the mock answers with the gpu_id, in KiB */
		const char *target = memmem(properties, sizeof properties, "gfx", 3);

		printf("%zu %.*s\n", available >> 10, target ? (int)strcspn(target, ":") : 1, target ? target : "?");
	}
	return 0;
}
