/* Which targets have code. */
#include "model.h"

bool code_serves(const struct code *code, gfx_id target)
{
	return targets_have(&code->targets, target) && !targets_have(&code->shadowed, target);
}

bool code_is_shadowed(const struct code *code, gfx_id real)
{
	return targets_have(&code->shadowed, real) || targets_have(&code->shadowed, gfx_stand_in(real));
}
