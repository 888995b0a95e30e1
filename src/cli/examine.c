/* Reads what a request needs, and has the deciders make its report. */
#include "cli.h"

static void read_all(struct root *root, const struct request *request, uint32_t needs, struct machine *machine)
{
	struct reader reader = machine_read(root, needs, root->identity.program, machine);

	if (request->any_target || request->targets.count)
		machine_assume_rocm(machine, &request->targets, request->any_target);
	else if (reader.needs & NEED_ROCM)
		rocm_read(&reader, request->rocm);
}

/* Reads the machine while taking note of every answer. Redaction puts its placeholders into the request too. */
const struct tree *examine_for_capture(struct root *root, struct request *request, struct machine *machine)
{
	const struct tree *recording = root_start_recording(root);
	struct list *gpus = &request->selectors.gpus;

	*machine = (struct machine){ 0 };
	if ((request->mode->traits & MODE_CAPTURES) && request->rocm) /* a replay may leave --rocm out */
		read_all(root, &(struct request){ 0 }, NEED_ALL, machine);
	if (!machine->refusal.code)
		read_all(root, request, needs_of(request), machine);
	gpus->items = mem_copy(gpus->items, gpus->count, sizeof *gpus->items);
	return request->redact ? redact(recording, machine->host.user, &request->rocm, gpus) : recording;
}

static struct report decide(struct machine *machine, const struct request *request)
{
	const struct mode *mode = request->mode;

	if (mode->traits & MODE_FOR_CONTAINER)
		*machine = container_host(machine);
	struct report report = select_gpus(machine, &request->selectors, mode->traits & MODE_FOR_EVAL);

	if ((mode->traits & MODE_NEEDS_USABLE) && select_is_asked(&request->selectors))
		select_require_usable(&report);
	if (needs_of(request) & NEED_HOST)
		doctor_examine(&report);
	check_conditions(&report, request->checks, request->check_count);
	if (mode->decide && !report.unmet)
		mode->decide(&report);
	return report;
}

struct report examine(struct root root, const struct request *given)
{
	struct machine *machine = mem_alloc(1, sizeof *machine);
	struct request request = *given;

	if (request.redact && !(request.mode->traits & MODE_FOR_CONTAINER)) /* that output holds nothing to redact */
		root_replay(&root, examine_for_capture(&root, &request, machine));
	if (!machine->refusal.code)
		read_all(&root, &request, needs_of(&request), machine);
	return machine->refusal.code ? (struct report){ .machine = machine } : decide(machine, &request);
}
