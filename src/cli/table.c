/* Every option, declared once, and --help. */
#include "cli.h"

#define IN(mode) (1U << (mode))
#define REPORTS (IN(MODE_TABLE) | IN(MODE_DOCTOR) | IN(MODE_CHECK) | IN(MODE_TOPOLOGY) | IN(MODE_PROCESSES))
#define SELECTING (REPORTS | IN(MODE_ENV) | IN(MODE_GET) | IN(MODE_EMIT))
#define READING (SELECTING | IN(MODE_LIBS) | IN(MODE_CAPTURE))
#define MODE(option, mode) .name = (option), .id = OPTION_MODE, .value = (mode), .modes = ~0U

static const struct option options[] = {
	{ MODE("--env", MODE_ENV), .argument = "[=sh|fish]", .optional = true, .offer = OFFER_CHOICES,
	  .choices = "sh fish", .help = "print the recommended exports, for eval" },
	{ MODE("--get", MODE_GET), .argument = "KEY", .offer = OFFER_KEYS,
	  .help = "print one value; for a GPU key, one line for each GPU" },
	{ MODE("--libs", MODE_LIBS), .help = "list every ROCm found, and its verdict" },
	{ MODE("--doctor", MODE_DOCTOR), .help = "find what is wrong, and how to cure it" },
	{ MODE("--check", MODE_CHECK), .argument = " [COND...]", .optional = true, .offer = OFFER_CONDITIONS,
	  .help = "test conditions; with none, that a GPU works" },
	{ MODE("--topology", MODE_TOPOLOGY), .help = "print the links between GPUs" },
	{ MODE("--processes", MODE_PROCESSES), .help = "list who holds GPU memory" },
	{ MODE("--emit", MODE_EMIT), .argument = "TOOL", .offer = OFFER_CHOICES, .choices = "docker podman cdi labels",
	  .help = "print input for docker, podman, cdi or labels" },
	{ MODE("--capture", MODE_CAPTURE), .help = "print a file from which --root replays this machine" },
	{ MODE("--fields", MODE_FIELDS), .help = "list every key" },
	{ MODE("--help", MODE_HELP), .help = "print this help" },
	{ MODE("--version", MODE_VERSION), .help = "print the version" },

	{ "--kv", OPTION_FORMAT, FORMAT_KV, REPORTS | IN(MODE_LIBS),
	  .help = "print key=value lines that sh can source" },
	{ "--json", OPTION_FORMAT, FORMAT_JSON, REPORTS | IN(MODE_LIBS), .help = "print JSON" },
	{ "--csv", OPTION_FORMAT, FORMAT_CSV, IN(MODE_TABLE), .help = "print the GPU table as CSV" },
	{ "-o", OPTION_COLUMNS, 0, IN(MODE_TABLE), "KEY,...", .offer = OFFER_GPU_KEYS,
	  .help = "choose the columns of the GPU table" },
	{ "-n", OPTION_NO_HEADER, 0, IN(MODE_TABLE), .help = "print its rows alone" },
	{ "--gpu", OPTION_GPU, 0, SELECTING, "LIST", .help = "only these indexes, UUIDs, PCI addresses or hip:N" },
	{ "--where", OPTION_WHERE, 0, SELECTING, "COND", .offer = OFFER_CONDITIONS,
	  .help = "only GPUs that meet a condition" },
	{ "--pick", OPTION_PICK, 0, SELECTING, "N", .help = "only the best N usable GPUs" },
	{ "--rocm", OPTION_ROCM, 0, READING, "DIR", .offer = OFFER_PATHS, .help = "judge this install and no other" },
	{ "--targets", OPTION_TARGETS, 0, SELECTING, "LIST|any", .offer = OFFER_TARGETS,
	  .help = "judge as if ROCm had kernels for these" },
	{ "--root", OPTION_ROOT, 0, ~0U, "DIR|FILE", .offer = OFFER_PATHS,
	  .help = "read a directory or a capture as /" },
	{ "--wait", OPTION_WAIT, 0, IN(MODE_CHECK), "SECONDS", .help = "with --check, try again until it holds" },
	{ "--redact", OPTION_REDACT, true, READING & ~IN(MODE_ENV), .help = "replace serial numbers and user names" },
	{ "--no-redact", OPTION_REDACT, false, READING, .help = "keep them in a capture" },
};

const struct option *option_at(size_t i)
{
	return i < COUNT(options) ? &options[i] : NULL;
}

void print_help(struct output *out)
{
	buf_add(&out->text, "usage: gpuinfo [MODE] [OPTION...]\n\n"
			    "Says which AMD GPUs will work with ROCm, why the others will not, and what to\n"
			    "export. With no mode, it prints that as a table.\n\nModes\n");
	for (size_t i = 0; i < COUNT(options); i++) {
		const struct option *option = &options[i];
		const char *usage =
			text_format("%s%s%s", option->name, option->argument && !option->optional ? " " : "",
				    option->argument ? option->argument : "");

		if (i && option->id != OPTION_MODE && options[i - 1].id == OPTION_MODE)
			buf_add(&out->text, "\nOptions\n");
		buf_printf(&out->text, "  %-20s %s\n", usage, option->help);
	}
	buf_add(&out->text, "\nExamples\n"
			    "  eval $(gpuinfo --env)\n"
			    "  eval $(gpuinfo --env --pick 4)\n"
			    "  gpuinfo -o index,name,fp16_tflops,memory_free --where type=discrete\n"
			    "  gpuinfo --check gpu_count=8 gfx=gfx942 'memory_total>=192G'\n"
			    "  docker run $(gpuinfo --emit docker) IMAGE\n"
			    "  gpuinfo --capture >machine.txt\n\n"
			    "Exit status: 0 done, 1 not met, 2 wrong usage, 3 cannot read or write.\n"
			    "The manual is gpuinfo(1).\n");
}
