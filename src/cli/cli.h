/* The command line. One table of options drives the parser, --help and the shell completions. */
#ifndef GPUINFO_CLI_H
#define GPUINFO_CLI_H

#include "../print/print.h"

enum option_id {
	OPTION_MODE,
	OPTION_FORMAT,
	OPTION_COLUMNS,
	OPTION_NO_HEADER,
	OPTION_ROOT,
	OPTION_ROCM,
	OPTION_TARGETS,
	OPTION_GPU,
	OPTION_WHERE,
	OPTION_PICK,
	OPTION_WAIT,
	OPTION_REDACT
};

/* What an option's argument can be completed from. */
enum offer { OFFER_NOTHING, OFFER_CHOICES, OFFER_KEYS, OFFER_GPU_KEYS, OFFER_CONDITIONS, OFFER_TARGETS, OFFER_PATHS };

struct option {
	const char *name;
	enum option_id id;
	uint32_t value; /* the mode or format that it sets */
	uint32_t modes; /* a bit for each mode that it goes with */
	const char *argument;
	bool optional; /* the argument is not the next word */
	enum offer offer;
	const char *choices;
	const char *help;
};

const struct option *option_at(size_t i); /* NULL past the last */
const char *options_failure_output(int argc, char *const *argv);
void options_parse(int argc, char *const *argv, struct request *request); /* fails the run on wrong usage */
uint32_t needs_of(const struct request *request);
void print_help(struct output *out);

#endif
