/* Findings about the code of a program or of torch. */
#include "doctor.h"

static struct advice way_to_own_code(struct doctor *d, const struct gpu_row *row)
{
	const struct python *python = &d->machine->python;
	const struct advice added = python->torch_is_split ? doctor_add_device(d, row->gpu->gfx) : (struct advice){ 0 };

	if (added.command)
		return added;
	if (python->torch_is_rocm)
		return doctor_advice(d, row->gpu->gfx, WISH_TORCH);
	return (struct advice){ " Get a build for this chip, or build it with the option that the command prints.",
				text_format("echo -DCMAKE_HIP_ARCHITECTURES=%s", row->gfx), true };
}

void doctor_no_code(struct doctor *d, const struct gpu_row *row, enum severity severity, const char *hide)
{
	const struct targets own = code_own_targets(&d->machine->code);

	doctor_advise(d, FINDING_NO_CODE, severity, row,
		      text_format("%s, so it fails there. It has code for %.400s.", row->reason,
				  own.count ? targets_text(&own, " ") : "no chip"),
		      hide ? (struct advice){ " The command hides this GPU from it.", hide } : way_to_own_code(d, row));
}
