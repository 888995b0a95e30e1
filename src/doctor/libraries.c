/* Findings about the ROCm in use, compared with the other installs and with the GPUs. */
#include "doctor.h"

#include <inttypes.h>
#include <string.h>

/* Where no command cures it, this shows more. */
static const char *or_look(const char *cure)
{
	return cure ? cure : "gpuinfo --libs";
}

static const char *install_command(const struct doctor *d, const char *debian, const char *rpm, const char *arch)
{
	const char *family = d->machine->host.distribution, *sudo = doctor_sudo(d);

	if (text_same(family, "debian"))
		return text_format("%sapt install %s", sudo, quote_sh(debian));
	if (text_in(family, "fedora suse"))
		return text_format("%s%s install %s", sudo, text_same(family, "suse") ? "zypper" : "dnf",
				   quote_sh(rpm));
	return text_same(family, "arch") && arch ? text_format("%spacman -S %s", sudo, arch) : NULL;
}

static const char *install_blas(const struct doctor *d)
{
	const char *dir = d->machine->rocm.dir;

	if (dir && !text_after(dir, "/usr/") && !text_after(dir, "/opt/")) /* no system package goes there */
		return NULL;
	return install_command(d, text_after(dir, "/opt/") ? "hipblas" : "libhipblas-dev", "hipblas", "hipblas");
}

/* Debian calls the package of libdrm_amdgpu.so.1 libdrm-amdgpu1. */
static const char *install_library(const struct doctor *d, const char *soname)
{
	const char *major = text_after(strstr(soname, ".so."), ".so.");

	if (!major || strchr(soname, '/'))
		return NULL;
	const struct list parts =
		text_split(text_lower(text_copy(soname, (size_t)(major - soname) - strlen(".so."))), "_");
	const char *stem = list_join(&parts, "-");
	const bool ends_in_digit = *stem && is_digit(stem[strlen(stem) - 1]);

	return install_command(d, text_format("%s%s%s", stem, ends_in_digit ? "-" : "", major),
			       text_format("%s()(64bit)", soname), text_same(stem, "libnuma") ? "numactl" : NULL);
}

static const char *repair(const struct doctor *d, const struct install *install)
{
	if (install->missing)
		return install_library(d, install->missing);
	return install->problem.code == PROBLEM_NO_FORCED_INDEX ? "unset ROCBLAS_TENSILE_LIBPATH" : NULL;
}

static void examine_incomplete(struct doctor *d)
{
	const struct install *rocm = &d->machine->rocm;

	if (install_status(rocm) == ROCM_ABSENT)
		doctor_add(d, FINDING_ROCM_ABSENT, SEVERITY_ERROR, NULL,
			   "No ROCm was found, so no program can use the GPU unless it brings its own. Install ROCm "
			   "with hipBLAS, "
			   "activate the Python environment that has it, or set ROCM_PATH.",
			   or_look(install_blas(d)));
	else if (install_status(rocm) == ROCM_NO_BLAS)
		doctor_add(d, FINDING_NO_BLAS, SEVERITY_ERROR, NULL,
			   text_format("The ROCm in %s has a runtime, but %s, which nearly every GPU program needs.",
				       rocm->dir, install_flaw(rocm)),
			   or_look(install_blas(d)));
	else
		doctor_add(d, FINDING_ROCM_BROKEN, SEVERITY_ERROR, NULL,
			   text_format("The ROCm in %s is broken: %s. Programs fail when they load it%s.", rocm->dir,
				       install_flaw(rocm),
				       repair(d, rocm) ? "" : "; install what is missing, or reinstall it"),
			   or_look(repair(d, rocm)));
}

