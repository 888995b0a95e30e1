/* Judges one directory of ROCm libraries: whether they are there, are sound, and have what they need. */
#include "../read/read.h"

#include <string.h>

static const char *const stems[LIB_COUNT] = {
	[LIB_HIPBLAS] = "libhipblas.so",   [LIB_ROCBLAS] = "librocblas.so", [LIB_HIP] = "libamdhip64.so",
	[LIB_HSA] = "libhsa-runtime64.so", [LIB_COMGR] = "libamd_comgr.so",
};

struct loaded {
	const struct library_file *file;
	struct search_path paths; /* for what it needs */
};

struct judge {
	struct reader *reader;
	struct install *install;
	struct list names;       /* the ROCm libraries in its directory */
	struct search_path base; /* what every lookup inherits */
	struct loaded core[LIB_COUNT];
	struct list seen; /* names that are loaded already */
	const char *problem, *missing;
};

/* What follows the stem, if the name is that library's: "" or ".6" or ".6.4.60400". */
static const char *version_part(const char *name, enum library library)
{
	const char *rest = text_after(name, stems[library]);

	return rest && (!*rest || (rest[0] == '.' && is_digit(rest[1]))) ? rest : NULL;
}

bool install_is_library(const char *name)
{
	for (enum library library = 0; library < LIB_COUNT; library++)
		if (version_part(name, library))
			return true;
	return false;
}

/* The name that programs ask for: libx.so.N of the highest N, else libx.so as wheels have it. */
static const char *pick_name(const struct list *sorted, enum library library)
{
	const char *name = NULL;

	for (size_t i = 0; i < sorted->count; i++) {
		const char *rest = version_part(sorted->items[i], library);

		if (rest && (!*rest || name_is_number(rest + 1)))
			name = sorted->items[i];
	}
	return name;
}

static void blame(struct judge *j, const char *problem)
{
	if (!j->problem)
		j->problem = problem;
}

static void blame_lookup(struct judge *j, const struct lookup *found, const char *name, const struct loaded *asker)
{
	if (found->bad_path) {
		blame(j, text_format("%s: %s", found->bad_path, error_text(found->error)));
	} else if (asker) {
		if (!j->problem && !install_is_library(name))
			j->missing = name;
		blame(j, text_format("%s needs %s, which is missing", path_base(asker->file->path), name));
	} else {
		blame(j, text_format("%s is missing", name));
	}
}

static bool is_own(struct judge *j, const struct library_file *file, const char *name)
{
	const char *own = path_join(j->install->dir, name), *real = NULL, *real_own = NULL;

	if (text_same(file->path, own))
		return true;
	return !read_checked(j->reader, file->path, root_resolve(j->reader->root, file->path, &real)) &&
	       !read_checked(j->reader, own, root_resolve(j->reader->root, own, &real_own)) &&
	       text_same(real, real_own);
}

/* Would a program with no search path of its own get this install's libraries? */
static void check_reach(struct judge *j)
{
	const struct search_path none = { 0 };

	for (enum library library = 0; library < LIB_COMGR; library++) {
		const char *name = pick_name(&j->names, library);
		const struct lookup found = name ? loader_find(j->reader, name, &none) : (struct lookup){ 0 };

		if (!name || (found.file && is_own(j, found.file, name)))
			continue;
		if (found.file && found.by_library_path) /* appending to the path would not help */
			j->install->loaded[library] = found.file->path;
		else if (loader_open(j->reader, path_join(j->install->dir, name)).file)
			j->install->needs_path = true;
	}
}

/* Looks up what a library needs. If only the install's own directory has it, that must go on the path. */
static struct lookup find_needed(struct judge *j, const char *name, const struct loaded *asker)
{
	const struct lookup found = loader_find(j->reader, name, &asker->paths);

	if (found.file || found.bad_path || strchr(name, '/'))
		return found;
	const struct lookup own = loader_open(j->reader, path_join(j->install->dir, name));

	j->install->needs_path |= own.file != NULL;
	return own;
}

static const struct loaded *find_asker(const struct judge *j, enum library library, const char **name)
{
	for (enum library upper = library; upper--;) {
		const struct list *needed = j->core[upper].file ? &j->core[upper].file->elf.needed : NULL;

		for (size_t i = 0; needed && i < needed->count; i++) {
			if (version_part(needed->items[i], library)) {
				*name = needed->items[i];
				return &j->core[upper];
			}
		}
	}
	return NULL;
}

/* Takes a library from elsewhere. Unless the asker names that place, or it is the system's, it is another install's. */
static struct lookup borrow(struct judge *j, enum library library, const char *name, const struct loaded *asker)
{
	const struct lookup found = loader_find(j->reader, name, &asker->paths);
	const char *dir = found.file ? path_dir(found.file->path) : NULL;
	const struct list system = loader_default_dirs(j->reader);

	if (dir && !list_has(&asker->paths.rpath, dir) && !list_has(&asker->paths.runpath, dir) &&
	    !list_has(&asker->paths.extra, dir) && !list_has(&system, dir))
		j->install->loaded[library] = found.file->path;
	return found;
}

/* HIP opens some libraries at run time, beside itself or through the loader, so no header names them. */
static struct lookup find_unnamed(struct judge *j, enum library library)
{
	const struct loaded *hip = &j->core[LIB_HIP];
	struct list beside;

