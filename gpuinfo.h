/*
 * The data model. Data flows one way:
 *
 *   src/read    files and environment -> struct machine, facts only
 *   src/decide  struct machine        -> struct verdict and struct report, with no I/O
 *   src/print   struct report         -> text, deciding nothing
 *
 * Each folder has a header for its own modules. This one has what crosses between them.
 */
#ifndef GPUINFO_H
#define GPUINFO_H

#include "src/base/base.h"

#define GPUINFO_VERSION "0.1.0"

/* Limits, far above any real machine. LIMITS in the man page repeats them. */
enum {
	MAX_SMALL_FILE = 16 << 10, /* a sysfs attribute, a version file */
	MAX_LARGE_FILE = 16 << 20, /* a capture, the loader's cache, an id file */
	MAX_NODES = 1024,
	MAX_DIR_ENTRIES = 100000,
	MAX_LIST = 1024 /* entries of a path list or an option, ROCm directories, libraries that one of them needs */
};

#define VAR_ROCR "ROCR_VISIBLE_DEVICES"
#define VAR_HIP "HIP_VISIBLE_DEVICES"
#define VAR_CUDA "CUDA_VISIBLE_DEVICES"
#define VAR_OVERRIDE "HSA_OVERRIDE_GFX_VERSION"
#define VAR_LIBRARY_PATH "LD_LIBRARY_PATH"
#define VAR_RECORD "GPUINFO_SET"

/* ---- Targets: decide/arch.c ---- */

/* A gfx target, or 0 for none. GFX(9, 0, 10) is gfx90a. */
typedef uint32_t gfx_id;
#define GFX(major, minor, step) ((gfx_id)(major) << 16 | (gfx_id)(minor) << 8 | (gfx_id)(step))
#define GFX_MAJOR(gfx) ((gfx) >> 16)

struct targets {
	gfx_id *ids; /* targets_add keeps them ascending */
	size_t count;
};

/* What all GPUs of one target have in common. */
struct arch {
	gfx_id gfx;
	gfx_id stand_in; /* a target whose kernels are sound for it */
	const char *family;
	const char *generic;      /* the generic target that covers it */
	const char *label_family; /* as AMD's node labeller says it */
	const char *matrix;
	uint16_t fp32, fp16, int8; /* dense operations per clock and compute unit; 0 if unknown */
	uint8_t transfers;         /* per memory clock; 0 if unknown */
	uint8_t traits;
};
enum trait { TRAIT_APU = 1, TRAIT_BF16 = 2, TRAIT_FP8 = 4, TRAIT_PARTITIONS = 8 };

const struct arch *arch_at(size_t i);                                  /* NULL past the last */
const struct arch *arch_find(gfx_id gfx);                              /* NULL if it is unknown */
gfx_id gfx_of_device(struct num device_id, struct num target_version); /* as the runtime decides it */
struct num gfx_is_integrated(gfx_id gfx, struct num device_id);
bool gfx_parse_override(const char *text, gfx_id *gfx);
const char *gfx_name(gfx_id gfx);                    /* NULL for none */
const char *gfx_dotted(gfx_id gfx);                  /* as an override: 9.0.10 */
const char *gfx_scan(const char *text, gfx_id *gfx); /* what follows a name, or NULL */
void targets_add(struct targets *targets, gfx_id gfx);
bool targets_have(const struct targets *targets, gfx_id gfx);
const char *targets_text(const struct targets *targets, const char *separator);

/* ---- The environment: decide/env.c and decide/record.c ---- */

struct var {
	const char *name, *value;
};

struct env {
	struct var *vars;
	size_t count;
};

const char *env_get(const struct env *env, const char *name);
void env_set(struct env *env, const char *name, const char *value); /* NULL unsets */
struct env env_copy(const struct env *env);
bool env_is_override(const char *name); /* the global form or a per-node one */
bool env_has_path(const struct env *env, const char *dir);

/* A variable that --env changes. NULL means unset. */
struct change {
	const char *name, *value, *old;
};

