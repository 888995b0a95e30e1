/* The parts of the machine that a request needs. A run reads nothing else. */
#include "cli.h"

#include <string.h>

static uint32_t needs_of_mode(const struct request *request)
{
	const uint32_t every_key = schema_needs(&machine_schema) | schema_needs(&gpu_schema);

	switch (request->mode) {
	case MODE_TABLE:
		if (request->column_count)
			return 0;
		return request->format == FORMAT_TEXT ? (every_key & ~(uint32_t)(NEED_NUMA | NEED_TARGETS)) : every_key;
	case MODE_ENV:
		return NEED_PLAN;
	case MODE_LIBS:
		return NEED_INSTALLS | NEED_TARGETS;
	case MODE_DOCTOR:
		return NEED_FINDINGS;
	case MODE_TOPOLOGY:
		return NEED_LINKS | NEED_NUMA;
	case MODE_PROCESSES:
		return NEED_PROCESSES;
	case MODE_EMIT:
		return NEED_PLAN |
		       (request->emit == EMIT_LABELS ? NEED_LABELS | NEED_NAMES | NEED_DRIVER : NEED_OWNERS);
	case MODE_CAPTURE:
		return NEED_ALL;
	default:
		return 0;
	}
}

uint32_t needs_of(const struct request *request)
{
	uint32_t needs = needs_of_mode(request) | (request->pick ? NEED_PLAN | NEED_MEMORY : 0);

	for (size_t i = 0; i < request->column_count; i++)
		needs |= request->columns[i]->needs;
	for (size_t i = 0; i < request->check_count; i++)
		needs |= request->checks[i].field->needs;
	for (size_t i = 0; i < request->where_count; i++)
		needs |= request->wheres[i].field->needs;
	for (size_t i = 0; i < request->gpus.count; i++)
		if (strchr(request->gpus.items[i], ':'))
			needs |= text_after(text_lower(request->gpus.items[i]), "hip:") ? NEED_PLAN : NEED_CARDS;
	return needs;
}
