/* Stage 2: the target under which each GPU would work, and which of those GPUs can work together. */
#include "plan.h"

enum { SMALL_GPU_CUS = 16 };

static bool all_releases_have(const struct verdict *v, enum feature feature)
{
	for (size_t i = 0; i < v->rules.count; i++)
		if (!(v->rules.each[i].features & feature))
			return false;
	return true;
}

static bool is_bad_override(const struct verdict *v, size_t gpu, const struct sight *sight)
{
	gfx_id written = 0;

	if (!gfx_parse_override(sight->override->value, &written) ||
	    (!written && !all_releases_have(v, FEATURE_ZERO_IS_NONE)))
		return true;
	return fate_is_candidate(&v->fates[gpu]) && !plan_accepts(v, gpu, sight->gfx);
}

/* Removes the overrides that are malformed, lead to no code or cannot work. That may uncover the global one. */
static struct env without_bad_overrides(const struct verdict *v, struct view *view)
{
	struct env env = env_copy(&v->own);

	for (size_t i = env.count; i-- && (v->machine->program.habits & HABIT_GLOBAL_OVERRIDE);)
		if (text_after(env.vars[i].name, VAR_OVERRIDE "_"))
			env_set(&env, env.vars[i].name, NULL);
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

	gfx_id users = 0;

	if (cleaned->override && plan_accepts(v, i, cleaned->gfx))
		return cleaned->gfx;
	if (plan_accepts(v, i, real))
		return real;
	if (plan_accepts(v, i, gfx_stand_in(real)))
		return gfx_stand_in(real);
	/* The user's global override had to go for another GPU's sake. This one keeps its benefit. */
	return gfx_parse_override(env_get(&v->own, VAR_OVERRIDE), &users) && plan_accepts(v, i, users) ? users : 0;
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
		has_discrete |= fate_is_usable(&v->fates[i]) && is_discrete(&m->gpus[i]);
	for (size_t i = 0; i < m->gpu_count && has_discrete && !verdict_is_masked(v); i++) {
		const struct gpu *gpu = &m->gpus[i];

		if (v->fates[i].capable && !v->fates[i].exclusion && !is_discrete(gpu) &&
		    v->fates[i].choice != CHOICE_NAMED &&
		    gpu->simd_count.value <= SMALL_GPU_CUS * gpu->simd_per_cu.value)
			v->fates[i].exclusion = EXCLUDED_AS_SMALL;
	}
}

static void leave_out_shunned_gpus(struct verdict *v)
{
	const struct machine *m = v->machine;
	bool has_other = false;

	for (size_t i = 0; i < m->gpu_count; i++)
		has_other |= fate_is_usable(&v->fates[i]) && !targets_have(&m->code.shunned, m->gpus[i].gfx);
	for (size_t i = 0; i < m->gpu_count && has_other; i++)
		if (fate_is_usable(&v->fates[i]) && v->fates[i].choice != CHOICE_NAMED &&
		    targets_have(&m->code.shunned, m->gpus[i].gfx))
			v->fates[i].exclusion = EXCLUDED_AS_OLD;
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
	const struct view today = runtime_view(m, &v->own, v->rules.each);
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
			v->fates[i].exclusion = EXCLUDED_BY_CONFLICT;
}

/* A GPU goes if it leaves another without code, or spoils one that has all. Notes what each of the rest loads. */
static void leave_out_robbers(struct verdict *v)
{
	const size_t count = v->machine->gpu_count;
	bool *usable = mem_alloc(count, sizeof *usable);

	for (;;) {
		int32_t robber = NOWHERE;

		for (size_t i = 0; i < count; i++)
			usable[i] = fate_is_usable(&v->fates[i]);
		const struct load *loads = loads_of_lineup(v, lineup_by_place(v, usable), &v->now);

		for (size_t i = count; i--;) {
			const struct coverage own = plan_coverage(v, i, v->fates[i].target);

			v->fates[i].worth = loads[i].worth;
			if (loads[i].robber != NOWHERE && (!loads[i].worth || own.served == own.total))
				robber = loads[i].robber;
		}
		if (robber == NOWHERE)
			return;
		v->fates[robber].exclusion = EXCLUDED_AS_ROBBER;
	}
}

void targets_settle(struct verdict *v)
{
	const struct machine *m = v->machine;
	const bool has_rocm = install_status(&m->rocm) == ROCM_COMPLETE;
	struct view cleaned;

	v->cleaned = without_bad_overrides(v, &cleaned);
	for (size_t i = 0; i < m->gpu_count; i++) {
		struct fate *fate = &v->fates[i];

		fate->target = fate->reached ? best_target(v, i, &cleaned.gpus[i]) : 0;
		fate->capable = fate->allowed && fate->target && has_rocm && !gpu_lacks_memory(&m->gpus[i]);
		if (fate->capable && env_value(&v->own, VAR_IGPUS) && plan_is_dropped(v, i, &v->own))
			fate->exclusion = EXCLUDED_BY_PROGRAM;
	}
	leave_out_small_gpus(v);
	leave_out_shunned_gpus(v);
	if (!all_releases_have(v, FEATURE_PER_NODE))
		leave_out_conflicts(v);
	leave_out_robbers(v);
	for (size_t i = 0; i < m->gpu_count; i++)
		v->usable_count += fate_is_usable(&v->fates[i]);
}
