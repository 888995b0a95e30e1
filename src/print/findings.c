/* The text form of --doctor. */
#include "print.h"

#include <inttypes.h>

void print_findings(struct output *out, const struct report *report)
{

	for (size_t i = 0; i < report->finding_count; i++) {
		const struct finding *finding = &report->findings[i];

		buf_printf(&out->text, "%s: %s\n", coloured(out, finding->severity), finding->id);
		print_wrapped(out, "  ", finding->message);
		if (finding->fix) /* on one line, to be pasted */
			buf_printf(&out->text, "  Run: %s\n", quote_terminal(finding->fix));
		buf_char(&out->text, '\n');
	}
	if (report->top.error_count.value || report->warning_count)
		buf_printf(&out->text, "%" PRId64 " error(s), %zu warning(s). ", report->top.error_count.value,
			   report->warning_count);
	else
		buf_add(&out->text, "No fault found. ");
	buf_printf(&out->text, "%s of %zu GPU(s) ready.\n",
		   field_human(field_find(&machine_schema, "ready_count"), &report->top), report->gpu_count);
}