/* A broken install that comes before the one in use is what some programs will load. */
static void examine_skipped(struct doctor *d)
{
	const struct machine *m = d->machine;

	for (size_t i = 0; i < m->install_count && install_status(&m->installs[i]) != ROCM_COMPLETE; i++)
		if (install_status(&m->installs[i]) == ROCM_BROKEN &&
		    (m->installs[i].files[LIB_HIP] || m->installs[i].files[LIB_ROCBLAS] || m->installs[i].is_private))
			doctor_add(d, FINDING_ROCM_BROKEN, SEVERITY_WARNING, NULL,
				   text_format("The ROCm in %s (from %s) is broken: %s. Programs that load it fail; "
					       "the one in %s is judged instead.",
					       m->installs[i].dir, m->installs[i].origin, install_flaw(&m->installs[i]),
					       m->rocm.dir),
				   or_look(repair(d, &m->installs[i])));
}

/* Takes the other install off LD_LIBRARY_PATH, and puts ours first unless its programs find it by themselves. */
static const char *unshadow(const struct doctor *d, const char *other_dir)
{
	const struct list entries = text_words(env_get(&d->verdict->own, VAR_LIBRARY_PATH), ":");
	struct install rocm = d->machine->rocm;
	struct env env = env_copy(&d->verdict->own);
	struct list kept = { 0 };

	if (!rocm.is_private)
		list_add(&kept, rocm.dir);
	for (size_t i = 0; i < entries.count; i++)
		if (!text_same(path_dir(path_join(entries.items[i], "")), other_dir))
			list_add_once(&kept, entries.items[i]);
	env_set(&env, VAR_LIBRARY_PATH, kept.count ? list_join(&kept, ":") : NULL);
	rocm.shadowed = (struct targets){ 0 };
	return doctor_exports(d, &env, &rocm);
}

static void examine_shadows(struct doctor *d)
{
	const struct install *rocm = &d->machine->rocm;
	enum severity severity = SEVERITY_WARNING;

	for (size_t i = 0; i < d->report->gpu_count; i++)
		if (!d->report->gpus[i].fate->target &&
		    code_is_shadowed(&d->machine->code, d->report->gpus[i].gpu->gfx))
			severity = SEVERITY_ERROR;
	for (enum library library = LIB_COUNT; library--;) {
		const char *taken = rocm->loaded[library];

		if (!taken)
			continue;
		doctor_add(
			d, FINDING_ROCM_MIXED, severity, NULL,
			text_format(
				"The ROCm in use is in %s, but the loader takes %s from elsewhere. %s", rocm->dir,
				taken,
				severity == SEVERITY_ERROR
					? "That install has no kernels for a GPU here."
					: "Libraries of two releases fail together, often with an undefined symbol."),
			or_look(text_same(taken, rocm->files[library]) ? NULL : unshadow(d, path_dir(taken))));
		return;
	}
}

/* Installs are judged without our own entry in LD_LIBRARY_PATH, but until the next eval the loader follows it. */
static void examine_old_path(struct doctor *d)
{
	const struct list entries = text_words(env_get(&d->machine->env, VAR_LIBRARY_PATH), ":");

	for (size_t i = 0; i < entries.count; i++)
		if (!env_has_path(&d->verdict->after, entries.items[i]))
			doctor_add(d, FINDING_ROCM_MIXED, SEVERITY_WARNING, NULL,
				   text_format("An earlier eval put %s on LD_LIBRARY_PATH, so programs may load that "
					       "ROCm and not the one in "
					       "%s, which is judged here. If --rocm chose it, give that option again.",
					       entries.items[i], d->machine->rocm.dir),
				   doctor_plan(d));
}

static bool has_foreign_torch(const struct doctor *d)
{
	return d->machine->python.torch_dir && !d->machine->python.torch_is_rocm;
}

static bool is_for_nvidia(const struct doctor *d)
{
	return strstr(d->machine->python.torch_version, "+cu") && machine_has_other(d->machine, VENDOR_NVIDIA);
}

