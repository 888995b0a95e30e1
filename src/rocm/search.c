/* Looks for ROCm in the documented order, and settles which install is in use. */
#include "rocm.h"

#include <string.h>

struct search {
	struct reader *reader;
	struct loader loader;
	const char *origin; /* what led here */
	bool named;         /* by --rocm */
	bool in_environment;
	bool done;
	struct list seen;
};

static struct list list_in(struct search *s, const char *dir, name_filter *filter)
{
	struct list names;

	(void)read_checked(s->reader, dir, read_list(s->reader, dir, filter, &names));
	return names;
}

static bool is_sdk_libraries(const char *name)
{
	return text_after(name, "_rocm_sdk_libraries") != NULL;
}

/* Their programs bring their own search path, and their other libraries would break the rest of the system. */
static bool is_private_dir(const char *dir)
{
	return strstr(dir, "/site-packages/") || strstr(dir, "/dist-packages/") || text_after(dir, "/nix/store/") ||
	       strstr(text_format("%s/", dir), "/lib/ollama/");
}

static void try_dir(struct search *s, const char *dir)
{
	struct machine *m = s->reader->machine;
	struct install install = { .origin = s->origin, .by_python = s->in_environment };

	if (s->done || read_checked(s->reader, dir, root_resolve(s->reader->root, dir, &install.dir)) ||
	    list_has(&s->seen, install.dir))
		return;
	list_add(&s->seen, install.dir);
	if (s->seen.count > (size_t)2 * MAX_LIST) {
		read_refuse(s->reader, (struct problem){ PROBLEM_TOO_MANY_PLACES, text_format("%d", 2 * MAX_LIST) });
		s->done = true;
		return;
	}
	const char *package = path_dir(install.dir);
	const char *core =
		is_sdk_libraries(path_base(package)) ? path_join(path_dir(package), "_rocm_sdk_core/lib") : NULL;

	install.is_private = !s->named && (s->in_environment || is_private_dir(install.dir));
	if (!install_read(&s->loader, &install, core))
		return;
	if (core && install.runs)
		list_add(&s->seen, core); /* it is this install's other half */
	*APPEND(m->installs, m->install_count) = install;
	s->done = install_status(&install) == ROCM_COMPLETE && (s->named || !(s->reader->needs & NEED_INSTALLS));
}

static void try_each(struct search *s, const char *dir, name_filter *filter, const char *below)
{
	const struct list names = s->done ? (struct list){ 0 } : list_in(s, dir, filter);

	for (size_t i = names.count; i--;) /* newest first */
		try_dir(s, text_format("%s/%s%s", dir, names.items[i], below));
}

/* An install's root, or its library directory. */
static void try_prefix(struct search *s, const char *prefix)
{
	try_dir(s, path_join(prefix, "lib"));
	try_dir(s, path_join(prefix, "lib64"));
	try_dir(s, prefix);
}

static bool is_python(const char *name)
{
	return text_after(name, "python3") != NULL;
}

static void note_torch(struct search *s, const char *torch)
{
	struct python *python = &s->reader->machine->python;

	if (!(s->reader->needs & NEED_HOST) || python->torch_dir)
		return;
	python->torch_version = version_of_torch(s->reader, torch);
	if (!python->torch_version)
		return;
	python->torch_dir = torch;
	python->torch_is_rocm = strstr(python->torch_version, "rocm") ||
				read_exists(s->reader, path_join(torch, "lib/libtorch_hip.so"));
}

static void try_packages(struct search *s, const char *site)
{
	try_dir(s, path_join(site, "torch/lib"));
	try_each(s, site, is_sdk_libraries, "/lib");
	try_dir(s, path_join(site, "_rocm_sdk_core/lib"));
}

static void try_python(struct search *s, const char *prefix)
{
	static const char *const libs[] = { "lib", "lib64" };

	for (size_t i = 0; i < COUNT(libs) && !s->done; i++) {
		const char *lib = path_join(prefix, libs[i]);
		const struct list pythons = list_in(s, lib, is_python);

		for (size_t j = pythons.count; j--;) {
			const char *site = text_format("%s/%s/site-packages", lib, pythons.items[j]);

			note_torch(s, path_join(site, "torch"));
			try_packages(s, site);
		}
	}
}

static bool is_core_release(const char *name)
{
	return text_after(name, "core-") && is_digit(name[strlen("core-")]);
}

static bool is_rocm_something(const char *name)
{
	return text_after(name, "rocm") != NULL;
}

static bool is_fedora_module(const char *name)
{
	return text_after(name, "gfx") || text_after(name, "rocm-");
}

/* The directory that a variable names. Also makes that variable the origin of what is found next. */
static const char *from_variable(struct search *s, const char *name)
{
	const char *value = env_get(&s->reader->machine->env, name);

	s->origin = name;
	return value && *value ? read_absolute(s->reader, value) : NULL;
}

