/* Reads a source within its bounds, and keeps the first error, so that a parser need not test each step. */
#include "binary.h"

#include <string.h>

bool lies_within(uint64_t offset, uint64_t length, uint64_t size)
{
	return offset <= size && length <= size - offset;
}

uint64_t little_endian(const uint8_t *bytes, size_t length)
{
	uint64_t value = 0;

	while (length--)
		value = value << 8 | bytes[length];
	return value;
}

void input_require(struct input *input, bool holds, int error)
{
	if (!holds && !input->error)
		input->error = error;
}

void input_fetch(struct input *input, uint64_t offset, void *to, size_t length)
{
	input_require(input, lies_within(offset, length, input->source->size), ERR_CUT);
	if (!input->error)
		input->error = input->source->read(input->source, offset, to, length);
	if (input->error)
		memset(to, 0, length);
}

uint64_t input_number(const struct input *input, const uint8_t *bytes, size_t length)
{
	uint64_t value = 0;

	for (size_t i = 0; i < length; i++)
		value = value << 8 | bytes[input->big_endian ? i : length - 1 - i];
	return value;
}

void input_open_elf(struct input *input, uint8_t header[ELF_HEADER])
{
	input_require(input, input->source->size >= 4, ERR_NOT_ELF);
	input_fetch(input, 0, header, 4);
	input_require(input, memcmp(header, "\177ELF", 4) == 0, ERR_NOT_ELF);
	input_fetch(input, 0, header, ELF_HEADER);
	input_require(input, (header[4] == 1 || header[4] == 2) && (header[5] == 1 || header[5] == 2), ERR_NOT_ELF);
	input->word = header[4] == 2 ? 8 : 4;
	input->big_endian = header[5] == 2;
}
