/* The doctor: one module for each area of findings. */
#ifndef GPUINFO_DOCTOR_H
#define GPUINFO_DOCTOR_H

#include "../report/report.h"

enum severity { SEVERITY_ERROR, SEVERITY_WARNING, SEVERITY_NOTE };

/* A finding in the making. GPUs with the same one share it. */
struct draft {
	const char *id, *message, *fix;
	enum severity severity;
	uint32_t *gpus;
	size_t gpu_count;
};

struct doctor {
	const struct report *report;
	const struct machine *machine;
	const struct verdict *verdict;
	struct draft *drafts;
	size_t count;
};

/* `gpu` may be NULL. If it is not, the message goes on after "GPU 0: ". */
void doctor_add(struct doctor *d, const char *id, enum severity severity, const struct gpu_row *gpu,
		const char *message, const char *fix);
bool doctor_has_fault(const struct doctor *d, const struct gpu_row *gpu); /* an error that may be about this GPU */
const char *doctor_sudo(const struct doctor *d);
const struct sight *doctor_sight(const struct doctor *d, const struct gpu_row *gpu);
/* The commands that turn today's environment into what --env would make of `env`, with this ROCm in use. */
const char *doctor_exports(const struct doctor *d, const struct env *env, const struct install *rocm);
const char *doctor_exports_with(const struct doctor *d, const char *name, const char *value); /* NULL unsets */
const char *doctor_plan(const struct doctor *d);

void doctor_driver(struct doctor *d);
void doctor_access(struct doctor *d);
void doctor_libraries(struct doctor *d);
void doctor_kernels(struct doctor *d);
void doctor_variables(struct doctor *d);
void doctor_needs(struct doctor *d);
void doctor_hardware(struct doctor *d);

#endif
