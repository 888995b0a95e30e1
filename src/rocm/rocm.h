/* The readers of the software: where ROCm is, what the loader makes of it, and which kernels it has. */
#ifndef GPUINFO_ROCM_H
#define GPUINFO_ROCM_H

#include "../read/read.h"

/* search.c: fills the installs, the one in use and the code. With `named`, it looks nowhere else. */
void rocm_read(struct reader *r, const char *named);

/* loader.c: finds libraries as ld.so would */
/* A shared library that has been opened. */
struct library_file {
	const char *path;
	struct elf elf;
};

struct loader {
	struct reader *reader;
	struct list library_path; /* the user's own LD_LIBRARY_PATH */
	struct library_file **opened;
	size_t opened_count;
};

struct search_path {
	struct list rpath, extra, runpath; /* LD_LIBRARY_PATH comes between the first two */
	bool has_runpath;
};

struct lookup {
	const struct library_file *file;
	bool by_library_path;
	const char *bad_path; /* with no file: the one that was found and would not do, if any */
	int error;
};

struct loader loader_start(struct reader *r);
struct list loader_default_dirs(const struct loader *l);
const struct loader_cache *loader_cache(struct loader *l);
struct lookup loader_open(struct loader *l, const char *path);
struct search_path loader_paths_of(const struct library_file *file, const struct search_path *inherited);
struct lookup loader_find(struct loader *l, const char *name, const struct search_path *paths);

/* install.c, version.c and kernels.c: one install */
bool install_is_library(const char *name);
/* The caller sets dir, origin and is_private. Returns false if the directory has no ROCm library. */
bool install_read(struct loader *l, struct install *install, const char *companion_dir);
void version_read(struct reader *r, struct install *install);
const char *version_of_torch(struct reader *r, const char *torch_dir);
void kernels_read(struct reader *r, struct install *install);

#endif
