/* What differs between releases of the runtime. */
#include "../plan/plan.h"

#include <string.h>

enum feature { PER_NODE = 1, ZERO_IS_NONE = 2, HIP_UUIDS = 4 };
#define MODERN (PER_NODE | ZERO_IS_NONE | HIP_UUIDS)

/* A row holds from its release until the next row's. Targets add up from row to row. */
static const struct release {
	uint32_t from;
	uint32_t features;
	enum old_gpus old_gpus;
	bool measured; /* by test/runtime; for the others, having kernels for a target outranks these lists */
	const char *adds, *adds_to_hsa_only, *removes;
} releases[] = {
	{ .from = 0,
	  .adds = "801 802 803 805 810 900 902 904 906 908 90a 90c 1010 1011 1012 1013 1030 1031 1032 1033 1034 1035",
	  .adds_to_hsa_only = "700 701 702 909" },
	{ .from = 505, .adds = "1036 1100 1101 1102 1103" },
	{ .from = 507, .adds = "940 941 942" },
	{ .from = 600, .measured = true },
	{ .from = 601, .measured = true, .adds = "1150 1151" },
	{ .from = 602, .features = HIP_UUIDS, .adds = "1200 1201" },
	{ .from = 603, .features = MODERN, .measured = true, .adds_to_hsa_only = "1152" },
	{ .from = 604, .features = MODERN, .measured = true, .adds = "1152 1153", .adds_to_hsa_only = "950" },
	{ .from = 700, .features = MODERN, .old_gpus = OLD_STOP_ALL, .adds = "950", .removes = "940 941" },
	{ .from = 703, .features = MODERN, .old_gpus = OLD_DROPPED },
};

static size_t row_of(uint32_t release)
{
	size_t row = COUNT(releases) - 1;

	while (releases[row].from > release)
		row--;
	return row;
}

/* The rows between which the runtime knows a target. */
struct lifetime {
	gfx_id gfx;
	size_t hsa_from, hip_from, until;
	bool has_kernels;
};

struct lifetimes {
	struct lifetime *each;
	size_t count;
};

static struct lifetime *lifetime_of(struct lifetimes *all, gfx_id gfx)
{
	for (size_t i = 0; i < all->count; i++)
		if (all->each[i].gfx == gfx)
			return &all->each[i];
	struct lifetime *added = APPEND(all->each, all->count);

	*added = (struct lifetime){ gfx, SIZE_MAX, SIZE_MAX, SIZE_MAX, false };
	return added;
}

static bool next_name(const char **names, gfx_id *gfx)
{
	*names = *names ? gfx_scan(*names + (**names == ' '), gfx) : NULL;
	return *names != NULL;
}

static struct lifetimes lifetimes_of(const struct targets *kernels)
{
	struct lifetimes all = { 0 };
	gfx_id gfx = 0;

	for (size_t row = COUNT(releases); row--;) {
		for (const char *names = releases[row].adds; next_name(&names, &gfx);) {
			struct lifetime *lifetime = lifetime_of(&all, gfx);

			lifetime->hsa_from = lifetime->hip_from = row;
		}
		for (const char *names = releases[row].adds_to_hsa_only; next_name(&names, &gfx);)
			lifetime_of(&all, gfx)->hsa_from = row;
		for (const char *names = releases[row].removes; next_name(&names, &gfx);)
			lifetime_of(&all, gfx)->until = row;
	}
	for (size_t i = 0; i < kernels->count; i++)
		lifetime_of(&all, kernels->ids[i])->has_kernels = true;
	return all;
}

static struct targets known_at(const struct lifetimes *all, size_t row, bool to_hsa, bool certain)
{
	struct targets known = { mem_alloc(all->count, sizeof *known.ids), 0 };

	for (const struct lifetime *l = all->each; l < all->each + all->count; l++) {
		const bool listed = (to_hsa ? l->hsa_from : l->hip_from) <= row && row < l->until;
		const bool newer_than_table = l->hsa_from == SIZE_MAX;

		if (listed || (l->has_kernels && (newer_than_table || !certain || !releases[row].measured)))
			known.ids[known.count++] = l->gfx;
	}
	return known;
}

static bool has_per_node_override(const struct env *env)
{
	for (size_t i = 0; i < env->count; i++)
		if (text_after(env->vars[i].name, VAR_OVERRIDE "_"))
			return true;
	return false;
}

struct span {
	size_t first, last;
};

static struct span span_of(struct releases range)
{
	return (struct span){ row_of(range.oldest), row_of(range.newest ? range.newest : UINT32_MAX) };
}

static size_t clamp(size_t row, struct span span)
{
	if (row < span.first)
		return span.first;
	return row > span.last ? span.last : row;
}

struct rule_set rules_for(const struct install *install, const struct env *env)
{
	struct span hsa = span_of(install->hsa);
	const struct span hip = span_of(install->hip);
	const struct lifetimes lifetimes = lifetimes_of(&install->targets);
	struct rule_set set = { 0 };

	/* Whoever set a per-node override has told us that the runtime reads them. */
	while (has_per_node_override(env) && (releases[hsa.last].features & PER_NODE) &&
	       !(releases[hsa.first].features & PER_NODE))
		hsa.first++;
	for (size_t row = hsa.last + 1; row-- > hsa.first;) {
		const size_t hip_row = clamp(row, hip);

		*APPEND(set.each, set.count) = (struct rules){
			.per_node = releases[row].features & PER_NODE,
			.zero_is_none = releases[row].features & ZERO_IS_NONE,
			.hip_uuids = releases[hip_row].features & HIP_UUIDS,
			.old_gpus = releases[row].old_gpus,
			.hsa_knows = known_at(&lifetimes, row, true, hsa.first == hsa.last),
			.hip_knows = known_at(&lifetimes, hip_row, false, hip.first == hip.last),
			.kernels = &install->targets,
		};
	}
	return set;
}
