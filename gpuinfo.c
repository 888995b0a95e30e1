/* gpuinfo: reads what a mode needs, decides, prints, and sets the exit status. */
#include "src/cli/cli.h"
#include "src/root/root.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum { DEFAULT_WIDTH = 80, RETRY_MS = 250 };

/* Reads the machine while taking note of every answer. */
static struct tree *record_machine(struct root *root, struct request *request)
{
	struct tree *record = root_record(root);
	struct machine machine;

	if (request->mode == MODE_CAPTURE && request->rocm) { /* a replay may leave --rocm out */
		const struct request plain = { .mode = MODE_CAPTURE };

		machine_read(root, &plain, NEED_ALL, &machine);
	}
	machine_read(root, request, needs_of(request), &machine);
	return request->redact ? redact(record, machine.host.user, request) : record;
}

static void report_faults(const struct machine *machine, const struct request *request)
{
	struct record record;

	for (size_t i = 0; i < machine->fault_count; i++)
		complain("%s: %s", machine->faults[i].path, machine->faults[i].problem);
	if (machine->unsure &&
	    (request->mode == MODE_ENV || request->mode == MODE_EMIT || request->mode == MODE_LIBS || request->pick))
		fail(EXIT_IO, "without that, the answer could be wrong, so there is none");
	if (request->mode == MODE_ENV && !record_parse(env_get(&machine->env, VAR_RECORD), &record))
		complain(VAR_RECORD " is malformed, so earlier exports now count as your own");
}

static void run_env(struct output *out, const struct verdict *verdict, bool fish)
{
	const struct view *masks = &verdict->users;
	const struct fate *shown = NULL;

	if (verdict->unproven)
		fail(EXIT_UNMET, "no exports are right for this machine; see gpuinfo --doctor");
	print_exports(out, verdict, fish);
	if (verdict->usable_count || mask_hides_on_purpose(&masks->rocr) || mask_hides_on_purpose(&masks->hip))
		return;
	for (size_t i = 0; i < verdict->machine->gpu_count; i++)
		if (verdict->fates[i].listed && (!shown || verdict->fates[i].status > shown->status))
			shown = &verdict->fates[i];
	if (shown)
		complain("no AMD GPU is usable: %s (see gpuinfo --doctor)",
			 reason_for_gpu(verdict, (size_t)(shown - verdict->fates)));
	else if (machine_has_other(verdict->machine, VENDOR_AMD))
		complain("no AMD GPU is usable: the driver offers none (see gpuinfo --doctor)");
}

static void run_emit(struct output *out, const struct report *report, enum emit emit)
{
	const char *obstacle = container_obstacle(report, emit);

	if (obstacle)
		fail(EXIT_UNMET, "%s", obstacle);
	if (emit == EMIT_LABELS) {
		const struct list labels = labels_of(report);

		for (size_t i = 0; i < labels.count; i++)
			buf_printf(&out->text, "%s\n", labels.items[i]);
	} else if (emit == EMIT_CDI) {
		print_cdi(out, report);
	} else {
		const struct passage passage = container_passage(report, emit == EMIT_PODMAN);

		print_flags(out, &passage);
	}
}

/* The rows that a mode shows, for --kv and --json. Returns how many sections that is. */
static size_t sections_of(const struct report *report, enum mode mode, struct section sections[4])
{
	switch (mode) {
	case MODE_LIBS:
		sections[0] = (struct section){ &install_schema, install_rows(report->machine),
						report->machine->install_count };
		return 1;
	case MODE_TOPOLOGY:
		sections[0].schema = &card_schema;
		sections[0].rows = card_rows(report, &sections[0].count);
		return 1;
	case MODE_PROCESSES:
		if (!report->machine->processes_known)
			fail(EXIT_IO, "the processes cannot be listed");
		sections[0].schema = &process_schema;
		sections[0].rows = process_rows(report, &sections[0].count);
		return 1;
	case MODE_CHECK:
		sections[0] = (struct section){ &outcome_schema, &report->outcome, 1 };
		sections[1] = (struct section){ &check_schema, report->checks, report->check_count };
		return 2;
	default:
		sections[0] = (struct section){ &machine_schema, &report->top, 1 };
		sections[1] = (struct section){ &gpu_schema, report->gpus, report->gpu_count };
		sections[2] = (struct section){ &other_schema, report->others, report->other_count };
		sections[3] = (struct section){ &finding_schema, report->findings, report->finding_count };
		return mode == MODE_DOCTOR ? 4 : 3;
	}
}

