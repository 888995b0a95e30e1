/* The doctor: one module for each area of findings. */
#ifndef GPUINFO_DOCTOR_H
#define GPUINFO_DOCTOR_H

#include "../report/report.h"

/* Every finding: its name in the code, its stable id, and the part of the manual that has it. */
// clang-format off
#define FINDINGS(X) \
	X(NO_GPU, "no-gpu", "Driver") \
	X(DRIVER_ABSENT, "driver-absent", "Driver") \
	X(DRIVER_BLOCKED, "driver-blocked", "Driver") \
	X(WRONG_DRIVER, "wrong-driver", "Driver") \
	X(NOT_IN_KFD, "not-in-kfd", "Driver") \
	X(NO_KFD, "no-kfd", "Driver") \
	X(TOO_OLD, "too-old", "Driver") \
	X(WSL, "wsl", "Driver") \
	X(BAD_DATA, "bad-data", "Driver") \
	X(KFD_MISSING, "kfd-missing", "Access") \
	X(KFD_DENIED, "kfd-denied", "Access") \
	X(KFD_WEDGED, "kfd-wedged", "Access") \
	X(RENDER_MISSING, "render-missing", "Access") \
	X(RENDER_DENIED, "render-denied", "Access") \
	X(CGROUP_DENIED, "cgroup-denied", "Access") \
	X(SELINUX, "selinux", "Access") \
	X(OTHER_ACCOUNT, "other-account", "Access") \
	X(ROCM_ABSENT, "rocm-absent", "Libraries") \
	X(ROCM_BROKEN, "rocm-broken", "Libraries") \
	X(NO_BLAS, "no-blas", "Libraries") \
	X(ROCM_MIXED, "rocm-mixed", "Libraries") \
	X(LOADER_PATH, "loader-path", "Libraries") \
	X(NO_KERNELS, "no-kernels", "Libraries") \
	X(TORCH_NOT_ROCM, "torch-not-rocm", "Libraries") \
	X(OLD_RUNTIME, "old-runtime", "Libraries") \
	X(NO_CODE, "no-code", "Program") \
	X(NOT_ROCM, "not-rocm", "Program") \
	X(PROGRAM_POLICY, "program-policy", "Program") \
	X(OVERRIDE_NEEDED, "override-needed", "Environment") \
	X(OVERRIDE_INVALID, "override-invalid", "Environment") \
	X(OVERRIDE_WRONG, "override-wrong", "Environment") \
	X(OVERRIDE_RISKY, "override-risky", "Environment") \
	X(OVERRIDE_NEEDLESS, "override-needless", "Environment") \
	X(MASK_INVALID, "mask-invalid", "Environment") \
	X(MASK_CONFLICT, "mask-conflict", "Environment") \
	X(IGPU_VISIBLE, "igpu-visible", "Environment") \
	X(PCIE_NARROW, "pcie-narrow", "Hardware") \
	X(NO_ATOMICS, "no-atomics", "Hardware") \
	X(PARTITIONS_MISSING, "partitions-missing", "Hardware") \
	X(APU_MEMORY, "apu-memory", "Hardware") \
	X(OLD_DRIVER, "old-driver", "Hardware") \
	X(MIXED_MODELS, "mixed-models", "Hardware") \
	X(ECC_ERRORS, "ecc-errors", "Health") \
	X(BAD_PAGES, "bad-pages", "Health") \
	X(GPU_LOST, "gpu-lost", "Health") \
	X(XGMI_DOWN, "xgmi-down", "Health") \
	X(OVERHEATED, "overheated", "Health") \
	X(PCIE_ERRORS, "pcie-errors", "Health") \
	X(FIRMWARE_MIXED, "firmware-mixed", "Health") \
	X(DRIVER_SETTING, "driver-setting", "Health")
// clang-format on

#define FINDING_NAME(name, id, area) FINDING_##name,
enum finding_kind { FINDINGS(FINDING_NAME) FINDING_COUNT };

struct finding_info {
	const char *id, *area;
};

extern const struct finding_info finding_infos[FINDING_COUNT];

/* examine.c: adds the findings and their counts to a report. */
void doctor_examine(struct report *report);

/* A finding in the making. GPUs with the same one share it. */
struct draft {
	enum finding_kind kind;
	const char *message, *fix;
	bool cures;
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
	struct list faulted; /* the overrides that have a finding */
};

/* doctor.c: what the areas share. `gpu` may be NULL. If it is not, the message goes on after "GPU 0: ". */
void doctor_add(struct doctor *d, enum finding_kind kind, enum severity severity, const struct gpu_row *gpu,
		const char *message, const char *fix);
/* The same, with a command that only shows more. */
void doctor_look(struct doctor *d, enum finding_kind kind, enum severity severity, const struct gpu_row *gpu,
		 const char *message, const char *look);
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
void doctor_health(struct doctor *d);

#endif
