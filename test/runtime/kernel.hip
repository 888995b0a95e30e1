/* One kernel, with no HIP headers. It is static, so that a library can hold it once in each of several bundles. */
struct dim3 {
	unsigned x, y, z;
};
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);

static __attribute__((global, used)) void kernel(int *answer)
{
	*answer = 1;
}
