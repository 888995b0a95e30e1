/* The deciders: the runtime's behaviour, the plan of exports and each GPU's status. None does any I/O. */
#ifndef GPUINFO_DECIDE_H
#define GPUINFO_DECIDE_H

#include "../../gpuinfo.h"

/* ---- arch.c ---- */

/* Whether a chip can run another target's code. Risky includes what no one has graded. */
enum fit { FIT_SOUND, FIT_RISKY, FIT_NEVER };

enum fit gfx_fit(gfx_id real, gfx_id target);

/* ---- release.c ---- */

enum old_gpus { OLD_ACCEPTED, OLD_STOP_ALL, OLD_DROPPED }; /* gfx7 and gfx8 */

/* How one release of the runtime behaves. */
struct rules {
	bool per_node;     /* reads HSA_OVERRIDE_GFX_VERSION_<n> */
	bool zero_is_none; /* 0.0.0 is no override */
	bool hip_uuids;    /* HIP's mask takes UUIDs */
	enum old_gpus old_gpus;
	struct targets hsa_knows, hip_knows;
	const struct targets *kernels;
};

/* The rules of every release that the install's runtime may be, newest first. There is at least one. */
struct rule_set {
	struct rules *each;
	size_t count;
};

struct rule_set rules_for(const struct install *install, const struct env *env);

/* ---- mask.c ---- */

enum mask_fault {
	MASK_OK,
	MASK_BLANK,
	MASK_MALFORMED,
	MASK_RANGE,
	MASK_REPEAT,
	MASK_NO_UUID,
	MASK_AMBIGUOUS,
	MASK_OLD
};

/* What a *_VISIBLE_DEVICES variable kept of the GPUs offered to it. With no name, none is set and all are kept. */
struct mask {
	const char *name, *value;
	size_t offered, count;
	uint32_t *kept;
	enum mask_fault fault;
	const char *token; /* the entry at fault */
};

const char *uuid_text(uint64_t unique_id); /* NULL for none */
struct mask mask_rocr(const struct env *env, const uint64_t *ids, size_t count);
struct mask mask_hip(const struct env *env, const uint64_t *ids, size_t count, bool takes_uuids);
const char *mask_hip_name(const struct env *env); /* the variable that HIP obeys, if any */
const char *mask_text(const uint32_t *indexes, size_t count);

/* ---- runtime.c ---- */

enum { NOWHERE = -1 };

/* How far one GPU gets through the runtime's start. Each number is NOWHERE once it has been dropped. */
struct sight {
	int32_t node_id;    /* the n of HSA_OVERRIDE_GFX_VERSION_<n> */
	int32_t rocr_index; /* what ROCR_VISIBLE_DEVICES calls it */
	int32_t rocr_place; /* where that mask puts it */
	int32_t agent;      /* what HIP's mask calls it */
	int32_t mask_place;
	int32_t hip_index;
	gfx_id gfx;
	const struct var *override; /* the one that applies to it */
	bool malformed;
	bool hsa_knows, hip_knows;
};

enum failure { STARTS, FAILS_KFD, FAILS_RENDER, FAILS_MINOR, FAILS_OLD_GPU, FAILS_OVERRIDE, FAILS_MASK };

struct view {
	struct sight *gpus; /* one for each of the machine's */
	enum failure failure;
	size_t culprit;
	struct mask rocr, hip;
	size_t count; /* that HIP lists */
};

bool gpu_is_withheld(const struct gpu *gpu);
/* What HIP lists on this machine, in this environment, under these rules. */
struct view runtime_view(const struct machine *machine, const struct env *env, const struct rules *rules);

/* ---- verdict.c, plan.c and exports.c ---- */

enum status {
	STATUS_NO_ACCESS,
	STATUS_BLOCKED,
	STATUS_HIDDEN,
	STATUS_TOO_OLD,
	STATUS_NO_MEMORY,
	STATUS_NO_ROCM,
	STATUS_NO_BLAS,
	STATUS_UNSUPPORTED,
	STATUS_LEFT_OUT,
	STATUS_NEEDS_ENV,
	STATUS_READY
};

enum choice { CHOICE_OUT, CHOICE_IN, CHOICE_NAMED };

struct fate {
	bool listed;
	uint32_t index;
	enum choice choice;
	bool allowed;  /* by the user's own masks */
	int32_t place; /* in the order that they give */
	gfx_id target; /* under which it would work, if any */
	enum status status;
	bool yields; /* it is left out as a small integrated GPU */
};

struct verdict {
	const struct machine *machine;
	struct rule_set rules;
	struct env base;  /* the user's own environment */
	struct env after; /* what the exports make of it */
	struct view now;
	struct view users; /* what the user's own masks leave */
	struct fate *fates;
	const enum choice *choices; /* if a selector chose, now or in an earlier eval */
	size_t usable_count, withheld_count;
	struct change *changes; /* from today's environment to `after` */
	size_t change_count;
	const char *record;
	bool unproven; /* the model accepted no exports */
};

/* `choices` has one for each GPU. Without it, the choice of an earlier eval holds if `recall` is set. */
struct verdict verdict_of(const struct machine *machine, const enum choice *choices, bool recall);
const char *status_name(enum status status);
bool machine_has_other(const struct machine *machine, enum vendor vendor); /* a device with no KFD node */
bool fate_is_usable(const struct fate *fate);
bool fate_is_candidate(const struct fate *fate);
const char *setting_text(const char *name, const char *value); /* NAME=value, for messages */

bool plan_serves(const struct verdict *v, gfx_id target);
bool plan_is_shadowed(const struct verdict *v, gfx_id real); /* only another install's rocBLAS keeps it from working */
bool plan_accepts(const struct verdict *v, size_t gpu, gfx_id target);
/* Gives each GPU its target and settles which are left out. Returns the base without its bad overrides. */
struct env plan_targets(struct verdict *v);
void exports_plan(struct verdict *v, const struct env *cleaned);

/* ---- reason.c ---- */

const char *reason_for_gpu(const struct verdict *v, size_t gpu);
const char *reason_for_change(const struct verdict *v, const struct change *change);
const char *reason_for_mask(const struct mask *mask); /* NULL if it has no fault */
bool mask_hides_on_purpose(const struct mask *mask);
const char *gpus_text(const uint32_t *indexes, size_t count); /* GPU 0, or GPUs 0-3,7 */

/* ---- env.c and record.c ---- */

struct change *env_changes(const struct env *from, const struct env *to, size_t *count);
const char *change_command(const struct change *change); /* export NAME=value, or unset NAME */
bool record_keeps_choice(const struct record *record, const struct env *env);
bool record_is_intact(const struct record *record, const struct env *env, const char *name);

#endif