/* GPUINFO_SET: the changes of the last --env, and the KFD nodes that a selector chose. */
struct record {
	struct change *changes;
	size_t count;
	struct list nodes;
};

bool record_parse(const char *text, struct record *record); /* false, and an empty record, if it is malformed */
const char *record_text(const struct record *record);
struct env env_without_ours(const struct env *env); /* takes back the recorded changes that are still intact */

/* ---- Facts: what src/read finds ---- */

/* The parts of a machine. A run reads only those that its output needs; the KFD topology is always read. */
enum need {
	NEED_DRIVER = 1 << 0,
	NEED_CARDS = 1 << 1, /* each GPU's PCI directory */
	NEED_NAMES = 1 << 2,
	NEED_MEMORY = 1 << 3,
	NEED_LIVE = 1 << 4,
	NEED_NUMA = 1 << 5,
	NEED_LINKS = 1 << 6,
	NEED_PCI = 1 << 7,       /* every display and accelerator device */
	NEED_ROCM = 1 << 8,      /* the install in use, and its kernels for these GPUs */
	NEED_TARGETS = 1 << 9,   /* all of its kernels */
	NEED_INSTALLS = 1 << 10, /* every install */
	NEED_OWNERS = 1 << 11,   /* of the device nodes */
	NEED_HOST = 1 << 12,     /* what only findings use; this opens device nodes */
	NEED_PROCESSES = 1 << 13,
	NEED_LABELS = 1 << 14,
	NEED_PLAN = 1 << 15, /* what the exports depend on */
	NEED_ALL = (1 << 16) - 1,
	NEED_FINDINGS = NEED_ALL & ~(NEED_LINKS | NEED_PROCESSES | NEED_LABELS)
};

struct device {
	const char *path;
	int error;        /* of opening it if that was tried, else access_error */
	int access_error; /* of asking for read and write access */
	int exists_error; /* of asking whether it exists, which some cgroups refuse */
	bool has_owner;
	uint32_t mode, uid, gid, major, minor;
};

enum vendor { VENDOR_AMD = 0x1002, VENDOR_NVIDIA = 0x10de, VENDOR_INTEL = 0x8086 };

/* A PCI device. Partitions of one GPU share it. */
struct card {
	const char *pci, *dir, *driver, *name, *board_name;
	struct num vendor, device_id, revision, numa;
	uint32_t nodes; /* KFD nodes known to be on it */
	struct num vram_total, vram_used, gtt_total, gtt_used;
	const char *compute_mode, *memory_mode; /* CPX, NPS1 */
	bool splits_compute, splits_memory;
	const char *power_state;
	bool leave_asleep; /* it is not known to be awake */
	struct num busy, millidegrees, microwatts;
	struct num link_width, link_mts, design_width, slot_width;
	const char *narrowest; /* the PCI address with link_width */
};

/* A KFD node with compute units. */
struct gpu {
	uint32_t node;
	bool refused;       /* the device cgroup hides its files */
	const char *damage; /* the file that cost its identity */
	gfx_id gfx;
	struct num integrated;
	struct num gpu_id, cpu_cores, simd_count, simd_per_cu, target_version, device_id, location, domain, minor;
	struct num clock_mhz, capability, cwsr_size, bank_count, link_count;
	uint64_t unique_id, hive_id;
	struct num memory, memory_used, bus_width, memory_mhz; /* from the banks */
	struct num numa, cpu_link_flags;
	uint32_t *xgmi_nodes;
	size_t xgmi_count;
	bool links_lost;
	struct device render;
	struct card *card;
	struct num partition;
};

enum library { LIB_HIPBLAS, LIB_ROCBLAS, LIB_HIP, LIB_HSA, LIB_COMGR, LIB_COUNT }; /* each needs the next */
enum rocm_status { ROCM_ABSENT, ROCM_BROKEN, ROCM_NO_BLAS, ROCM_COMPLETE };

/* ROCm releases, as major * 100 + minor, that a library may come from. Both are 0 if it may be any. */
struct releases {
	uint32_t oldest, newest;
};

