/*
 * GPUINFO_SET, which lets --env tell its own exports from the user's. It is a comma-separated list of
 * NAME:value[:old], and perhaps nodes:N.N. An empty value means that the variable was unset, and no old value that
 * it had not been set. Bytes outside [A-Za-z0-9/._-] are +XX, so that no shell needs it quoted.
 */
#include "../plan/plan.h"

#include <string.h>

static void encode(struct buf *out, const char *text)
{
	buf_char(out, ':');
	for (; *text; text++) {
		if (is_alnum(*text) || strchr("/._-", *text))
			buf_char(out, *text);
		else
			buf_printf(out, "+%02x", (unsigned char)*text);
	}
}

static const char *decode(const char *text)
{
	struct buf out = { 0 };

	for (; *text; text++) {
		const int high = *text == '+' ? hex_digit(text[1]) : -1, low = high < 0 ? -1 : hex_digit(text[2]);

		if (*text == '+' && (low < 0 || !(high || low)))
			return NULL;
		buf_char(&out, (char)(*text == '+' ? high << 4 | low : *text));
		text += *text == '+' ? 2 : 0;
	}
	return buf_text(&out);
}

const char *record_text(const struct record *record)
{
	struct buf out = { 0 };

	for (size_t i = 0; i < record->count; i++) {
		buf_item(&out, ",", record->changes[i].name);
		encode(&out, record->changes[i].value ? record->changes[i].value : "");
		if (record->changes[i].old)
			encode(&out, record->changes[i].old);
	}
	if (record->nodes.count)
		buf_item(&out, ",", text_format("nodes:%s", list_join(&record->nodes, ".")));
	return buf_text(&out);
}

/* Only our own variables, so that a forged record cannot make --env set another. */
static bool parse_entry(const char *entry, struct record *record)
{
	const struct list fields = text_split(entry, ":");
	const char *name = fields.items[0];

	if (fields.count == 2 && text_same(name, "nodes")) {
		record->nodes = text_words(fields.items[1], ".");
		return record->nodes.count <= MAX_NODES;
	}
	if (fields.count < 2 || fields.count > 3 ||
	    !(env_is_override(name) || text_in(name, VAR_ROCR " " VAR_HIP " " VAR_CUDA " " VAR_LIBRARY_PATH)))
		return false;
	const char *value = decode(fields.items[1]), *old = fields.count == 3 ? decode(fields.items[2]) : NULL;

	*APPEND(record->changes, record->count) = (struct change){ name, value && *value ? value : NULL, old };
	return value && (old || fields.count == 2) && record->count <= (size_t)2 * MAX_NODES;
}

bool record_parse(const char *text, struct record *record)
{
	const struct list entries = text_words(text, ",");

	*record = (struct record){ 0 };
	for (size_t i = 0; i < entries.count; i++) {
		if (!parse_entry(entries.items[i], record)) {
			*record = (struct record){ 0 };
			return false;
		}
	}
	return true;
}

bool record_is_intact(const struct record *record, const struct env *env, const char *name)
{
	for (size_t i = 0; i < record->count; i++)
		if (text_same(record->changes[i].name, name))
			return text_same(record->changes[i].value, env_get(env, name));
	return false;
}

/* Whoever changes HIP's mask has made another choice. */
bool record_keeps_choice(const struct record *record, const struct env *env)
{
	for (size_t i = 0; i < record->count; i++)
		if (text_in(record->changes[i].name, VAR_HIP " " VAR_CUDA) &&
		    !record_is_intact(record, env, record->changes[i].name))
			return false;
	return record->nodes.count > 0;
}

/* Others add to LD_LIBRARY_PATH too. Our change is intact for as long as the entry that we appended is in it. */
static void take_back_path(struct env *env, const struct change *change)
{
	const struct list written = text_split(change->value, ":");
	const struct list entries = text_split(env_get(env, VAR_LIBRARY_PATH), ":");
	struct list kept = { 0 };
	size_t ours = entries.count;

	for (size_t i = 0; i < entries.count && written.count; i++)
		if (text_same(entries.items[i], written.items[written.count - 1]))
			ours = i;
	for (size_t i = 0; i < entries.count; i++)
		if (i != ours)
			list_add(&kept, entries.items[i]);
	env_set(env, VAR_LIBRARY_PATH, kept.count ? list_join(&kept, ":") : NULL);
}

struct env env_without_ours(const struct env *env)
{
	struct env users = env_copy(env);
	struct record record;

	(void)record_parse(env_get(env, VAR_RECORD), &record);
	for (size_t i = 0; i < record.count; i++) {
		const struct change *change = &record.changes[i];

		if (text_same(change->value, env_get(env, change->name)))
			env_set(&users, change->name, change->old);
		else if (text_same(change->name, VAR_LIBRARY_PATH))
			take_back_path(&users, change);
	}
	env_set(&users, VAR_RECORD, NULL);
	return users;
}
