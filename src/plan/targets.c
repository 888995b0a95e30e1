/* Settles the target under which each GPU would work, and which of those GPUs can work together. */
#include "plan.h"

enum { SMALL_GPU_CUS = 16 };

bool plan_serves(const struct verdict *v, gfx_id target)
{
	for (size_t i = 0; i < v->rules.count; i++)
		if (!targets_have(&v->rules.each[i].hsa_knows, target) ||
		    !targets_have(&v->rules.each[i].hip_knows, target))
			return false;
	return targets_have(&v->machine->rocm.targets, target) && !targets_have(&v->machine->rocm.shadowed, target);
}

bool plan_is_shadowed(const struct verdict *v, gfx_id real)
{
	const struct arch *arch = arch_find(real);
	const struct targets *shadowed = &v->machine->rocm.shadowed;

	return targets_have(shadowed, real) || (arch && targets_have(shadowed, arch->stand_in));
}

bool plan_accepts(const struct verdict *v, size_t gpu, gfx_id target)
{
	return plan_serves(v, target) && gfx_fit(v->machine->gpus[gpu].gfx, target) != FIT_NEVER;
}

static const struct rules *oldest_rules(const struct verdict *v)
{
	return &v->rules.each[v->rules.count - 1];
}

static bool is_bad_override(const struct verdict *v, size_t gpu, const struct sight *sight)
{
	gfx_id written = 0;

	if (!gfx_parse_override(sight->override->value, &written) || (!written && !oldest_rules(v)->zero_is_none))
		return true;
	return fate_is_candidate(&v->fates[gpu]) && !plan_accepts(v, gpu, sight->gfx);
}

/* Removes the overrides that are malformed, lead to no kernels or cannot work. Each removal may uncover the global one.
 */
static struct env without_bad_overrides(const struct verdict *v, struct view *view)
{
	struct env env = env_copy(&v->base);

	for (;;) {
		struct list bad = { 0 };

		*view = runtime_view(v->machine, &env, v->rules.each);
		for (size_t i = 0; i < v->machine->gpu_count; i++)
			if (view->gpus[i].override && is_bad_override(v, i, &view->gpus[i]))
				list_add_once(&bad, view->gpus[i].override->name);
		if (!bad.count)
			return env;
		for (size_t i = 0; i < bad.count; i++)
			env_set(&env, bad.items[i], NULL);
	}
}

static gfx_id best_target(const struct verdict *v, size_t i, const struct sight *cleaned)
{
	const gfx_id real = v->machine->gpus[i].gfx;
	const struct arch *arch = arch_find(real);
	gfx_id users = 0;

	if (cleaned->override && plan_accepts(v, i, cleaned->gfx))
		return cleaned->gfx;
	if (plan_serves(v, real))
		return real;
	if (arch && arch->stand_in && plan_serves(v, arch->stand_in))
		return arch->stand_in;
	/* The user's global override had to go for another GPU's sake. This one keeps its benefit. */
	return gfx_parse_override(env_get(&v->base, VAR_OVERRIDE), &users) && plan_accepts(v, i, users) ? users : 0;
}

static enum status status_by_facts(const struct verdict *v, size_t i)
{
	const struct gpu *gpu = &v->machine->gpus[i];
	const enum rocm_status rocm = v->machine->rocm.status;

	if (gpu->gfx && GFX_MAJOR(gpu->gfx) < 9 && !v->fates[i].target)
		return STATUS_TOO_OLD;
	if (gpu->memory.known && !gpu->memory.value)
		return STATUS_NO_MEMORY;
	if (rocm != ROCM_COMPLETE)
		return rocm == ROCM_NO_BLAS ? STATUS_NO_BLAS : STATUS_NO_ROCM;
	return v->fates[i].target ? STATUS_NEEDS_ENV : STATUS_UNSUPPORTED;
}

static bool is_discrete(const struct gpu *gpu)
{
	return !gpu->integrated.value;
}