/* A target that an install was meant to serve, and why it does not. */
struct kernel_fault {
	gfx_id gfx;
	const char *problem;
};

struct install {
	const char *dir, *origin, *version;
	enum rocm_status status;
	const char *problem;
	const char *missing;           /* a library of the system's that it needs and lacks */
	bool runs;                     /* HSA, HIP and comgr are sound */
	bool is_private;               /* its programs find it by themselves */
	bool needs_path;               /* the loader finds it only through LD_LIBRARY_PATH */
	const char *files[LIB_COUNT];  /* its own libraries */
	const char *loaded[LIB_COUNT]; /* another install's file, where the loader takes one */
	struct releases hsa, hip;
	struct kernel_fault *kernel_faults;
	size_t kernel_fault_count;
	struct targets shadowed; /* its own targets that the rocBLAS in `loaded` lacks */
	struct targets targets, lt_targets;
	bool lt_known;
	uint32_t glibcxx; /* the highest GLIBCXX_3.4.n that it needs */
};

struct group {
	uint32_t gid;
	const char *name;
	bool lists_user;
};

struct host {
	uint32_t uid, *gids;
	size_t gid_count;
	const char *user;
	struct group *groups; /* those that own device nodes */
	size_t group_count;
	const char *container; /* docker, podman, ... or NULL */
	const char *distribution;
	const char *blocked_by, *blocked_in; /* the words that keep amdgpu from loading, and their file */
	bool wsl, wsl_gpu, secure_boot;
	struct num kfd_major;
	const char *selinux_label;             /* if it confines this process */
	const char *torch_dir, *torch_version; /* of a torch that was not built for ROCm */
	const char *libstdcxx;                 /* in the conda environment, and its GLIBCXX_3.4.n */
	uint32_t glibcxx;
};

struct process {
	uint32_t pid;
	size_t gpu;
	const char *command;
	struct num memory;
};

/* A file that could not be used. */
struct fault {
	const char *path, *problem;
	bool may_pass; /* as an I/O error may, so a GPU program could see what we did not */
};

struct machine {
	struct env env;
	bool driver_loaded;
	const char *driver_version, *driver_source, *kernel;
	struct device kfd;
	struct gpu *gpus;
	size_t gpu_count;
	struct card **cards, **others; /* with a KFD node, and without */
	size_t card_count, other_count;
	bool pci_known;
	struct install *installs;
	size_t install_count;
	struct install rocm; /* the one in use */
	struct host host;
	struct process *processes;
	size_t process_count;
	bool processes_known, foreign_pids;
	struct fault *faults;
	size_t fault_count;
	bool unsure; /* a fault may pass, so no verdict on ROCm or the GPUs can be trusted */
};

/* ---- What the user asked for: src/cli ---- */

enum mode {
	MODE_TABLE,
	MODE_ENV,
	MODE_GET,
	MODE_LIBS,
	MODE_DOCTOR,
	MODE_CHECK,
	MODE_TOPOLOGY,
	MODE_PROCESSES,
	MODE_EMIT,
	MODE_CAPTURE,
	MODE_FIELDS,
	MODE_HELP,
	MODE_VERSION
};
enum format { FORMAT_TEXT, FORMAT_KV, FORMAT_JSON, FORMAT_CSV };
enum emit { EMIT_DOCKER, EMIT_PODMAN, EMIT_CDI, EMIT_LABELS };

struct field;
struct condition;

struct request {
	enum mode mode;
	enum format format;
	enum emit emit;
	bool fish, no_header, redact, any_target;
	const char *root, *rocm;
	struct targets targets;
	const struct field **columns; /* of -o, or the key of --get */
	size_t column_count;
	struct list gpus;
	struct condition *wheres, *checks;
	size_t where_count, check_count;
	uint32_t pick, wait;
};

/* ---- Entry points ---- */

struct root;

/* Fails the run only if not even the list of GPUs can be known. */
void machine_read(struct root *root, const struct request *request, uint32_t needs, struct machine *machine);

#endif
