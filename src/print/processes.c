/* The text form of --processes. */
#include "print.h"

void print_processes(struct output *out, const struct report *report)
{
	static const bool right[] = { true, true, true, false };
	struct grid grid = { text_words("PID GPU MEMORY COMMAND", " "), COUNT(right), right };

	if (!report->process_count) {
		buf_add(&out->text, "No process holds GPU memory.\n");
		return;
	}
	for (size_t i = 0; i < report->process_count; i++)
		for (const struct field *field = process_schema.fields; field->key; field++)
			list_add(&grid.cells, field_human(field, &report->processes[i]));
	grid_print(out, &grid, 2);
	if (report->machine->foreign_pids)
		buf_add(&out->text,
			"\nThe pids are the host's, so their commands cannot be known in this container.\n");
}
