/* Collects the findings, merges those that several GPUs share, and puts the root cause first. */
#include "doctor.h"

void doctor_add(struct doctor *d, const char *id, enum severity severity, const struct gpu_row *gpu,
		const char *message, const char *fix)
{
	struct draft *draft = NULL;

	for (size_t i = 0; i < d->count && !draft; i++)
		if (text_same(d->drafts[i].id, id) && text_same(d->drafts[i].message, message) &&
		    text_same(d->drafts[i].fix, fix))
			draft = &d->drafts[i];
	if (!draft) {
		draft = APPEND(d->drafts, d->count);
		*draft = (struct draft){ .id = id, .message = message, .fix = fix, .severity = severity };
	}
	if (severity < draft->severity)
		draft->severity = severity;
	if (gpu)
		*APPEND(draft->gpus, draft->gpu_count) = gpu->fate->index;
}

bool doctor_has_fault(const struct doctor *d, const struct gpu_row *gpu)
{
	for (size_t i = 0; i < d->count; i++) {
		const struct draft *draft = &d->drafts[i];
		bool concerns = !draft->gpu_count;

		for (size_t j = 0; j < draft->gpu_count; j++)
			concerns |= draft->gpus[j] == gpu->fate->index;
		if (concerns && draft->severity == SEVERITY_ERROR)
			return true;
	}
	return false;
}

const char *doctor_sudo(const struct doctor *d)
{
	return d->machine->host.uid ? "sudo " : "";
}

const struct sight *doctor_sight(const struct doctor *d, const struct gpu_row *gpu)
{
	return &d->verdict->now.gpus[gpu->gpu - d->machine->gpus];
}

static const char *commands(const struct change *changes, size_t count)
{
	struct buf out = { 0 };

	for (size_t i = 0; i < count; i++)
		buf_item(&out, "; ", change_command(&changes[i]));
	return out.data;
}

const char *doctor_exports(const struct doctor *d, const struct env *env, const struct install *rocm)
{
	struct machine machine = *d->machine;
	size_t count = 0;

	machine.env = *env;
	machine.rocm = *rocm;
	const struct verdict verdict = verdict_of(&machine, d->verdict->choices, false);
	const struct change *changes = env_changes(&d->machine->env, &verdict.after, &count);

	return commands(changes, count);
}

const char *doctor_exports_with(const struct doctor *d, const char *name, const char *value)
{
	struct env env = env_copy(&d->verdict->base);

	env_set(&env, VAR_RECORD, NULL);
	env_set(&env, name, value);
	return doctor_exports(d, &env, &d->machine->rocm);
}

const char *doctor_plan(const struct doctor *d)
{
	return commands(d->verdict->changes, d->verdict->change_count);
}

static struct finding finish(const struct draft *draft)
{
	static const char *const severities[] = { "error", "warning", "note" };
	const char *subject = draft->gpu_count ? text_format("%s: ", gpus_text(draft->gpus, draft->gpu_count)) : "";

	return (struct finding){
		.id = draft->id,
		.severity = severities[draft->severity],
		.message = quote_terminal(text_format("%s%s", subject, draft->message)),
		.fix = draft->fix,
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
	report->top.error_count = KNOWN(0);
	for (enum severity severity = SEVERITY_ERROR; severity <= SEVERITY_NOTE; severity++) {
		for (size_t i = 0; i < d.count; i++) {
			if (d.drafts[i].severity != severity)
				continue;
			*APPEND(report->findings, report->finding_count) = finish(&d.drafts[i]);
			report->top.error_count.value += severity == SEVERITY_ERROR;
		}
	}
}
