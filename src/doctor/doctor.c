/* Collects the findings, merging those that several GPUs share, and words the exports that cure one. */
#include "doctor.h"

#define FINDING_INFO(name, id, area) { (id), (area) },
const struct finding_info finding_infos[FINDING_COUNT] = { FINDINGS(FINDING_INFO) };

static struct draft *add(struct doctor *d, enum finding_kind kind, enum severity severity, const struct gpu_row *gpu,
			 const char *message, const char *fix)
{
	struct draft *draft = NULL;

	for (size_t i = 0; i < d->count && !draft; i++)
		if (d->drafts[i].kind == kind && text_same(d->drafts[i].message, message) &&
		    text_same(d->drafts[i].fix, fix))
			draft = &d->drafts[i];
	if (!draft) {
		draft = APPEND(d->drafts, d->count);
		*draft = (struct draft){ .kind = kind, .message = message, .fix = fix, .severity = severity };
	}
	if (severity < draft->severity)
		draft->severity = severity;
	if (gpu)
		*APPEND(draft->gpus, draft->gpu_count) = gpu->fate->index;
	return draft;
}

void doctor_add(struct doctor *d, enum finding_kind kind, enum severity severity, const struct gpu_row *gpu,
		const char *message, const char *fix)
{
	add(d, kind, severity, gpu, message, fix)->cures = true;
}

void doctor_look(struct doctor *d, enum finding_kind kind, enum severity severity, const struct gpu_row *gpu,
		 const char *message, const char *look)
{
	(void)add(d, kind, severity, gpu, message, look);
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
	machine.code = install_code(rocm);
	const struct verdict verdict = verdict_of(&machine, d->verdict->choices, false);
	const struct change *changes = env_changes(&d->machine->env, &verdict.after, &count);

	return commands(changes, count);
}

const char *doctor_exports_with(const struct doctor *d, const char *name, const char *value)
{
	struct env env = env_copy(&d->verdict->own);

	env_set(&env, VAR_LEDGER, NULL);
	env_set(&env, name, value);
	return doctor_exports(d, &env, &d->machine->rocm);
}

const char *doctor_plan(const struct doctor *d)
{
	return commands(d->verdict->changes, d->verdict->change_count);
}