	if (!hip->file || library <= LIB_HIP)
		return (struct lookup){ 0 };
	(void)root_list(j->reader->root, path_dir(hip->file->path), install_is_library, &beside);
	if (pick_name(&beside, library))
		return loader_open(j->reader, path_join(path_dir(hip->file->path), pick_name(&beside, library)));
	version_read(j->reader, j->install);
	const int major = library == LIB_HSA ? 1 : j->install->hip.oldest >= 604 ? 3 : 2;

	return borrow(j, library, text_format("%s.%d", stems[library], major), hip);
}

static bool has_any_file(const struct judge *j, enum library library)
{
	for (size_t i = 0; i < j->names.count; i++)
		if (version_part(j->names.items[i], library))
			return true;
	return false;
}

/* A library that the directory lacks may come from elsewhere, as with Nix, split wheels and Fedora's modules. */
static struct lookup find_core(struct judge *j, enum library library, const char *name, const struct loaded *asker)
{
	if (list_has(&j->names, name)) {
		const struct lookup own = loader_open(j->reader, path_join(j->install->dir, name));
		const struct lookup taken = asker && own.file ? find_needed(j, name, asker) : own;

		if (taken.file && !is_own(j, taken.file, name))
			j->install->loaded[library] = taken.file->path;
		return own;
	}
	if (!asker)
		return find_unnamed(j, library);
	if (j->install->is_private) { /* a wheel loads its bare libx.so first, which then answers to its soname */
		const struct lookup bare = loader_open(j->reader, path_join(j->install->dir, stems[library]));

		if (bare.file && text_same(bare.file->elf.soname, name))
			return bare;
	}
	return borrow(j, library, name, asker);
}

static void load_core(struct judge *j, enum library library)
{
	const char *name = pick_name(&j->names, library);
	const struct loaded *asker = find_asker(j, library, &name);
	const struct lookup found = find_core(j, library, name, asker);

	if (found.file) {
		j->core[library] =
			(struct loaded){ found.file, loader_paths_of(found.file, asker ? &asker->paths : &j->base) };
		j->install->files[library] = found.file->path;
		list_add(&j->seen, path_base(found.file->path));
		list_add(&j->seen, found.file->elf.soname);
	} else if (!name && has_any_file(j, library)) {
		blame(j, text_format("the link %s.N to its versioned file is missing", stems[library]));
	} else if (name || library >= LIB_HIP) {
		blame_lookup(j, &found, name ? name : stems[library], asker);
	}
}

/* Follows NEEDED breadth first from these libraries. */
static void load_needed(struct judge *j, enum library first, enum library end)
{
	struct loaded *queue = NULL;
	size_t count = 0;

	for (enum library library = first; library < end; library++)
		if (j->core[library].file)
			*APPEND(queue, count) = j->core[library];
	for (size_t next = 0; next < count && !j->problem; next++) {
		const struct loaded asker = queue[next];
		const struct elf *elf = &asker.file->elf;

		if (elf->glibcxx > j->install->glibcxx)
			j->install->glibcxx = elf->glibcxx;
		for (size_t i = 0; i < elf->needed.count && !j->problem; i++) {
			const char *name = elf->needed.items[i];

			if (list_has(&j->seen, name) || text_after(name, "ld-linux") || text_after(name, "ld64.so"))
				continue;
			const struct lookup found = find_needed(j, name, &asker);

			list_add(&j->seen, name);
			if (!found.file)
				blame_lookup(j, &found, name, &asker);
			else if (count == MAX_LIST)
				blame(j, text_format("it needs more than %d libraries", MAX_LIST));
			else
				*APPEND(queue, count) =
					(struct loaded){ found.file, loader_paths_of(found.file, &asker.paths) };
		}
	}
}

/* A fault of the runtime outranks one of the BLAS libraries, which need the runtime. */
static void load_all(struct judge *j)
{
	load_core(j, LIB_HIPBLAS);
	load_core(j, LIB_ROCBLAS);
	const char *blas_problem = j->problem;

	j->problem = NULL;
	for (enum library library = LIB_HIP; library < LIB_COUNT; library++)
		load_core(j, library);
	load_needed(j, LIB_HIP, LIB_COUNT);
	j->install->runs = !j->problem;
	blame(j, blas_problem);
	load_needed(j, LIB_HIPBLAS, LIB_HIP);
}

bool install_read(struct reader *r, struct install *install, const char *companion_dir)
{
	struct judge j = { .reader = r, .install = install };

	(void)read_checked(r, install->dir, root_list(r->root, install->dir, install_is_library, &j.names));
	if (!j.names.count)
		return false;
	if (!install->is_private)
		check_reach(&j);
	if (install->is_private || install->needs_path)
		list_add(&j.base.extra, install->dir);
	if (companion_dir)
		list_add(&j.base.extra, companion_dir);
	load_all(&j);
	version_read(r, install);
	if (install->files[LIB_ROCBLAS])
		kernels_read(r, install);
	if (install->files[LIB_ROCBLAS] && !install->targets.count)
		blame(&j, install->problem);
	if (install->needs_path && strchr(install->dir, ':'))
		blame(&j, "the loader cannot be told of a directory with a colon in its name");
	install->problem = j.problem;
	install->missing = j.missing;
	install->status = j.problem ? ROCM_BROKEN : ROCM_COMPLETE;
	if (!j.problem && (!install->files[LIB_HIPBLAS] || !install->files[LIB_ROCBLAS])) {
		install->status = ROCM_NO_BLAS;
		install->problem = install->files[LIB_ROCBLAS] ? "it has no hipBLAS" : "it has no rocBLAS";
	}
	return true;
}
