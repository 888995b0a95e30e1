/* The printers. They add to a buffer, which main writes at once, and decide nothing. */
#ifndef GPUINFO_PRINT_H
#define GPUINFO_PRINT_H

#include "../report/report.h"

struct tree;

struct output {
	struct buf text;
	size_t width; /* of the terminal */
	bool terminal, colour;
};

/* Rows of one kind. */
struct section {
	const struct schema *schema;
	const void *rows;
	size_t count;
};

/* ---- data.c: --kv, --json, --csv and --get ---- */

const void *section_row(const struct section *section, size_t i);
void print_data(struct output *out, enum format format, const struct section *sections, size_t count, bool with_errors);
void print_csv(struct output *out, const struct section *gpus, const struct field *const *columns, size_t count,
	       bool header);
void print_value(struct output *out, const struct report *report, const struct field *field);

/* ---- layout.c ---- */

/* Rows of cells, to be aligned. */
struct grid {
	struct list cells;
	size_t columns;
	const bool *right; /* which columns are aligned to the right; may be NULL */
};

size_t grid_width(const struct grid *grid, size_t gap);
void grid_print(struct output *out, const struct grid *grid, size_t gap);
/* The lead, then the text, wrapped under its own first word. */
void print_wrapped(struct output *out, const char *lead, const char *text);
const char *coloured(const struct output *out, const char *word); /* a status or severity, by how good it is */

/* ---- One file for each output ---- */

extern const char *const default_columns;
void print_columns(struct output *out, const struct report *report, const struct field *const *columns, size_t count,
		   bool header);
void print_overview(struct output *out, const struct report *report, const struct request *request);
void print_exports(struct output *out, const struct verdict *verdict, bool fish);
void print_installs(struct output *out, const struct section *installs);
void print_findings(struct output *out, const struct report *report);
void print_checks(struct output *out, const struct report *report);
void print_topology(struct output *out, const struct section *cards);
void print_processes(struct output *out, const struct section *processes, bool foreign_pids);
void print_flags(struct output *out, const struct passage *passage);
void print_cdi(struct output *out, const struct report *report);
void print_capture(struct output *out, const struct tree *tree, bool redacted);
void print_fields(struct output *out);

#endif