/* Programs spread work over every GPU they see, or take the first, so a small integrated one slows or breaks them. */
static void leave_out_small_gpus(struct verdict *v)
{
	const struct machine *m = v->machine;
	bool has_discrete = false;

	for (size_t i = 0; i < m->gpu_count; i++)
		has_discrete |= v->fates[i].status == STATUS_NEEDS_ENV && is_discrete(&m->gpus[i]);
	for (size_t i = 0; i < m->gpu_count && has_discrete && !v->users.rocr.name && !v->users.hip.name; i++) {
		const struct gpu *gpu = &m->gpus[i];
		struct fate *fate = &v->fates[i];

		fate->yields = fate->status == STATUS_NEEDS_ENV && !is_discrete(gpu) && fate->choice != CHOICE_NAMED &&
			       gpu->simd_count.value <= SMALL_GPU_CUS * gpu->simd_per_cu.value;
		if (fate->yields)
			fate->status = STATUS_LEFT_OUT;
	}
}

/* Whether a GPU works under this global override, or with 0, under none. */
static bool works_under(const struct verdict *v, size_t i, gfx_id override)
{
	return fate_is_usable(&v->fates[i]) && v->fates[i].target == (override ? override : v->machine->gpus[i].gfx);
}

/* In order of weight: discrete GPUs that work today, discrete GPUs, memory. */
struct score {
	int64_t terms[3];
};

static struct score score_of(const struct verdict *v, const struct view *today, gfx_id override)
{
	struct score score = { { 0 } };

	for (size_t i = 0; i < v->machine->gpu_count; i++) {
		const struct gpu *gpu = &v->machine->gpus[i];

		if (!works_under(v, i, override))
			continue;
		score.terms[0] +=
			is_discrete(gpu) && today->gpus[i].hip_index >= 0 && today->gpus[i].gfx == v->fates[i].target;
		score.terms[1] += is_discrete(gpu);
		score.terms[2] += gpu->memory.value + 1;
	}
	return score;
}

static bool beats(const struct score *a, const struct score *b)
{
	for (size_t i = 0; i < COUNT(a->terms); i++)
		if (a->terms[i] != b->terms[i])
			return a->terms[i] > b->terms[i];
	return false;
}

/* Without per-node overrides there is one override for all, or none. Keeps the best set that one of those serves. */
static void leave_out_conflicts(struct verdict *v)
{
	const struct machine *m = v->machine;
	struct targets overrides = { 0 };
	gfx_id best = 0;

	for (size_t i = 0; i < m->gpu_count; i++)
		if (fate_is_usable(&v->fates[i]) && v->fates[i].target != m->gpus[i].gfx)
			targets_add(&overrides, v->fates[i].target);
	if (!overrides.count)
		return;
	const struct view today = runtime_view(m, &v->base, v->rules.each);
	struct score best_score = score_of(v, &today, 0);

	for (size_t i = 0; i < overrides.count; i++) {
		const struct score score = score_of(v, &today, overrides.ids[i]);

		if (beats(&score, &best_score)) {
			best_score = score;
			best = overrides.ids[i];
		}
	}
	for (size_t i = 0; i < m->gpu_count; i++)
		if (fate_is_usable(&v->fates[i]) && !works_under(v, i, best))
			v->fates[i].status = STATUS_LEFT_OUT;
}

struct env plan_targets(struct verdict *v)
{
	struct view view;
	const struct env cleaned = without_bad_overrides(v, &view);

	for (size_t i = 0; i < v->machine->gpu_count; i++) {
		struct fate *fate = &v->fates[i];

		if (fate->status < STATUS_HIDDEN)
			continue;
		fate->target = best_target(v, i, &view.gpus[i]);
		/* A GPU that the runtime drops before HIP's mask sees it is not hidden by that mask, unless it could
		 * work. */
		const bool never_offered = v->users.gpus[i].rocr_place != NOWHERE && v->users.gpus[i].agent == NOWHERE;

		if (fate->allowed || (never_offered && !fate->target))
			fate->status = status_by_facts(v, i);
	}
	leave_out_small_gpus(v);
	if (!oldest_rules(v)->per_node)
		leave_out_conflicts(v);
	return cleaned;
}
