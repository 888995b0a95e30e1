/* Runs the stages that plan.h describes. */
#include "plan.h"

struct verdict verdict_of(const struct machine *machine, const enum choice *choices, bool recall)
{
	struct verdict v = { .machine = machine,
			     .fates = mem_alloc(machine->gpu_count, sizeof *v.fates),
			     .choices = choices };

	recall_read(&v);
	reach_gpus(&v);
	if (!choices && recall)
		recall_choices(&v);
	for (size_t i = 0; i < machine->gpu_count; i++)
		v.fates[i].choice = v.choices ? v.choices[i] : CHOICE_IN;
	targets_settle(&v);
	exports_plan(&v);
	status_settle(&v);
	recall_write(&v);
	return v;
}
