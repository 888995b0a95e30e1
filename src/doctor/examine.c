/* Runs the areas, and puts the findings in order: the worst first, and of those the root cause. */
#include "doctor.h"

static struct finding finish(const struct draft *draft)
{
	static const char *const severities[] = { "error", "warning", "note" };
	static const char *const kinds[] = { "look", "cure" };
	const char *subject = draft->gpu_count ? text_format("%s: ", gpus_text(draft->gpus, draft->gpu_count)) : "";

	return (struct finding){
		.level = draft->severity,
		.id = finding_infos[draft->kind].id,
		.severity = severities[draft->severity],
		.message = quote_terminal(text_format("%s%s", subject, draft->message)),
		.fix = draft->fix,
		.fix_kind = draft->fix ? kinds[draft->cures] : NULL,
		.gpu = draft->gpu_count == 1 ? KNOWN(draft->gpus[0]) : UNKNOWN,
	};
}

/* The areas run in the order in which a program meets them, and each skips what an earlier fault explains. */
void doctor_examine(struct report *report)
{
	struct doctor d = { .report = report, .machine = report->machine, .verdict = &report->verdict };

	doctor_driver(&d);
	if (report->gpu_count && !report->machine->unsure) {
		doctor_access(&d);
		doctor_libraries(&d);
		doctor_variables(&d);
		doctor_kernels(&d);
		doctor_needs(&d);
		doctor_hardware(&d);
	}
	doctor_health(&d);
	report->top.error_count = KNOWN(0);
	for (enum severity severity = SEVERITY_ERROR; severity <= SEVERITY_NOTE; severity++) {
		for (size_t i = 0; i < d.count; i++) {
			if (d.drafts[i].severity != severity)
				continue;
			*APPEND(report->findings, report->finding_count) = finish(&d.drafts[i]);
			report->top.error_count.value += severity == SEVERITY_ERROR;
			report->warning_count += severity == SEVERITY_WARNING;
		}
	}
}