static void print_report(struct output *out, const struct report *report, const struct request *request)
{
	struct section sections[4];
	const size_t count = sections_of(report, request->mode, sections);

	if (request->format == FORMAT_KV || request->format == FORMAT_JSON)
		print_data(out, request->format, sections, count, request->mode == MODE_DOCTOR);
	else if (request->format == FORMAT_CSV)
		print_csv(out, &sections[1], request->columns, request->column_count, !request->no_header);
	else if (request->mode == MODE_ENV)
		run_env(out, &report->verdict, request->fish);
	else if (request->mode == MODE_GET)
		print_value(out, report, request->columns[0]);
	else if (request->mode == MODE_LIBS)
		print_installs(out, sections);
	else if (request->mode == MODE_DOCTOR)
		print_findings(out, report);
	else if (request->mode == MODE_CHECK)
		print_checks(out, report);
	else if (request->mode == MODE_TOPOLOGY)
		print_topology(out, sections);
	else if (request->mode == MODE_PROCESSES)
		print_processes(out, sections, report->machine->foreign_pids);
	else if (request->mode == MODE_EMIT)
		run_emit(out, report, request->emit);
	else if (request->column_count)
		print_columns(out, report, request->columns, request->column_count, !request->no_header);
	else
		print_overview(out, report, request);
}

static struct report examine(struct root root, struct request request)
{
	struct machine *machine = mem_alloc(1, sizeof *machine);
	const uint32_t needs = needs_of(&request);

	request.gpus.items = mem_copy(request.gpus.items, request.gpus.count, sizeof *request.gpus.items);
	if (request.redact && request.mode != MODE_EMIT) /* that output holds nothing to redact */
		root_replay(&root, record_machine(&root, &request));
	machine_read(&root, &request, needs, machine);
	if (request.mode == MODE_EMIT)
		*machine = container_host(machine);
	struct report report = select_gpus(machine, &request, request.mode != MODE_ENV);

	if (needs & NEED_HOST)
		doctor_examine(&report);
	check_conditions(&report, &request);
	return report;
}

static int64_t now_ms(void)
{
	struct timespec now = { 0 };

	(void)clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* With --wait, examines the machine again until the conditions hold or the time is up. */
static struct report examine_patiently(const struct root *root, const struct request *request)
{
	const int64_t deadline = request->wait ? now_ms() + (int64_t)request->wait * 1000 : 0;

	for (;;) {
		const void *mark = deadline ? mem_mark() : NULL;
		const struct report report = examine(*root, *request);

		if (!deadline || root->capture || (report.outcome.passed.value && !report.unmet) ||
		    now_ms() >= deadline)
			return report;
		mem_release(mark);
		(void)nanosleep(&(struct timespec){ .tv_nsec = RETRY_MS * 1000000L }, NULL);
	}
}

static enum exit_status run(struct output *out, struct request *request)
{
	struct root root;

	root_open(&root, request->root);
	if (request->mode == MODE_CAPTURE) {
		print_capture(out, record_machine(&root, request), request->redact);
		return EXIT_DONE;
	}
	const struct report report = examine_patiently(&root, request);

	report_faults(report.machine, request);
	if (report.unmet)
		fail(EXIT_UNMET, "%s", report.unmet);
	print_report(out, &report, request);
	if (request->mode == MODE_DOCTOR)
		return report.top.error_count.value ? EXIT_UNMET : EXIT_DONE;
	return report.outcome.passed.value ? EXIT_DONE : EXIT_UNMET;
}

static struct output open_output(const struct request *request)
{
	const char *no_colour = getenv("NO_COLOR");
	struct output out = { .width = DEFAULT_WIDTH, .terminal = request->mode != MODE_ENV && isatty(STDOUT_FILENO) };
	struct winsize size;
	uint64_t columns = 0;

	out.colour = out.terminal && !(no_colour && *no_colour) && !text_same(getenv("TERM"), "dumb");
	if (parse_number(getenv("COLUMNS"), 10, UINT16_MAX, &columns) && columns)
		out.width = (size_t)columns;
	else if (out.terminal && !ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_col)
		out.width = size.ws_col;
	return out;
}

int main(int argc, char **argv)
{
	enum exit_status status = EXIT_DONE;
	struct request request;

	(void)signal(SIGPIPE, SIG_IGN); /* a closed pipe is then a failed write like any other */
	fail_prints(options_failure_output(argc, argv));
	options_parse(argc, argv, &request);
	struct output out = open_output(&request);

	if (request.mode == MODE_HELP)
		print_help(&out);
	else if (request.mode == MODE_VERSION)
		buf_add(&out.text, "gpuinfo " GPUINFO_VERSION "\n");
	else if (request.mode == MODE_FIELDS)
		print_fields(&out);
	else
		status = run(&out, &request);
	const int error = write_all(STDOUT_FILENO, out.text.data, out.text.length);

	if (error)
		fail(EXIT_IO, "cannot write the output: %s", strerror(error));
	mem_release(NULL);
	return (int)status;
}
