/* --env. The output must survive an unquoted eval $(...), which splits it at blanks and expands globs. */
#include "print.h"

void print_sh(struct output *out, const struct report *report)
{
	for (size_t i = 0; i < report->export_count; i++) {
		const char *name = report->exports[i].name, *value = report->exports[i].value;

		if (!value)
			buf_printf(&out->text, "unset %s;\n", name);
		else if (is_plain_word(value))
			buf_printf(&out->text, "export %s=%s;\n", name, value);
		else /* the x keeps a final newline */
			buf_printf(&out->text, "%s=\"$(printf '%sx')\"; export %s=\"${%s%%x}\";\n", name,
				   quote_octal(value), name, name);
	}
}

void print_fish(struct output *out, const struct report *report)
{
	for (size_t i = 0; i < report->export_count; i++) {
		const char *name = report->exports[i].name, *value = report->exports[i].value;

		if (value)
			buf_printf(&out->text, "set -gx %s %s;\n", name, quote_fish(value));
		else
			buf_printf(&out->text, "set -e %s;\n", name);
	}
}
