/* Reads which processes hold GPU memory. */
#include "read.h"

#include <inttypes.h>

#define PROCESSES "/sys/class/kfd/kfd/proc"

/* KFD names processes by their pid on the host. In another namespace that number may be someone else. */
static bool in_other_pid_namespace(struct reader *r)
{
	const char *target = NULL;

	return !root_link(r->root, "/proc/self/ns/pid", &target) && !text_same(target, "pid:[4026531836]");
}

static void read_process(struct reader *r, const char *pid)
{
	struct machine *m = r->machine;
	const char *dir = path_join(PROCESSES, pid), *command = NULL;
	char text[MAX_SMALL_FILE];
	uint64_t number = 0;

	(void)parse_number(pid, 10, INT32_MAX, &number);
	if (!m->foreign_pids && !root_read(r->root, text_format("/proc/%s/comm", pid), text))
		command = text_trim(text);
	for (size_t i = 0; i < m->gpu_count; i++) {
		if (!m->gpus[i].gpu_id.known)
			continue;
		const char *name = text_format("vram_%" PRId64, m->gpus[i].gpu_id.value);
		const size_t faults = m->fault_count;
		const struct num memory = read_number(r, dir, name, 0, MAX_BYTES);

		if (memory.value || m->fault_count > faults || (!memory.known && read_line(r, dir, name)))
			*APPEND(m->processes, m->process_count) =
				(struct process){ (uint32_t)number, i, command, .memory = memory };
	}
}

void holders_read(struct reader *r)
{
	struct list pids;
	const int error = read_list(r, PROCESSES, name_is_number, &pids);

	read_error(r, PROCESSES, error);
	r->machine->processes_known = !error || error_is_absence(error);
	r->machine->foreign_pids = pids.count && in_other_pid_namespace(r);
	for (size_t i = 0; i < pids.count; i++)
		read_process(r, pids.items[i]);
}
