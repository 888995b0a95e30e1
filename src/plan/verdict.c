/* Puts the verdict together: whose exports are whose, what the user's masks allow, the plan, and each status. */
#include "plan.h"

#include <inttypes.h>

const char *status_name(enum status status)
{
	static const char *const names[] = { "no-access", "blocked",   "hidden",  "too-old",
					     "no-memory", "no-rocm",   "no-blas", "unsupported",
					     "left-out",  "needs-env", "ready" };

	return names[status];
}

bool machine_has_other(const struct machine *machine, enum vendor vendor)
{
	for (size_t i = 0; i < machine->other_count; i++)
		if (machine->others[i]->vendor.value == vendor)
			return true;
	return false;
}

bool fate_is_candidate(const struct fate *fate)
{
	return fate->allowed && fate->choice != CHOICE_OUT;
}

bool fate_is_usable(const struct fate *fate)
{
	return fate->status >= STATUS_NEEDS_ENV && fate->choice != CHOICE_OUT;
}

static struct env without_overrides(const struct env *env, bool only_malformed)
{
	struct env kept = { 0 };

	for (size_t i = 0; i < env->count; i++) {
		gfx_id gfx = 0;

		if (!env_is_override(env->vars[i].name) ||
		    (only_malformed && gfx_parse_override(env->vars[i].value, &gfx)))
			*APPEND(kept.vars, kept.count) = env->vars[i];
	}
	return kept;
}

/*
 * What the masks choose. Where a bad override or an unknown target keeps every GPU from reaching HIP's mask, that
 * mask has chosen nothing yet, so it is asked again with the obstacle out of the way.
 */
static struct view view_of_masks(const struct verdict *v, const struct env *env)
{
	struct view view = runtime_view(v->machine, env, v->rules.each);
	struct rules lenient = v->rules.each[0];

	for (int step = 0; step < 3 && !view.hip.offered; step++) {
		const struct env repaired = without_overrides(env, step == 0);

		if (step == 2) {
			lenient.hsa_knows = (struct targets){ 0 };
			for (size_t i = 0; i < v->machine->gpu_count; i++)
				targets_add(&lenient.hsa_knows, v->machine->gpus[i].gfx);
			lenient.hip_knows = lenient.hsa_knows;
		}
		view = runtime_view(v->machine, &repaired, &lenient);
	}
	return view;
}

static int32_t place_in(const struct view *view, size_t gpu)
{
	return view->hip.name ? view->gpus[gpu].mask_place : view->gpus[gpu].rocr_place;
}

/*
 * A mask that the user set after our exports counts the GPUs as those exports number them. If taking them back would
 * make it mean other GPUs, they become the user's.
 */
static void find_base(struct verdict *v, const struct record *record)
{
	const struct env *env = &v->machine->env;
	const char *mask = mask_hip_name(env);

	v->users = view_of_masks(v, &v->base);
	if (!record->count || !mask || record_is_intact(record, env, mask))
		return;
	const struct view today = view_of_masks(v, env);

	for (size_t i = 0; i < v->machine->gpu_count; i++) {
		if (place_in(&today, i) != NOWHERE && place_in(&v->users, i) == NOWHERE) {
			const char *library_path = env_get(&v->base, VAR_LIBRARY_PATH);

			v->base = env_copy(env);
			env_set(&v->base, VAR_LIBRARY_PATH, library_path);
			v->rules = rules_for(&v->machine->rocm, &v->base);
			v->users = view_of_masks(v, &v->base);
			return;
		}
	}
}

static void list_gpus(struct verdict *v)
{
	const struct machine *m = v->machine;
	bool any_given = false;
	uint32_t index = 0;

	for (size_t i = 0; i < m->gpu_count; i++)
		any_given |= !gpu_is_withheld(&m->gpus[i]) && (m->gpus[i].render.path || !m->kfd.error);
	for (size_t i = 0; i < m->gpu_count; i++) {
		const struct gpu *gpu = &m->gpus[i];
		struct fate *fate = &v->fates[i];

		v->withheld_count += gpu_is_withheld(gpu);
		fate->listed = !any_given || !gpu_is_withheld(gpu);
		fate->index = fate->listed ? index++ : 0;
		fate->place = place_in(&v->users, i);
		fate->status = STATUS_HIDDEN; /* until the plan says better */
		if (m->kfd.error || gpu->refused || gpu->render.error)
			fate->status = STATUS_NO_ACCESS;
		else if (gpu->damage || (v->now.failure != STARTS && v->now.failure < FAILS_OVERRIDE))
			fate->status = STATUS_BLOCKED;
		fate->allowed = fate->place != NOWHERE && fate->status == STATUS_HIDDEN;
	}
}

/* How GPUINFO_SET names a chosen GPU. The y marks one that was not named, and yields to a discrete GPU. */
static const char *node_text(const struct gpu *gpu, bool yields)
{
	return text_format("%" PRIu32 "%s", gpu->node, yields ? "y" : "");
}