static void examine_python(struct doctor *d)
{
	const struct host *host = &d->machine->host;
	const struct install *rocm = &d->machine->rocm;

	if (has_foreign_torch(d))
		doctor_add(
			d, FINDING_TORCH_NOT_ROCM, is_for_nvidia(d) ? SEVERITY_NOTE : SEVERITY_ERROR, NULL,
			text_format("The torch in %s is %s, which is not a ROCm build, so it cannot use an AMD GPU. A "
				    "plain pip install gives "
				    "such a build. Remove it, then run the ROCm command from PyTorch's install page.",
				    d->machine->python.torch_dir, d->machine->python.torch_version),
			"pip uninstall torch");
	if (host->libstdcxx && host->glibcxx < rocm->glibcxx)
		doctor_add(d, FINDING_ROCM_MIXED, SEVERITY_WARNING, NULL,
			   text_format("This ROCm needs GLIBCXX_3.4.%" PRIu32
				       ", but the conda environment's Python loads %s, which ends "
				       "at 3.4.%" PRIu32 ". Imports that load ROCm fail.",
				       rocm->glibcxx, host->libstdcxx, host->glibcxx),
			   "conda install -c conda-forge libstdcxx-ng");
}

static void examine_reach(struct doctor *d)
{
	const struct install *rocm = &d->machine->rocm;
	const char *plan = doctor_plan(d);

	if (rocm->needs_path && strchr(rocm->dir, ';'))
		doctor_add(d, FINDING_LOADER_PATH, SEVERITY_ERROR, NULL,
			   text_format("The loader splits LD_LIBRARY_PATH at semicolons, so it cannot be told of %s. "
				       "Move the install.",
				       rocm->dir),
			   or_look(NULL));
	else if (rocm->needs_path && !env_has_path(&d->machine->env, rocm->dir) && plan && d->verdict->usable_count)
		doctor_add(d, FINDING_LOADER_PATH, SEVERITY_ERROR, NULL,
			   text_format("Neither LD_LIBRARY_PATH nor the loader's cache leads to the ROCm in %s, so "
				       "programs cannot load it, "
				       "or load another.",
				       rocm->dir),
			   plan);
}

void doctor_libraries(struct doctor *d)
{
	if (install_status(&d->machine->rocm) != ROCM_COMPLETE) {
		/* The right torch would bring its own ROCm. */
		if (!has_foreign_torch(d) || is_for_nvidia(d) || install_status(&d->machine->rocm) != ROCM_ABSENT)
			examine_incomplete(d);
	} else if (d->machine->rocm.dir) {
		examine_skipped(d);
		examine_reach(d);
		examine_shadows(d);
		examine_old_path(d);
	}
	examine_python(d);
}

static const struct install *install_serving(const struct machine *m, gfx_id gfx)
{
	const struct arch *arch = arch_find(gfx);

	for (size_t i = 0; i < m->install_count; i++) {
		const struct install *other = &m->installs[i];

		if (install_status(other) == ROCM_COMPLETE && !text_same(other->dir, m->rocm.dir) &&
		    (targets_have(&other->targets, gfx) || (arch && targets_have(&other->targets, arch->stand_in))))
			return other;
	}
	return NULL;
}

/* Makes another install the one that gpuinfo judges and that the loader finds first. */
static const char *switch_to(const struct doctor *d, const struct install *other)
{
	const struct machine *m = d->machine;
	const char *path = env_get(&d->verdict->own, VAR_LIBRARY_PATH);
	struct env env = env_copy(&d->verdict->own);

	if (other->is_private || m->rocm.by_python)
		return NULL;
	env_set(&env, VAR_LEDGER, NULL);
	env_set(&env, "ROCM_PATH", text_in(path_base(other->dir), "lib lib64") ? path_dir(other->dir) : other->dir);
	env_set(&env, VAR_LIBRARY_PATH, path && *path ? text_format("%s:%s", other->dir, path) : other->dir);
	return doctor_exports(d, &env, other);
}

