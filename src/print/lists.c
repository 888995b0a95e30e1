/* The text forms of --libs, --doctor, --check, --topology, --processes and --fields. */
#include "print.h"

#include <inttypes.h>

static const char *spaced(const char *list)
{
	const struct list items = text_words(list, ",");

	return list_join(&items, " ");
}

static void print_borrowed(struct output *out, const struct install_row *row)
{
	const char *const files[] = { row->hsa, row->hip, row->comgr, row->rocblas, row->hipblas };

	for (size_t i = 0; i < COUNT(files); i++)
		if (files[i] && !text_same(path_dir(files[i]), row->dir))
			print_wrapped(out, "    loads      ", files[i]);
}

void print_installs(struct output *out, const struct section *installs)
{
	if (!installs->count)
		buf_add(&out->text, "No ROCm was found.\n");
	for (size_t i = 0; i < installs->count; i++) {
		const struct install_row *row = section_row(installs, i);

		buf_printf(&out->text, "%s%s%s\n", i ? "\n" : "", quote_terminal(row->dir),
			   row->in_use.value ? "  (in use)" : "");
		buf_printf(&out->text, "    status     %s\n", coloured(out, row->status));
		if (row->problem)
			print_wrapped(out, "    problem    ", row->problem);
		print_wrapped(out, "    release    ", row->version ? row->version : "not recorded");
		print_wrapped(out, "    found by   ", row->origin);
		if (*row->targets)
			print_wrapped(out, "    rocBLAS    ", spaced(row->targets));
		if (*row->hipblaslt_targets)
			print_wrapped(out, "    hipBLASLt  ", spaced(row->hipblaslt_targets));
		print_borrowed(out, row);
	}
}

void print_findings(struct output *out, const struct report *report)
{
	size_t warnings = 0;

	for (size_t i = 0; i < report->finding_count; i++) {
		const struct finding *finding = &report->findings[i];

		warnings += text_same(finding->severity, "warning");
		buf_printf(&out->text, "%s: %s\n", coloured(out, finding->severity), finding->id);
		print_wrapped(out, "  ", finding->message);
		if (finding->fix) /* on one line, to be pasted */
			buf_printf(&out->text, "  Run: %s\n", quote_terminal(finding->fix));
		buf_char(&out->text, '\n');
	}
	if (report->top.error_count.value || warnings)
		buf_printf(&out->text, "%" PRId64 " error(s), %zu warning(s). ", report->top.error_count.value,
			   warnings);
	else
		buf_add(&out->text, "No fault found. ");
	buf_printf(&out->text, "%s of %zu GPU(s) ready.\n",
		   field_human(field_find(&machine_schema, "ready_count"), &report->top), report->gpu_count);
}

void print_checks(struct output *out, const struct report *report)
{
	struct grid grid = { .columns = 3 };

	for (size_t i = 0; i < report->check_count; i++) {
		const struct check_row *row = &report->checks[i];
		const char *found = row->found && !*row->found ? "none" : row->found;

		list_add(&grid.cells, coloured(out, row->passed.value ? "ok" : "FAIL"));
		list_add(&grid.cells, quote_terminal(row->condition));
		list_add(&grid.cells, text_format("found %s%s%s", found ? quote_terminal(found) : "unknown",
						  row->label ? " on " : "", row->label ? row->label : ""));
	}
	grid_print(out, &grid, 2);
	for (size_t i = 0; i < report->finding_count && !report->outcome.passed.value; i++)
		if (text_same(report->findings[i].severity, "error"))
			print_wrapped(out, text_format("%s: ", report->findings[i].id), report->findings[i].message);
}

static const char *link_cell(const char *link)
{
	static const char *const cells[][2] = {
		{ "self", "X" }, { "xgmi", "xGMI" }, { "pcie", "PCIe" }, { "socket", "SYS" }
	};

	for (size_t i = 0; i < COUNT(cells); i++)
		if (text_same(link, cells[i][0]))
			return cells[i][1];
	return "-";
}

void print_topology(struct output *out, const struct section *cards)
{
	const struct card_row *rows = cards->rows;
	struct grid grid = { .columns = cards->count + 4 };
	struct list hives = { 0 }; /* an id is long, so the matrix gives each a number, and the legend the id. */

	if (!cards->count) {
		buf_add(&out->text, "No AMD GPU found.\n");
		return;
	}
	list_add(&grid.cells, "GPU");
	for (size_t i = 0; i < cards->count; i++)
		list_add(&grid.cells, rows[i].label);
	list_add(&grid.cells, "NUMA");
	list_add(&grid.cells, "HIVE");
	list_add(&grid.cells, "PCI");
	for (size_t i = 0; i < cards->count; i++) {
		const struct list links = text_words(rows[i].links, ",");

		list_add(&grid.cells, rows[i].label);
		for (size_t j = 0; j < links.count; j++)
			list_add(&grid.cells, link_cell(links.items[j]));
		list_add(&grid.cells, field_human(field_find(&card_schema, "numa"), &rows[i]));
		list_add(&grid.cells, rows[i].hive ? text_format("%zu", list_number(&hives, rows[i].hive)) : "-");
		list_add(&grid.cells, rows[i].pci ? rows[i].pci : "-");
	}
	grid_print(out, &grid, grid_width(&grid, 2) > out->width ? 1 : 2);
	buf_add(&out->text, "\nxGMI: a direct link.  PCIe: within a NUMA node.  SYS: across sockets or nodes.\n");
	for (size_t i = 0; i < hives.count; i++)
		buf_printf(&out->text, "Hive %zu has id %s.\n", i, hives.items[i]);
}

void print_processes(struct output *out, const struct section *processes, bool foreign_pids)
{
	static const bool right[] = { true, true, true, false };
	struct grid grid = { text_words("PID GPU MEMORY COMMAND", " "), COUNT(right), right };

	if (!processes->count) {
		buf_add(&out->text, "No process holds GPU memory.\n");
		return;
	}
	for (size_t i = 0; i < processes->count; i++)
		for (const struct field *field = process_schema.fields; field->key; field++)
			list_add(&grid.cells, field_human(field, section_row(processes, i)));
	grid_print(out, &grid, 2);
	if (foreign_pids)
		buf_add(&out->text,
			"\nThe pids are the host's, so their commands cannot be known in this container.\n");
}

static const char *unit_of(const struct field *field)
{
	static const char *const kinds[] = {
		[F_NUMBER] = "number",   [F_BYTES] = "bytes", [F_BOOL] = "yes/no",     [F_TEXT] = "text",
		[F_VERSION] = "version", [F_LIST] = "list",   [F_NUMBER_LIST] = "list"
	};

	return field->unit ? field->unit : kinds[field->type];
}

void print_fields(struct output *out)
{
	for (size_t i = 0; schema_at(i); i++) {
		const struct schema *schema = schema_at(i);

		buf_printf(&out->text, "%s%s", i ? "\n" : "", schema->title);
		if (schema->prefix)
			buf_printf(&out->text, " (%s<n>_KEY in --kv, \"%s\" in --json)", schema->prefix, schema->array);
		buf_char(&out->text, '\n');
		for (const struct field *field = schema->fields; field->key; field++)
			print_wrapped(out, text_format("  %-20s %-8s ", field->key, unit_of(field)),
				      field->values ? text_format("%s: %s", field->help, field->values) : field->help);
	}
}
