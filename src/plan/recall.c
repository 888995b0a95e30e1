/* GPUINFO_SET in the plan: the choice that an earlier eval left there, and (stage 5) what this one leaves. */
#include "plan.h"

#include <inttypes.h>

/* How GPUINFO_SET names a chosen GPU. The y marks one that was not named, and yields to a discrete GPU. */
static const char *node_text(const struct gpu *gpu, bool yields)
{
	return text_format("%" PRIu32 "%s", gpu->node, yields ? "y" : "");
}

/* Tells machines apart by where their GPUs sit and what they are. It holds no serial number. */
static const char *machine_token(const struct machine *m)
{
	uint32_t hash = 2166136261U; /* FNV-1a, a value at a time */

	for (size_t i = 0; i < m->gpu_count; i++) {
		const struct gpu *gpu = &m->gpus[i];
		const int64_t values[] = { gpu->node, gpu->device_id.value, gpu->domain.value, gpu->location.value };

		for (size_t j = 0; j < COUNT(values); j++)
			hash = (hash ^ (uint32_t)values[j]) * 16777619U;
	}
	return text_format("%08" PRIx32, hash);
}

void recall_read(struct verdict *v)
{
	const struct machine *m = v->machine;

	(void)ledger_parse(env_get(&m->env, VAR_LEDGER), &v->earlier);
	v->travelled = v->earlier.machine && (!text_same(v->earlier.machine, machine_token(m)) ||
					      ledger_is_of_another_job(&v->earlier, &m->env));
}

/* An earlier selector's choice holds on its machine and in its job, for as long as the masks allow some of it. */
void recall_choices(struct verdict *v)
{
	const struct machine *m = v->machine;
	enum choice *choices = mem_alloc(m->gpu_count, sizeof *choices);

	if (v->travelled || !ledger_keeps_choice(&v->earlier, &m->env))
		return;
	for (size_t i = 0; i < m->gpu_count; i++) {
		if (list_has(&v->earlier.nodes, node_text(&m->gpus[i], false)))
			choices[i] = CHOICE_NAMED;
		else if (list_has(&v->earlier.nodes, node_text(&m->gpus[i], true)))
			choices[i] = CHOICE_IN;
		v->recalled |= v->fates[i].allowed && choices[i] == CHOICE_NAMED;
	}
	v->choices = v->recalled ? choices : NULL;
}

/* The ledger has HIP's mask even where we left it as it was, so that the next eval can tell whether it changed. */
static void note_mask(struct ledger *ledger, const struct env *after, const char *name)
{
	const char *value = env_get(after, name);

	if (!ledger_is_intact(ledger, after, name) && !text_same(value, ""))
		*APPEND(ledger->changes, ledger->count) = (struct change){ name, value, value };
}

void recall_write(struct verdict *v)
{
	struct ledger ledger = { .nodes = v->recalled ? v->earlier.nodes : (struct list){ 0 } };
	struct env replaced = env_copy(&v->own);

	/* An empty value is never exported, not even to put it back. */
	for (size_t i = v->after.count; i--;) {
		const struct var var = v->after.vars[i];

		if (!*var.value && !text_same(env_get(&v->machine->env, var.name), "")) {
			env_set(&replaced, var.name, NULL);
			env_set(&v->after, var.name, NULL);
		}
	}
	ledger.changes = env_changes(&replaced, &v->after, &ledger.count);
	for (size_t i = 0; i < v->machine->gpu_count && v->choices && !v->recalled; i++)
		if (fate_is_candidate(&v->fates[i]))
			list_add(&ledger.nodes,
				 node_text(&v->machine->gpus[i], v->fates[i].exclusion == EXCLUDED_AS_SMALL));
	if (ledger.count && mask_hip_name(&v->after))
		note_mask(&ledger, &v->after, mask_hip_name(&v->after));
	if (ledger.nodes.count)
		note_mask(&ledger, &v->after, VAR_HIP);
	if (ledger.nodes.count && !text_same(mask_hip_name(&v->after), VAR_HIP))
		note_mask(&ledger, &v->after, VAR_CUDA);
	ledger.machine = machine_token(v->machine);
	ledger.job = env_job(&v->machine->env);
	v->ledger = ledger.count || ledger.nodes.count ? ledger_text(&ledger) : NULL;
	v->changes = env_changes(&v->machine->env, &v->after, &v->change_count);
}
