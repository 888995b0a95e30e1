/*
 * printf for texts and whole numbers. The C library's, with its floating point and its streams, would be a twentieth
 * of the static program. It takes the flags - and 0, a width, a precision for %s, the sizes l, ll and z, and csduxo%.
 */
#include "base.h"

#include <string.h>

struct conversion {
	bool left, zeros;
	size_t width, precision;
	char size, letter; /* L stands for ll */
};

static const char *scan_amount(const char *at, va_list *args, size_t *amount)
{
	uint64_t digits = 0;
	const char *end = scan_number(at, 10, &digits);

	*amount = *at == '*' ? (size_t)va_arg(*args, int) : (size_t)digits;
	return end ? end : at + (*at == '*');
}

/* From just past the %, to just past the letter. */
static const char *scan_conversion(const char *at, va_list *args, struct conversion *c)
{
	*c = (struct conversion){ *at == '-', *at == '0', .precision = SIZE_MAX };
	at = scan_amount(at + (c->left || c->zeros), args, &c->width);
	if (*at == '.')
		at = scan_amount(at + 1, args, &c->precision);
	for (; *at == 'l' || *at == 'z'; at++)
		c->size = (char)(c->size ? 'L' : *at);
	c->letter = *at;
	return at + 1;
}

static uint64_t next_number(const struct conversion *c, va_list *args)
{
	if (c->letter == 'd')
		return (uint64_t)(!c->size         ? va_arg(*args, int)
				  : c->size == 'L' ? va_arg(*args, long long)
						   : va_arg(*args, long));
	if (c->size == 'z')
		return va_arg(*args, size_t);
	return !c->size         ? va_arg(*args, unsigned)
	       : c->size == 'L' ? va_arg(*args, unsigned long long)
				: va_arg(*args, unsigned long);
}

static void add_padded(struct buf *buf, const struct conversion *c, const char *text, size_t length)
{
	const size_t ahead = c->left ? length : c->zeros && *text == '-';

	buf_bytes(buf, text, ahead);
	for (size_t i = length; i < c->width; i++)
		buf_char(buf, c->zeros ? '0' : ' ');
	buf_bytes(buf, text + ahead, length - ahead);
}

static void add_number(struct buf *buf, const struct conversion *c, uint64_t number)
{
	const uint32_t base = c->letter == 'x' ? 16 : c->letter == 'o' ? 8 : 10;
	const bool negative = c->letter == 'd' && number > INT64_MAX;
	char digits[24], *at = digits + sizeof digits;

	number = negative ? -number : number;
	do
		*--at = "0123456789abcdef"[number % base];
	while (number /= base);
	if (negative)
		*--at = '-';
	add_padded(buf, c, at, (size_t)(digits + sizeof digits - at));
}

static void convert(struct buf *buf, const struct conversion *c, va_list *args)
{
	if (c->letter == 's') {
		const char *given = va_arg(*args, const char *), *text = given ? given : "(null)";

		add_padded(buf, c, text, c->precision == SIZE_MAX ? strlen(text) : strnlen(text, c->precision));
	} else if (c->letter == 'c' || c->letter == '%') {
		buf_char(buf, (char)(c->letter == 'c' ? va_arg(*args, int) : '%'));
	} else if (c->letter && strchr("duxo", c->letter)) {
		add_number(buf, c, next_number(c, args));
	} else {
		fail(EXIT_IO, "a bug: a format has the conversion '%c'", c->letter);
	}
}

void buf_vprintf(struct buf *buf, const char *format, va_list *args)
{
	struct conversion c;

	(void)buf_reserve(buf, buf->length ? 0 : strlen(format) + 48); /* room for most texts at once */
	for (const char *mark = NULL; (mark = strchr(format, '%'));) {
		buf_bytes(buf, format, (size_t)(mark - format));
		format = scan_conversion(mark + 1, args, &c);
		convert(buf, &c, args);
	}
	buf_add(buf, format);
}

void buf_printf(struct buf *buf, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	buf_vprintf(buf, format, &args);
	va_end(args);
}

char *text_format(const char *format, ...)
{
	struct buf buf = { 0 };
	va_list args;

	va_start(args, format);
	buf_vprintf(&buf, format, &args);
	va_end(args);
	return buf.data;
}
