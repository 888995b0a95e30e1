/* Applications that open their GPU back end at run time, so that no header names it. Another one is a row. */
#include "rocm.h"

#include <string.h>

/* One that starts another program comes before that program's row. */
static const struct application {
	const char *name;
	const char *marks;     /* the program's name, or that of a library which it links, up to .so */
	const char *places;    /* of the back end, for places_find() */
	const char *back_end;  /* how that file's name begins */
	const char *elsewhere; /* more places, which have only back ends of other kinds */
	const char *file_variable, *place_variable; /* one adds a file; the other keeps only the place so named */
	uint32_t habits;
	const char *late_mark; /* a file above the back end, in the versions that have these too: */
	uint32_t late_habits;
	gfx_id spared;
	struct remedies remedies;
} applications[] = {
	{ "Lemonade", "lemond lemonade-server lemonade-router", IN_LEMONADE("/bin/llamacpp/rocm*"), "llama-server",
	  .habits = HABIT_OWN_ROCM },
	{ "LM Studio", "lm-studio lms llmster",
	  "$HOME/.lmstudio/extensions/backends/llama.cpp-linux-x86_64-amd-rocm* "
	  "$HOME/.cache/lm-studio/extensions/backends/llama.cpp-linux-x86_64-amd-rocm*",
	  "libggml-hip", .habits = HABIT_OWN_ROCM },
	{ "Tabby", "tabby", "$EXE", "llama-server" },
	{ "Ollama", "ollama",
	  "$EXE/../lib/ollama/rocm* $EXE/../lib/ollama $EXE/lib/ollama/rocm* $EXE/lib/ollama $EXE/build/lib/ollama",
	  "libggml-hip", "$EXE/../lib/ollama/* $EXE/lib/ollama/*", .place_variable = "OLLAMA_LLM_LIBRARY",
	  .habits = HABIT_GLOBAL_OVERRIDE | HABIT_ROCR_MASK | HABIT_OWN_ROCM | HABIT_CHOOSES,
	  .late_mark = "llama-server", .late_habits = HABIT_DROPS_IGPUS, .spared = GFX(11, 5, 1),
	  .remedies = { "curl -fsSL https://ollama.com/install.sh | sh", .arch_package = "ollama-rocm" } },
	{ "ggml", "libggml", "$LIB/ggml/backends* $LIB/ggml $EXE . $LIB", "libggml-hip",
	  .file_variable = "GGML_BACKEND_PATH",
	  .remedies = { .debian_package = "libggml0-backend-hip", .cmake_option = "-DGGML_HIP=ON" } },
	{ "Blender", "blender", .habits = HABIT_NO_BLAS },
};

/* Libraries that show what a program without ROCm was built for, the most telling first. */
static const struct {
	const char *prefixes, *kind;
} rivals[] = {
	{ "libggml-vulkan", "Vulkan" },     { "libggml-cuda libcudart.so libcublas.so libcuda.so", "CUDA" },
	{ "libvulkan.so", "Vulkan" },       { "libggml-sycl", "SYCL" },
	{ "libggml-cpu", "the CPU alone" },
};

/* Also as ollama-0.30, ollama-linux-amd64, and Nix's .ollama-wrapped. */
static bool is_marked(const struct application *application, const char *path)
{
	const char *name = path_base(path) + (*path_base(path) == '.'), *end = name;

	while (*end && !text_after(end, ".so") && !text_after(end, "-wrapped") && !text_after(end, "-linux") &&
	       !(*end == '-' && is_digit(end[1])))
		end++;
	return text_in(text_copy(name, (size_t)(end - name)), application->marks);
}

bool applications_know(const struct library_file *file)
{
	for (size_t row = 0; row < COUNT(applications); row++) {
		for (size_t i = 0; i < file->elf.needed.count; i++)
			if (is_marked(&applications[row], file->elf.needed.items[i]))
				return true;
		if (is_marked(&applications[row], file->path))
			return true;
	}
	return false;
}

static bool may_be_back_end(const char *name)
{
	const char *version = text_after(strstr(name, ".so"), ".so");

	return text_after(name, "llama-server") || ((text_after(name, "libggml-") || text_after(name, "libhipblas.")) &&
						    version && !version[strspn(version, ".0123456789")]);
}

/* Adds the names of all back ends there to `names`, and returns the first place's file that begins with the prefix. */
static const char *find_back_end(struct reader *r, const struct list *places, const char *prefix, struct list *names)
{
	const char *found = NULL;

	for (size_t i = 0; i < places->count && !found; i++) {
		struct list here;

		(void)read_checked(r, places->items[i], read_list(r, places->items[i], may_be_back_end, &here));
		for (size_t j = 0; j < here.count; j++) {
			list_add(names, here.items[j]);
			if (!found && text_after(here.items[j], prefix))
				found = path_join(places->items[i], here.items[j]);
		}
	}
	return found;
}

static void note_habits(struct reader *r, const struct application *application, const char *back_end)
{
	struct program *program = &r->machine->program;
	const char *dir = back_end && application->late_mark ? path_dir(back_end) : NULL;

	if (!program->application) {
		program->application = application->name;
		program->remedies = application->remedies;
	}
	program->habits |= application->habits;
	if (dir && (read_exists(r, path_join(dir, application->late_mark)) ||
		    read_exists(r, path_join(path_dir(dir), application->late_mark)))) {
		program->habits |= application->late_habits;
		program->spared = application->spared;
	}
}

