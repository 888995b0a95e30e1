/* The rows of --processes. */
#include "report.h"

void list_processes(struct report *report)
{
	const struct machine *m = report->machine;

	for (size_t i = 0; i < m->process_count; i++) {
		const struct process *process = &m->processes[i];
		const struct fate *fate = &report->verdict.fates[process->gpu];

		if (fate_is_shown(&report->verdict, fate))
			*APPEND(report->processes, report->process_count) =
				(struct process_row){ KNOWN(process->pid),
						      KNOWN(fate->index),
						      process->memory,
						      outside_name(process->command),
						      outside_name(process->user),
						      outside_name(process->unit),
						      outside_name(process->container),
						      process->job };
	}
}