static void examine_unserved(struct doctor *d, const struct gpu_row *row)
{
	const struct machine *m = d->machine;
	const struct install *other = install_serving(m, row->gpu->gfx);
	const int32_t hip_index = doctor_sight(d, row)->hip_index;
	const bool in_the_way = hip_index != NOWHERE && d->verdict->usable_count;
	const char *hide = in_the_way ? doctor_plan(d) : NULL;
	enum severity severity = hip_index == NOWHERE ? SEVERITY_NOTE : SEVERITY_WARNING;

	if (in_the_way && row->gpu->integrated.value && !verdict_is_masked(d->verdict))
		return; /* it is igpu-visible */
	if (!d->verdict->usable_count || hip_index == 0)
		severity = SEVERITY_ERROR;
	if (in_the_way && !hide)
		hide = doctor_exports_with(d, d->verdict->masks.hip.name ? d->verdict->masks.hip.name : VAR_ROCR, NULL);
	const char *fix = other ? switch_to(d, other) : NULL;

	doctor_add(d, row->fate->status == STATUS_TOO_OLD ? FINDING_TOO_OLD : FINDING_NO_KERNELS, severity, row,
		   text_format("%s, so programs fail on it. %s serves %s. %s", row->reason,
			       m->rocm.dir ? m->rocm.dir : "The assumed ROCm", targets_text(&m->code.targets, " "),
			       other ? text_format("The ROCm in %s does serve it.", other->dir)
				     : "No override is sound; it takes a ROCm built for this target."),
		   or_look(fix ? fix : hide));
}

/* Returns whether the kernels that would serve this GPU are there, but damaged. */
static bool examine_damage(struct doctor *d, const struct gpu_row *row)
{
	const struct install *rocm = &d->machine->rocm;
	const struct arch *arch = arch_find(row->gpu->gfx);

	for (size_t i = 0; i < rocm->kernel_fault_count && install_status(rocm) == ROCM_COMPLETE; i++) {
		const struct kernel_fault *fault = &rocm->kernel_faults[i];

		if (fault->gfx != row->gpu->gfx && (row->fate->target || !arch || fault->gfx != arch->stand_in))
			continue;
		doctor_add(d, FINDING_ROCM_BROKEN, row->fate->target ? SEVERITY_WARNING : SEVERITY_ERROR, row,
			   text_format("the kernels for %s cannot be used: %s. Reinstall rocBLAS.",
				       gfx_name(fault->gfx), problem_text(&fault->problem)),
			   or_look(NULL));
		return true;
	}
	return false;
}

void doctor_kernels(struct doctor *d)
{
	const struct view *now = &d->verdict->now;

	if (now->failure == FAILS_OLD_GPU) {
		const struct gpu *old = &d->machine->gpus[now->culprit];

		doctor_add(d, FINDING_TOO_OLD, SEVERITY_ERROR, NULL,
			   text_format(
				   "GPU %" PRIu32
				   " is older than gfx9, and while %s can be opened, ROCm %s does not start for "
				   "any GPU; no mask helps. Use ROCm %s or older, leave the card out of the container, "
				   "or remove its "
				   "node until the next boot, which also ends its 3D acceleration.",
				   d->verdict->fates[now->culprit].index, old->render.path, old_gpu_releases(),
				   release_text(release_before(releases_with(FEATURE_OLD_STOPS_ALL).oldest))),
			   text_format("%srm %s", doctor_sudo(d), old->render.path));
	}
	for (size_t i = 0; i < d->report->gpu_count; i++) {
		const struct gpu_row *row = &d->report->gpus[i];

		if (!fate_is_judged(row->fate) || examine_damage(d, row) ||
		    code_is_shadowed(&d->machine->code, row->gpu->gfx))
			continue;
		if (row->fate->status == STATUS_TOO_OLD && install_status(&d->machine->rocm) != ROCM_COMPLETE)
			doctor_add(d, FINDING_TOO_OLD, SEVERITY_NOTE, row, text_format("%s.", row->reason), NULL);
		else if (row->fate->status == STATUS_TOO_OLD || row->fate->status == STATUS_UNSUPPORTED)
			examine_unserved(d, row);
	}
}