static void try_variables(struct search *s)
{
	static const char *const pythons[] = { "VIRTUAL_ENV", "CONDA_PREFIX" }, *const roots[] = { "ROCM_PATH",
												   "HIP_PATH" };
	const char *dir = NULL;

	s->in_environment = true;
	for (size_t i = 0; i < COUNT(pythons); i++) {
		if ((dir = from_variable(s, pythons[i]))) {
			if (!s->reader->machine->python.prefix)
				s->reader->machine->python.prefix = dir;
			try_python(s, dir);
			try_dir(s, path_join(dir, "lib"));
		}
	}
	s->in_environment = false;
	for (size_t i = 0; i < COUNT(roots); i++) {
		if ((dir = from_variable(s, roots[i]))) {
			try_prefix(s, dir);
			try_each(s, dir, is_core_release, "/lib");
		}
	}
	s->origin = VAR_LIBRARY_PATH;
	for (size_t i = 0; i < s->loader.library_path.count; i++)
		try_dir(s, s->loader.library_path.items[i]);
}

static void try_system(struct search *s)
{
	const struct loader_cache *cache = loader_cache(&s->loader);
	const struct list defaults = loader_default_dirs(&s->loader);

	s->origin = "ld.so.cache";
	for (size_t i = 0; i < cache->count; i++) {
		if (install_is_library(cache->entries[i].name)) {
			cache->entries[i].used = true;
			try_dir(s, path_dir(cache->entries[i].path));
		}
	}
	s->origin = "distribution";
	for (size_t i = 0; i < defaults.count; i++)
		try_dir(s, defaults.items[i]);
	try_each(s, "/usr/lib64/rocm", is_fedora_module, "/lib");
}

/* /opt/rocm-X.Y.Z and /opt/rocm/core-X.Y, as one series. */
static void try_releases(struct search *s)
{
	const struct list classic = list_in(s, "/opt", is_rocm_something),
			  cores = list_in(s, "/opt/rocm", is_core_release);
	size_t i = classic.count, j = cores.count;

	s->origin = "/opt";
	while (i || j) {
		if (!i || (j && text_version_order(cores.items[j - 1] + strlen("core"),
						   classic.items[i - 1] + strlen("rocm")) > 0))
			try_dir(s, text_format("/opt/rocm/%s/lib", cores.items[--j]));
		else
			try_dir(s, text_format("/opt/%s/lib", classic.items[--i]));
	}
}

static void try_bundles(struct search *s)
{
	static const char *const ollamas[] = { "/usr/local/lib/ollama", "/usr/lib/ollama" };
	const char *home = from_variable(s, "HOME"), *user = env_get(&s->reader->machine->env, "USER");

	s->origin = "nix";
	if (home) {
		try_dir(s, path_join(home, ".nix-profile/lib"));
		try_dir(s, path_join(home, ".local/state/nix/profile/lib"));
	}
	if (user)
		try_dir(s, text_format("/etc/profiles/per-user/%s/lib", user));
	try_dir(s, "/run/current-system/sw/lib");
	try_dir(s, "/nix/var/nix/profiles/default/lib");
	try_dir(s, "/run/opengl-driver/lib");
	s->origin = "ollama";
	for (size_t i = 0; i < COUNT(ollamas); i++) {
		try_each(s, ollamas[i], is_rocm_something, "");
		try_dir(s, ollamas[i]);
	}
}

static void try_everywhere(struct search *s)
{
	const char *exe = s->reader->root->identity.exe;

	try_variables(s);
	s->origin = "executable";
	if (exe && !text_in(path_dir(exe), "/usr/bin /usr/sbin /bin /sbin")) { /* large, and never home to a library */
		try_dir(s, path_dir(exe));
		try_dir(s, path_join(path_dir(exe), "rocm"));
		try_dir(s, path_join(path_dir(exe), "rocm/lib"));
	}
	s->origin = "/opt/rocm";
	try_dir(s, "/opt/rocm/lib");
	if (!s->done)
		try_system(s);
	if (!s->done)
		try_releases(s);
	try_bundles(s);
}

static void try_named(struct search *s, const char *given)
{
	const char *dir = read_absolute(s->reader, given), *real = NULL;
	const int error = root_resolve(s->reader->root, dir, &real);

	if (error) {
		(void)read_fault(s->reader, (struct problem){ PROBLEM_NO_SUCH_ROCM, dir, .error = error });
		return;
	}
	const char *package = text_same(path_base(real), "lib") ? path_dir(real) : real;

	s->origin = "--rocm";
	s->named = true;
	if (text_same(path_base(package), "_rocm_sdk_core"))
		try_each(s, path_dir(package), is_sdk_libraries, "/lib");
	try_prefix(s, dir);
	try_each(s, dir, is_core_release, "/lib");
	try_each(s, dir, is_rocm_something, "");
	if (!s->reader->machine->install_count)
		try_python(s, dir);
	if (!s->reader->machine->install_count)
		try_packages(s, dir);
}

void rocm_read(struct reader *r, const char *named)
{
	struct machine *m = r->machine;
	struct search s = { .reader = r, .loader = loader_start(r) };

	if (named)
		try_named(&s, named);
	else
		try_everywhere(&s);
	/* The first complete one. Without any, the first of all, so that its fault is the one reported. */
	for (size_t i = m->install_count; i--;)
		if (install_status(&m->installs[i]) == ROCM_COMPLETE || install_status(&m->rocm) != ROCM_COMPLETE)
			m->rocm = m->installs[i];
	m->code = install_code(&m->rocm);
}
