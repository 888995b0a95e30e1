/* The readers of the hardware and the host. Each fills a part of struct machine, through the root alone. */
#ifndef GPUINFO_READ_H
#define GPUINFO_READ_H

#include "../root/root.h"

#define MAX_BYTES (UINT64_C(1) << 52) /* of any memory */

struct reader {
	struct root *root;
	struct machine *machine;

	uint32_t needs;
};

/* machine.c: reads all but ROCm. It adds what `needs` implies to the reader that it returns. */
struct reader machine_read(struct root *root, uint32_t needs, struct machine *machine);

/* attribute.c: small files. A missing one is unknown; any other trouble is also a fault. */
struct fault *read_fault(struct reader *r, struct problem problem);
void read_error(struct reader *r, const char *path, int error);  /* a fault, unless the file is absent */
void read_refuse(struct reader *r, struct problem problem);      /* the first refusal stays */
int read_checked(struct reader *r, const char *path, int error); /* notes an error that may pass */
const char *read_line(struct reader *r, const char *dir, const char *name);
struct num read_number(struct reader *r, const char *dir, const char *name, int64_t min, int64_t max);
int read_list(struct reader *r, const char *dir, name_filter *filter, struct list *names); /* refuses past the limit */
bool read_exists(struct reader *r, const char *path);
bool read_is_dir(struct reader *r, const char *path);
const char *read_absolute(const struct reader *r, const char *path);
bool name_is_number(const char *name);
bool name_is_pci_address(const char *name);

/* kfd.c and holders.c */
void kfd_read(struct reader *r);
void holders_read(struct reader *r); /* the processes that hold GPU memory */

/* pci.c */
void pci_read_cards(struct reader *r);
void pci_read_others(struct reader *r);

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

/* health.c */
void health_read(struct reader *r);

/* host.c, sandbox.c and vulkan.c */
void host_read(struct reader *r);
void sandbox_read(struct reader *r);
void vulkan_read(struct reader *r);

#endif
