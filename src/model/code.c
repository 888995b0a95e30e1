/* Which targets have code, and what becomes of that code when HIP lists several GPUs. */
#include "model.h"

bool code_serves(const struct code *code, gfx_id target)
{
	return code->needs_no_blas || (targets_have(&code->targets, target) && !targets_have(&code->shadowed, target));
}

bool code_is_shadowed(const struct code *code, gfx_id real)
{
	return targets_have(&code->shadowed, real) || targets_have(&code->shadowed, gfx_stand_in(real));
}

struct lineup {
	const struct rules *rules;
	const struct isa *isas;
	size_t count;
	enum match *matches; /* of the bundle in hand */
	struct load *loads;
};

/* HIP goes through its GPUs in order, and gives a bundle up at the first that has no entry. */
static void take_losses(struct lineup *l)
{
	size_t robber = 0;

	while (robber < l->count && l->matches[robber] != MATCH_ABSENT)
		robber++;
	for (size_t i = l->rules->features & FEATURE_ALL_LOSE ? 0 : robber; i < l->count && robber < l->count; i++) {
		if (l->matches[i] != MATCH_ABSENT && l->matches[i] != MATCH_REFUSED) {
			l->matches[i] = MATCH_REFUSED;
			l->loads[i].robber = (int32_t)robber;
		}
	}
}

static void load_bundle(struct lineup *l, const struct bundle *bundle)
{
	const uint32_t features = l->rules->features;

	for (size_t i = 0; i < l->count; i++)
		l->matches[i] = bundle_match(bundle, l->isas[i], l->rules);
	if (!(bundle->container && (features & FEATURE_PACKED_SPARES)) &&
	    !((features & FEATURE_GENERIC_SPARES) && bundle_has_generic(bundle)))
		take_losses(l);
	for (size_t i = 0; i < l->count; i++)
		l->loads[i].worth += l->matches[i] == MATCH_LOADS || l->matches[i] == MATCH_UNKNOWN;
}

/* rocBLAS, and any program that was built like it, counts as one plain bundle, which a GPU cannot do without. */
static void load_blas(struct lineup *l, const struct code *code)
{
	for (size_t i = 0; i < l->count; i++)
		l->matches[i] = code_serves(code, l->isas[i].gfx) ? MATCH_LOADS : MATCH_ABSENT;
	take_losses(l);
	for (size_t i = 0; i < l->count; i++)
		if (l->matches[i] != MATCH_LOADS)
			l->loads[i].worth = 0;
}

static bool is_alike(struct isa a, struct isa b)
{
	return a.gfx == b.gfx && a.sramecc == b.sramecc;
}

static void crash_on_third_target(struct lineup *l)
{
	size_t second = 0, third = 0;

	while (second < l->count && is_alike(l->isas[second], l->isas[0]))
		second++;
	for (third = second; third < l->count; third++)
		if (!is_alike(l->isas[third], l->isas[0]) && !is_alike(l->isas[third], l->isas[second]))
			break;
	for (size_t i = 0; i < l->count && third < l->count; i++)
		l->loads[i] = (struct load){ 0, (int32_t)third };
}

struct load *code_loads(const struct code *code, const struct rules *rules, const struct isa *listed, size_t count)
{
	struct lineup l = { rules, listed, count, mem_alloc(count, sizeof *l.matches),
			    mem_alloc(count, sizeof *l.loads) };
	bool has_own = false;

	for (size_t i = 0; i < code->part_count; i++)
		has_own |= code->parts[i].is_own && code->parts[i].count;
	for (size_t i = 0; i < count; i++)
		l.loads[i] = (struct load){ !has_own, NOWHERE };
	for (size_t i = 0; i < code->part_count; i++)
		for (size_t j = 0; j < code->parts[i].count && code->parts[i].is_own; j++)
			load_bundle(&l, &code->parts[i].bundles[j]);
	load_blas(&l, code);
	if (rules->features & FEATURE_TWO_TARGETS)
		crash_on_third_target(&l);
	return l.loads;
}
