/* Stage 4: which GPUs work in today's environment, and so each status. */
#include "plan.h"

const char *status_name(enum status status)
{
	static const char *const names[] = { "no-access", "blocked",   "hidden",  "too-old",
					     "no-memory", "no-rocm",   "no-blas", "unsupported",
					     "left-out",  "needs-env", "ready" };

	return names[status];
}

static bool is_spared(const struct verdict *v, const struct view *view, int32_t robber)
{
	return (v->machine->program.habits & HABIT_CHOOSES) && robber != NOWHERE &&
	       !plan_is_crashed_by(v, (size_t)robber, &view->gpus[robber]) &&
	       !plan_accepts(v, (size_t)robber, view->gpus[robber].gfx);
}

/* For each GPU, whether it fails today under any release that the runtime may be. Also notes who robs whom. */
static const bool *failing_today(struct verdict *v)
{
	const struct machine *m = v->machine;
	const bool lacks_path = machine_lacks_path(m, &m->env);
	bool *fails = mem_alloc(m->gpu_count, sizeof *fails);

	for (size_t i = 0; i < m->gpu_count; i++)
		v->fates[i].robber = NOWHERE;
	for (size_t r = 0; r < v->rules.count; r++) {
		const struct view view = r ? runtime_view(m, &m->env, &v->rules.each[r]) : v->now;
		const struct load *loads = loads_of_view(v, &view);

		for (size_t i = 0; i < m->gpu_count && view.failure != FAILS_OLD_GPU; i++) {
			struct fate *fate = &v->fates[i];
			const bool works_alone =
				view.gpus[i].hip_index != NOWHERE && plan_accepts(v, i, view.gpus[i].gfx);
			const bool robbed =
				works_alone && loads[i].worth < fate->worth && !is_spared(v, &view, loads[i].robber);

			fails[i] |= lacks_path || !works_alone || robbed || plan_is_dropped(v, i, &m->env);
			if (robbed && loads[i].robber != NOWHERE && fate->robber == NOWHERE) {
				fate->robber = loads[i].robber;
				v->fates[fate->robber].robs = true;
			}
		}
	}
	return fails;
}

/* A GPU that the runtime drops before HIP's mask sees it is not hidden by that mask, unless it could work. */
static bool is_hidden(const struct verdict *v, size_t i)
{
	const struct fate *fate = &v->fates[i];
	const bool never_offered = v->masks.gpus[i].rocr_place != NOWHERE && v->masks.gpus[i].agent == NOWHERE;

	return fate->choice == CHOICE_OUT || (!fate->allowed && (!never_offered || fate->target));
}

static enum status status_of(const struct verdict *v, size_t i, bool fails_today)
{
	const struct gpu *gpu = &v->machine->gpus[i];
	const struct fate *fate = &v->fates[i];
	const enum rocm_status rocm = install_status(&v->machine->rocm);

	if (!fate->reached)
		return gpu_opens(v->machine, gpu) ? STATUS_BLOCKED : STATUS_NO_ACCESS;
	if (is_hidden(v, i))
		return STATUS_HIDDEN;
	if (gfx_is_old(gpu->gfx) && !fate->target)
		return STATUS_TOO_OLD;
	if (gpu_lacks_memory(gpu))
		return STATUS_NO_MEMORY;
	if (rocm != ROCM_COMPLETE)
		return rocm == ROCM_NO_BLAS ? STATUS_NO_BLAS : STATUS_NO_ROCM;
	if (!fate->target)
		return STATUS_UNSUPPORTED;
	if (fate->exclusion)
		return STATUS_LEFT_OUT;
	return fails_today ? STATUS_NEEDS_ENV : STATUS_READY;
}

void status_settle(struct verdict *v)
{
	const bool *fails = failing_today(v);

	for (size_t i = 0; i < v->machine->gpu_count; i++)
		v->fates[i].status = status_of(v, i, fails[i]);
}
