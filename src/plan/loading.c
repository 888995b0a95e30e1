/* What code the GPUs get when HIP lists them together. One that lacks code can cost the others theirs. */
#include "plan.h"

struct lineup lineup_by_place(const struct verdict *v, const bool *members)
{
	const size_t count = v->machine->gpu_count;
	size_t *by_place = mem_alloc(count, sizeof *by_place);
	struct lineup lineup = { by_place, 0 };

	for (size_t i = 0; i < count; i++)
		if (members[i])
			by_place[v->fates[i].place] = i + 1;
	for (size_t place = 0; place < count; place++)
		if (by_place[place])
			lineup.gpus[lineup.count++] = by_place[place] - 1;
	return lineup;
}

/* From positions in the lineup to the machine's GPUs. */
static struct load *loads_by_gpu(const struct verdict *v, struct lineup lineup, const struct isa *isas)
{
	const struct load *listed = code_loads(&v->machine->code, &v->loading, isas, lineup.count);
	struct load *loads = mem_alloc(v->machine->gpu_count, sizeof *loads);

	for (size_t i = 0; i < v->machine->gpu_count; i++)
		loads[i].robber = NOWHERE;
	for (size_t i = 0; i < lineup.count; i++) {
		loads[lineup.gpus[i]].worth = listed[i].worth;
		if (listed[i].robber != NOWHERE)
			loads[lineup.gpus[i]].robber = (int32_t)lineup.gpus[listed[i].robber];
	}
	return loads;
}

/* A usable GPU has the target that is planned for it, and any other the one that it has in the view. */
const struct load *loads_of_lineup(const struct verdict *v, struct lineup lineup, const struct view *others)
{
	struct isa *isas = mem_alloc(lineup.count, sizeof *isas);

	for (size_t i = 0; i < lineup.count; i++) {
		const size_t gpu = lineup.gpus[i];

		isas[i] =
			plan_isa(v, gpu, fate_is_usable(&v->fates[gpu]) ? v->fates[gpu].target : others->gpus[gpu].gfx);
	}
	return loads_by_gpu(v, lineup, isas);
}

/*
 * HIP sets up every GPU that ROCr offers, by its real family. It crashes where an override hides that the GPU is
 * older than gfx9, or says so falsely, or gets it to take a generation that it half knows.
 */
bool plan_is_crashed_by(const struct verdict *v, size_t gpu, const struct sight *sight)
{
	const gfx_id real = v->machine->gpus[gpu].gfx;
	const struct targets *known = &v->loading.hsa_knows;
	bool knows_generation = false;

	if (!sight->override || sight->agent == NOWHERE || GFX_MAJOR(sight->gfx) == GFX_MAJOR(real))
		return false;
	for (size_t i = 0; i < known->count; i++)
		knows_generation |= GFX_MAJOR(known->ids[i]) == GFX_MAJOR(real);
	return (!knows_generation && gfx_has(real, TRAIT_HALF_KNOWN)) || gfx_is_old(real) != gfx_is_old(sight->gfx);
}

const struct load *loads_of_view(const struct verdict *v, const struct view *view)
{
	const struct lineup lineup = { mem_alloc(view->count, sizeof *lineup.gpus), view->count };
	struct isa *isas = mem_alloc(view->count, sizeof *isas);

	for (size_t i = 0; i < v->machine->gpu_count; i++) {
		const struct sight *sight = &view->gpus[i];

		if (sight->hip_index != NOWHERE) {
			lineup.gpus[sight->hip_index] = i;
			isas[sight->hip_index] = plan_isa(v, i, sight->gfx);
		}
	}
	struct load *loads = loads_by_gpu(v, lineup, isas);
	size_t culprit = 0;

	while (culprit < v->machine->gpu_count && !plan_is_crashed_by(v, culprit, &view->gpus[culprit]))
		culprit++;
	for (size_t i = 0; i < v->machine->gpu_count && culprit < v->machine->gpu_count; i++)
		loads[i] = (struct load){ 0, (int32_t)culprit };
	return loads;
}

bool loads_suffice(const struct verdict *v, const struct load *loads)
{
	for (size_t i = 0; i < v->machine->gpu_count; i++)
		if (fate_is_usable(&v->fates[i]) && loads[i].worth < v->fates[i].worth)
			return false;
	return true;
}