/* An earlier selector's choice holds for as long as the masks allow some of it. */
static const enum choice *recall_choices(const struct verdict *v, const struct record *record)
{
	const struct machine *m = v->machine;
	enum choice *choices = mem_alloc(m->gpu_count, sizeof *choices);
	bool any_allowed = false;

	if (!record_keeps_choice(record, &m->env))
		return NULL;
	for (size_t i = 0; i < m->gpu_count; i++) {
		if (list_has(&record->nodes, node_text(&m->gpus[i], false)))
			choices[i] = CHOICE_NAMED;
		else if (list_has(&record->nodes, node_text(&m->gpus[i], true)))
			choices[i] = CHOICE_IN;
		any_allowed |= v->fates[i].allowed && choices[i] == CHOICE_NAMED;
	}
	return any_allowed ? choices : NULL;
}

/* Only a selector on the command line narrows the list. What an earlier one left out is listed, as hidden. */
static void list_unchosen(struct verdict *v)
{
	for (size_t i = 0; i < v->machine->gpu_count; i++) {
		struct fate *fate = &v->fates[i];

		if (fate->choice != CHOICE_OUT)
			continue;
		fate->choice = CHOICE_IN;
		fate->allowed = false;
		fate->status = fate->status < STATUS_HIDDEN ? fate->status : STATUS_HIDDEN;
	}
}

static void find_ready(struct verdict *v)
{
	const struct machine *m = v->machine;
	bool *fails = mem_alloc(m->gpu_count, sizeof *fails);

	if (m->rocm.needs_path && !env_has_path(&m->env, m->rocm.dir))
		return;
	for (size_t r = 0; r < v->rules.count; r++) {
		const struct view view = r ? runtime_view(m, &m->env, &v->rules.each[r]) : v->now;

		for (size_t i = 0; i < m->gpu_count && view.failure != FAILS_OLD_GPU; i++)
			fails[i] |= view.gpus[i].hip_index == NOWHERE || !plan_accepts(v, i, view.gpus[i].gfx);
	}
	for (size_t i = 0; i < m->gpu_count; i++)
		if (v->fates[i].status == STATUS_NEEDS_ENV && !fails[i])
			v->fates[i].status = STATUS_READY;
}

/* The record has HIP's mask even where we left it as it was, so that the next eval can tell whether it changed. */
static void record_mask(struct record *record, const struct env *after, const char *name)
{
	const char *value = env_get(after, name);

	if (!record_is_intact(record, after, name) && !text_same(value, ""))
		*APPEND(record->changes, record->count) = (struct change){ name, value, value };
}

static void write_record(struct verdict *v, const struct record *earlier, bool recalled)
{
	struct record record = { .nodes = recalled ? earlier->nodes : (struct list){ 0 } };
	struct env replaced = env_copy(&v->base);

	/* An empty value is never exported, not even to put it back. */
	for (size_t i = v->after.count; i--;) {
		const struct var var = v->after.vars[i];

		if (!*var.value && !text_same(env_get(&v->machine->env, var.name), "")) {
			env_set(&replaced, var.name, NULL);
			env_set(&v->after, var.name, NULL);
		}
	}
	record.changes = env_changes(&replaced, &v->after, &record.count);
	for (size_t i = 0; i < v->machine->gpu_count && v->choices && !recalled; i++)
		if (fate_is_candidate(&v->fates[i]))
			list_add(&record.nodes, node_text(&v->machine->gpus[i], v->fates[i].yields));
	if (record.count && mask_hip_name(&v->after))
		record_mask(&record, &v->after, mask_hip_name(&v->after));
	if (record.nodes.count)
		record_mask(&record, &v->after, VAR_HIP);
	if (record.nodes.count && !text_same(mask_hip_name(&v->after), VAR_HIP))
		record_mask(&record, &v->after, VAR_CUDA);
	v->record = record.count || record.nodes.count ? record_text(&record) : NULL;
	v->changes = env_changes(&v->machine->env, &v->after, &v->change_count);
}

struct verdict verdict_of(const struct machine *machine, const enum choice *choices, bool recall)
{
	struct verdict v = { .machine = machine, .base = env_without_ours(&machine->env) };
	struct record record;

	(void)record_parse(env_get(&machine->env, VAR_RECORD), &record);
	v.rules = rules_for(&machine->rocm, &v.base);
	v.fates = mem_alloc(machine->gpu_count, sizeof *v.fates);
	find_base(&v, &record);
	v.now = runtime_view(machine, &machine->env, v.rules.each);
	list_gpus(&v);
	const bool recalled = !choices && recall && (choices = recall_choices(&v, &record));

	v.choices = choices;
	for (size_t i = 0; i < machine->gpu_count; i++)
		v.fates[i].choice = choices ? choices[i] : CHOICE_IN;
	const struct env cleaned = plan_targets(&v);

	for (size_t i = 0; i < machine->gpu_count; i++)
		v.usable_count += fate_is_usable(&v.fates[i]);
	/* With nothing usable our exports go; but not a selector's, or the other GPUs would show. */
	v.after = env_copy(recalled ? &machine->env : &v.base);
	if (v.usable_count)
		exports_plan(&v, &cleaned);
	find_ready(&v);
	write_record(&v, &record, recalled);
	if (recalled)
		list_unchosen(&v);
	return v;
}