/* An application puts the directories of its own libraries ahead of the user's. */
static void open_back_end(struct link_map *map, const char *path, struct search_path inherited)
{
	struct reader *r = map->loader->reader;
	struct library_file file = { path };

	if (!strstr(path_base(path), ".so")) /* a program's $ORIGIN is that of its real file */
		(void)root_resolve(r->root, path, &file.path);
	const int error = read_checked(r, path, root_elf(r->root, path, false, &file.elf));

	if (error) {
		link_blame(map, problem_with_file(path, error));
		return;
	}
	if (r->machine->program.habits & HABIT_OWN_ROCM) {
		inherited.first = rocm_bundled_with(r, path);
		list_add(&inherited.first, path_dir(path));
		list_add(&inherited.first, path_dir(path_dir(path)));
	}
	link_reserve(map, &file);
	link_add(map, (struct loaded){ mem_copy(&file, 1, sizeof file), loader_paths_of(&file, &inherited) });
	link_follow(map);
}

static bool has_loaded(const struct link_map *map, const char *prefix)
{
	for (size_t i = 0; i < map->seen.count; i++)
		if (text_after(map->seen.items[i], prefix))
			return true;
	return false;
}

/* The place that a variable names, if it is among them, is the only one. */
static struct list narrowed(struct list places, const char *only)
{
	for (size_t i = 0; i < places.count; i++)
		if (text_same(path_base(places.items[i]), only))
			return text_words(places.items[i], "");
	return places;
}

static const char *choose_back_end(struct reader *r, const struct application *application, const struct list *places,
				   struct list *names)
{
	const char *added = env_value(&r->machine->env, application->file_variable);
	const char *found = find_back_end(r, places, application->back_end, names);

	if (added && (!found || text_after(path_base(added), application->back_end)))
		return read_absolute(r, added);
	if (found || !application->back_end)
		return found;
	/* In a bundle that has no back end by that name, the ROCm is all that can be judged. */
	if (application->habits & HABIT_OWN_ROCM)
		return find_back_end(r, places, "libhipblas.", names);
	return text_after(application->back_end, "lib") ? NULL : command_find(r, application->back_end);
}

static void load(struct link_map *map, const struct application *application, struct loaded mark, struct list *names)
{
	struct reader *r = map->loader->reader;
	struct program *program = &r->machine->program;
	const char *exe_dir = path_dir(map->files[0].file->path), *library_dir = path_dir(mark.file->path);
	const char *only = env_value(&r->machine->env, application->place_variable);

	for (size_t i = 1; i < map->count; i++) /* a program that the first one starts */
		if (!strstr(path_base(map->files[i].file->path), ".so"))
			exe_dir = path_dir(map->files[i].file->path);
	const struct list places = narrowed(places_find(r, application->places, exe_dir, library_dir), only);
	const char *back_end = choose_back_end(r, application, &places, names);

	note_habits(r, application, back_end);
	if (!application->back_end || has_loaded(map, application->back_end))
		return;
	if (back_end && only && !text_same(only, path_base(path_dir(back_end))) &&
	    !text_same(path_base(path_dir(back_end)), application->marks)) {
		program->barred_by = application->place_variable;
	} else if (back_end) {
		program->runs_without = r->machine->subject.mapped.count && has_loaded(map, "libggml-cpu") &&
					!(program->habits & HABIT_OWN_ROCM);
		open_back_end(map, back_end, mark.paths);
	} else {
		const struct list others = places_find(r, application->elsewhere, exe_dir, library_dir);

		(void)find_back_end(r, &others, application->back_end, names);
	}
}

static const char *rival_among(const struct list *names)
{
	for (size_t row = 0; row < COUNT(rivals); row++) {
		const struct list prefixes = text_words(rivals[row].prefixes, " ");

		for (size_t i = 0; i < names->count * prefixes.count; i++)
			if (text_after(names->items[i / prefixes.count], prefixes.items[i % prefixes.count]))
				return rivals[row].kind;
	}
	return NULL;
}

void applications_load(struct link_map *map)
{
	struct program *program = &map->loader->reader->machine->program;
	struct list names = { 0 };

	link_follow(map);
	for (size_t row = 0; row < COUNT(applications); row++) {
		size_t i = 0;

		while (i < map->count && !is_marked(&applications[row], map->files[i].file->path))
			i++;
		if (i < map->count && !program->barred_by)
			load(map, &applications[row], map->files[i], &names);
	}
	/* What only a toolkit's library links, such as Vulkan for its windows, says nothing. */
	for (size_t i = 0; i < map->files[0].file->elf.needed.count; i++)
		list_add(&names, map->files[0].file->elf.needed.items[i]);
	for (size_t i = 0; i < map->seen.count; i++)
		if (text_after(map->seen.items[i], "libggml-"))
			list_add(&names, map->seen.items[i]);
	program->built_for = program->barred_by || (program->habits & HABIT_NO_BLAS) ? NULL : rival_among(&names);
}
