/* --env. The output must survive an unquoted eval $(...), which splits it at blanks and expands globs. */
#include "print.h"

static void print_export(struct buf *out, const char *name, const char *value, bool fish)
{
	if (!value)
		buf_printf(out, fish ? "set -e %s;\n" : "unset %s;\n", name);
	else if (fish)
		buf_printf(out, "set -gx %s %s;\n", name, quote_fish(value));
	else if (is_plain_word(value))
		buf_printf(out, "export %s=%s;\n", name, value);
	else /* the x keeps a final newline */
		buf_printf(out, "%s=\"$(printf '%sx')\"; export %s=\"${%s%%x}\";\n", name, quote_octal(value), name,
			   name);
}

void print_exports(struct output *out, const struct verdict *verdict, bool fish)
{
	for (size_t i = 0; i < verdict->change_count; i++)
		print_export(&out->text, verdict->changes[i].name, verdict->changes[i].value, fish);
	if (!text_same(verdict->record, env_get(&verdict->machine->env, VAR_RECORD)))
		print_export(&out->text, VAR_RECORD, verdict->record, fish);
	print_export(&out->text, "GPUINFO_BACKEND", verdict->usable_count ? "rocm" : "cpu", fish);
	print_export(&out->text, "GPUINFO_COUNT", text_format("%zu", verdict->usable_count), fish);
}
