/* The readers. Each fills a part of struct machine, through the root alone. */
#ifndef GPUINFO_READ_H
#define GPUINFO_READ_H

#include "../root/root.h"

/* A shared library that has been opened. */
struct library_file {
	const char *path;
	struct elf elf;
};

struct reader {
	struct root *root;
	struct machine *machine;
	const struct request *request;
	uint32_t needs;
	struct list library_path; /* the user's own LD_LIBRARY_PATH */
	struct library_file **opened;
	size_t opened_count;
};

/* attribute.c: small files. A missing one is unknown; any other trouble is also a fault. */
void read_fault(struct reader *r, const char *path, const char *problem, bool may_pass);
int read_checked(struct reader *r, const char *path, int error); /* notes an error that may pass */
const char *read_line(struct reader *r, const char *dir, const char *name);
struct num read_number(struct reader *r, const char *dir, const char *name, int64_t min, int64_t max);
bool read_exists(struct reader *r, const char *path);
bool read_is_dir(struct reader *r, const char *path);
const char *read_absolute(const struct reader *r, const char *path);
bool name_is_number(const char *name);

/* kfd.c */
void kfd_read(struct reader *r);
void kfd_read_processes(struct reader *r);

/* pci.c */
void pci_read_cards(struct reader *r);
void pci_read_others(struct reader *r);
bool pci_is_address(const char *name);

/* sensors.c */
void sensors_read_power_state(struct reader *r, struct card *card);
void sensors_read(struct reader *r, struct card *card);

/* names.c and products.c */
struct name_search {
	const struct card *card;
	const char *name;
	bool ambiguous;
};

void names_read(struct reader *r);
void name_offer(struct name_search *search, uint64_t revision, const char *name);
void products_offer(struct name_search *search);

/* loader.c: finds libraries as ld.so would */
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

struct list loader_split_path(const struct reader *r, const char *value);
struct list loader_default_dirs(const struct reader *r);
const struct loader_cache *loader_cache(struct reader *r);
struct lookup loader_open(struct reader *r, const char *path);
struct search_path loader_paths_of(const struct library_file *file, const struct search_path *inherited);
struct lookup loader_find(struct reader *r, const char *name, const struct search_path *paths);

/* install.c, version.c, kernels.c and search.c: ROCm */
bool install_is_library(const char *name);
/* The caller sets dir, origin and is_private. Returns false if the directory has no ROCm library. */
bool install_read(struct reader *r, struct install *install, const char *companion_dir);
void version_read(struct reader *r, struct install *install);
const char *version_of_torch(struct reader *r, const char *torch_dir);
void kernels_read(struct reader *r, struct install *install);
void search_installs(struct reader *r);

/* host.c */
void host_read(struct reader *r);

#endif
