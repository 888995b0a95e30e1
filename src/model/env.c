/* A set of environment variables, and the difference between two. */
#include "model.h"

#include <string.h>

static struct var *find(const struct env *env, const char *name)
{
	for (size_t i = 0; i < env->count; i++)
		if (strcmp(env->vars[i].name, name) == 0)
			return &env->vars[i];
	return NULL;
}

const char *env_get(const struct env *env, const char *name)
{
	const struct var *var = find(env, name);

	return var ? var->value : NULL;
}

void env_set(struct env *env, const char *name, const char *value)
{
	struct var *var = find(env, name);

	if (value)
		*(var ? var : APPEND(env->vars, env->count)) = (struct var){ name, value };
	else if (var)
		memmove(var, var + 1, (size_t)(env->vars + --env->count - var) * sizeof *var);
}

struct env env_copy(const struct env *env)
{
	struct env copy = { 0 };

	for (size_t i = 0; i < env->count; i++)
		*APPEND(copy.vars, copy.count) = env->vars[i];
	return copy;
}

bool env_is_override(const char *name)
{
	const char *rest = text_after(name, VAR_OVERRIDE);
	uint64_t node = 0;

	return rest && (!*rest || parse_number(text_after(rest, "_"), 10, UINT32_MAX, &node));
}

/* Nothing else of an environment is kept, so nothing else can reach a capture. */
bool env_is_read(const char *name)
{
	static const char names[] = VAR_ROCR " " VAR_HIP " " VAR_CUDA " " VAR_LIBRARY_PATH " " VAR_LEDGER
					     " ROCM_PATH HIP_PATH VIRTUAL_ENV CONDA_PREFIX ROCBLAS_TENSILE_LIBPATH"
					     " HIPBLASLT_TENSILE_LIBPATH HSA_ENABLE_DXG_DETECTION HOME USER container";

	return text_in(name, names) || env_is_override(name);
}

bool env_has_path(const struct env *env, const char *dir)
{
	const struct list entries = text_words(env_get(env, VAR_LIBRARY_PATH), ":");

	return list_has(&entries, dir);
}

struct change *env_changes(const struct env *from, const struct env *to, size_t *count)
{
	struct change *changes = NULL;
	struct list names = { 0 };

	for (size_t i = 0; i < from->count; i++)
		if (!text_same(from->vars[i].value, env_get(to, from->vars[i].name)))
			list_add(&names, from->vars[i].name);
	for (size_t i = 0; i < to->count; i++)
		if (!env_get(from, to->vars[i].name))
			list_add(&names, to->vars[i].name);
	list_sort(&names);
	*count = 0;
	for (size_t i = 0; i < names.count; i++)
		if (!text_same(names.items[i], VAR_LEDGER))
			*APPEND(changes, *count) = (struct change){ names.items[i], env_get(to, names.items[i]),
								    env_get(from, names.items[i]) };
	return changes;
}
