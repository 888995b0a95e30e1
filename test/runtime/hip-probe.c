/*
 * usage: hip-probe HIP-LIBRARY [LIBRARY]
 * Prints a line for each device that HIP lists: its KFD gpu_id, its target with features, and for each bundle of GPU
 * code in LIBRARY a + if it loads on that device or a - if not. Exits 1 if any other call fails.
 *
 * It learns one kernel of each bundle by standing in front of the call that registers them (link with -rdynamic).
 * Asking for that kernel's attributes makes HIP choose a code object and load it.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The runtime's packages have no headers. */
#define HIP(type, name, ...) ((type(*)(__VA_ARGS__))dlsym(RTLD_NEXT, #name))
enum { hipErrorNoDevice = 100, MAX_BUNDLES = 1024 };

static struct bundle {
	void *handle, *kernel;
} bundles[MAX_BUNDLES];
static size_t bundle_count;

void __hipRegisterFunction(void *handle, void *kernel, char *a, char *b, unsigned c, void *d, void *e, void *f, void *g,
			   int *h)
{
	if (bundle_count < MAX_BUNDLES && (!bundle_count || bundles[bundle_count - 1].handle != handle))
		bundles[bundle_count++] = (struct bundle){ handle, kernel };
	HIP(void, __hipRegisterFunction, void *, void *, char *, char *, unsigned, void *, void *, void *, void *,
	    int *)
	(handle, kernel, a, b, c, d, e, f, g, h);
}

static void check(int error)
{
	if (!error)
		return;
	dprintf(2, "hip-probe: %s\n", HIP(const char *, hipGetErrorName, int)(error));
	_Exit(1);
}

static void report(int device)
{
	_Alignas(8) char answer[4096] = "";
	size_t available = 0, total = 0;

	check(HIP(int, hipGetDevicePropertiesR0600, void *, int)(answer, device));
	check(HIP(int, hipSetDevice, int)(device));
	check(HIP(int, hipMemGetInfo, size_t *, size_t *)(&available, &total)); /* the mock gives the gpu_id, in KiB */
	const char *target = memmem(answer, sizeof answer, "gfx", 3);

	dprintf(1, "%zu %s ", available >> 10, target ? target : "?");
	for (size_t i = 0; i < bundle_count; i++)
		dprintf(1, HIP(int, hipFuncGetAttributes, void *, void *)(answer, bundles[i].kernel) ? "-" : "+");
	dprintf(1, "\n");
}

int main(int argc, char **argv)
{
	int count = 0;

	for (int i = 1; i < argc; i++)
		if (!dlopen(argv[i], RTLD_LAZY | RTLD_GLOBAL))
			return dprintf(2, "hip-probe: %s\n", dlerror()), 2;
	const int error = HIP(int, hipGetDeviceCount, int *)(&count);

	check(error == hipErrorNoDevice ? 0 : error);
	for (int i = 0; i < count; i++)
		report(i);
	_Exit(0); /* the runtime's own clean-up is slow */
}
