/* What is known of each gfx target. Adding an architecture is one row of `arches`. */
#include "../plan/plan.h"

#include <inttypes.h>
#include <string.h>

/* Rates are AMD's published ones: FP32, FP16 (matrix where there is one) and INT8, with a fused multiply-add as 2. */
#define GCN(name, label) .family = (name), .label_family = (label), .matrix = "none", .fp32 = 128
#define GCN5(label) GCN("GCN5", label), .generic = "9", .fp16 = 256
#define CDNA(name, f32, f16, i8)                                                                                       \
	.family = (name), .label_family = "AI", .matrix = "mfma", .fp32 = (f32), .fp16 = (f16), .int8 = (i8)
#define RDNA1 .family = "RDNA1", .generic = "10-1", .label_family = "NV", .matrix = "none", .fp32 = 128, .fp16 = 256
#define RDNA2(label)                                                                                                   \
	.family = "RDNA2", .generic = "10-3", .label_family = (label), .matrix = "none", .fp32 = 128, .fp16 = 256,     \
	.int8 = 512
#define RDNA3(name, label)                                                                                             \
	.family = (name), .generic = "11", .label_family = (label), .matrix = "wmma", .fp32 = 256, .fp16 = 512,        \
	.int8 = 512
#define RDNA35 RDNA3("RDNA3.5", "GC_11_5_0"), .traits = TRAIT_APU | TRAIT_BF16
#define RDNA4M .family = "RDNA4m", .generic = "11-7", .matrix = "wmma", .traits = TRAIT_APU | TRAIT_BF16 | TRAIT_FP8
#define RDNA4                                                                                                          \
	.family = "RDNA4", .generic = "12", .label_family = "GC_12_0_0", .matrix = "wmma", .fp32 = 256, .fp16 = 1024,  \
	.int8 = 2048, .transfers = 16, .traits = TRAIT_BF16 | TRAIT_FP8
#define INSTINCT (TRAIT_BF16 | TRAIT_FP8 | TRAIT_PARTITIONS)

static const struct arch arches[] = {
	{ GFX(7, 0, 0), GCN("GCN2", "KV"), .traits = TRAIT_APU },
	{ GFX(7, 0, 1), GCN("GCN2", "CI") },
	{ GFX(8, 0, 1), GCN("GCN3", "CZ"), .fp16 = 128, .traits = TRAIT_APU },
	{ GFX(8, 0, 2), GCN("GCN3", "VI"), .fp16 = 128, .transfers = 4 },
	{ GFX(8, 0, 3), GCN("GCN4", "VI"), .fp16 = 128, .transfers = 4 },
	{ GFX(8, 0, 5), GCN("GCN3", "VI"), .fp16 = 128, .transfers = 4 },
	{ GFX(8, 1, 0), GCN("GCN3", "CZ"), .fp16 = 128, .traits = TRAIT_APU },
	{ GFX(9, 0, 0), GCN5("AI"), .transfers = 2 },
	{ GFX(9, 0, 2), GCN5("RV"), .stand_in = GFX(9, 0, 0), .traits = TRAIT_APU },
	{ GFX(9, 0, 4), GCN5("AI"), .transfers = 2 },
	{ GFX(9, 0, 6), GCN("GCN5.1", "AI"), .generic = "9", .fp16 = 256, .int8 = 512, .transfers = 2 },
	{ GFX(9, 0, 8), CDNA("CDNA1", 128, 1024, 1024), .transfers = 2, .traits = TRAIT_BF16 },
	{ GFX(9, 0, 9), GCN5("RV"), .stand_in = GFX(9, 0, 0), .traits = TRAIT_APU },
	{ GFX(9, 0, 10), CDNA("CDNA2", 128, 1024, 1024), .transfers = 2, .traits = TRAIT_BF16 },
	{ GFX(9, 0, 12), GCN5("RV"), .stand_in = GFX(9, 0, 0), .traits = TRAIT_APU },
	{ GFX(9, 4, 0), CDNA("CDNA3", 256, 2048, 4096), .transfers = 4, .traits = INSTINCT },
	{ GFX(9, 4, 1), CDNA("CDNA3", 256, 2048, 4096), .transfers = 4, .traits = INSTINCT },
	{ GFX(9, 4, 2), CDNA("CDNA3", 256, 2048, 4096), .generic = "9-4", .transfers = 4, .traits = INSTINCT },
	{ GFX(9, 5, 0), CDNA("CDNA4", 256, 4096, 8192), .generic = "9-4", .transfers = 4, .traits = INSTINCT },
	{ GFX(10, 1, 0), RDNA1, .transfers = 16 },
	{ GFX(10, 1, 1), RDNA1, .stand_in = GFX(10, 1, 0), .int8 = 512, .transfers = 2 },
	{ GFX(10, 1, 2), RDNA1, .stand_in = GFX(10, 1, 0), .int8 = 512, .transfers = 16 },
	{ GFX(10, 1, 3), RDNA1, .stand_in = GFX(10, 1, 0), .traits = TRAIT_APU },
	{ GFX(10, 3, 0), RDNA2("NV"), .transfers = 16 },
	{ GFX(10, 3, 1), RDNA2("NV"), .stand_in = GFX(10, 3, 0), .transfers = 16 },
	{ GFX(10, 3, 2), RDNA2("NV"), .stand_in = GFX(10, 3, 0), .transfers = 16 },
	{ GFX(10, 3, 3), RDNA2("VGH"), .stand_in = GFX(10, 3, 0), .traits = TRAIT_APU },
	{ GFX(10, 3, 4), RDNA2("NV"), .stand_in = GFX(10, 3, 0), .transfers = 16 },
	{ GFX(10, 3, 5), RDNA2("YC"), .stand_in = GFX(10, 3, 0), .traits = TRAIT_APU },
	{ GFX(10, 3, 6), RDNA2("GC_10_3_6"), .stand_in = GFX(10, 3, 0), .traits = TRAIT_APU },
	{ GFX(11, 0, 0), RDNA3("RDNA3", "GC_11_0_0"), .transfers = 16, .traits = TRAIT_BF16 },
	{ GFX(11, 0, 1), RDNA3("RDNA3", "GC_11_0_0"), .stand_in = GFX(11, 0, 0), .transfers = 16,
	  .traits = TRAIT_BF16 },
	{ GFX(11, 0, 2), RDNA3("RDNA3", "GC_11_0_0"), .transfers = 16, .traits = TRAIT_BF16 },
	{ GFX(11, 0, 3), RDNA3("RDNA3", "GC_11_0_1"), .stand_in = GFX(11, 0, 2), .traits = TRAIT_APU | TRAIT_BF16 },
	{ GFX(11, 5, 0), RDNA35 },
	{ GFX(11, 5, 1), RDNA35 },
	{ GFX(11, 5, 2), RDNA35, .stand_in = GFX(11, 5, 0) },
	{ GFX(11, 5, 3), RDNA35, .stand_in = GFX(11, 5, 0) },
	{ GFX(11, 5, 4), RDNA35, .stand_in = GFX(11, 5, 0) },
	{ GFX(11, 7, 0), RDNA4M },
	{ GFX(11, 7, 1), RDNA4M },
	{ GFX(11, 7, 2), RDNA4M },
	{ GFX(12, 0, 0), RDNA4, .stand_in = GFX(12, 0, 1) },
	{ GFX(12, 0, 1), RDNA4, .stand_in = GFX(12, 0, 0) },
	{ GFX(12, 5, 0), .family = "CDNA5", .generic = "12-5", .matrix = "wmma", .traits = INSTINCT },
	{ GFX(12, 5, 1), .family = "CDNA5", .generic = "12-5", .matrix = "wmma", .traits = INSTINCT },
	{ GFX(13, 1, 0), .family = "RDNA5", .generic = "13", .traits = TRAIT_BF16 | TRAIT_FP8 },
};

/* Up to gfx10 the runtime goes by PCI device id, whatever the kernel says, and old kernels say nothing. */
static const struct {
	gfx_id gfx;
	const char *ids;
} devices[] = {
	{ GFX(7, 0, 0),
	  "1304 1305 1306 1307 1309 130a 130b 130c 130d 130e 130f 1310 1311 1312 1313 1315 1316 1317 1318 "
	  "131b 131c 131d" },
	{ GFX(7, 0, 1), "67a0 67a1 67a2 67a8 67a9 67aa 67b0 67b1 67b8 67b9 67ba 67be" },
	{ GFX(8, 0, 1), "9870 9874 9875 9876 9877" },
	{ GFX(8, 0, 2), "6920 6921 6928 6929 692b 692f 6930 6938 6939" },
	{ GFX(8, 0, 3),
	  "67c0 67c1 67c2 67c4 67c7 67c8 67c9 67ca 67cc 67cf 67d0 67df 67e0 67e1 67e3 67e7 67e8 67e9 67eb "
	  "67ef 67ff 694c 694e 694f 6980 6981 6985 6986 6987 6995 6997 699f 6fdf 7300 730f" },
	{ GFX(9, 0, 0), "6860 6861 6862 6863 6864 6867 6868 6869 686a 686b 686c 686d 686e 687f" },
	{ GFX(9, 0, 2), "15d8 15dd" },
	{ GFX(9, 0, 4), "69a0 69a1 69a2 69a3 69af" },
	{ GFX(9, 0, 6), "66a0 66a1 66a2 66a3 66a4 66a7 66af" },
	{ GFX(9, 0, 8), "7388 738c 738e 7390" },
	{ GFX(9, 0, 10), "7408 740c 740f 7410" },
	{ GFX(9, 0, 12), "15e7 1636 1638 164c" },
	{ GFX(10, 1, 0), "7310 7312 7318 731a 731e 731f" },
	{ GFX(10, 1, 1), "7360 7362" },
	{ GFX(10, 1, 2), "7340 7341 7347" },
	{ GFX(10, 1, 3), "13f9 13fa 13fb 13fc 13fe 143f" },
	{ GFX(10, 3, 0), "73a0 73a1 73a2 73a3 73a5 73a8 73a9 73ab 73ac 73ad 73ae 73bf" },
	{ GFX(10, 3, 1), "73c0 73c1 73c3 73da 73db 73dc 73dd 73de 73df" },
	{ GFX(10, 3, 2), "73e0 73e1 73e2 73e8 73e9 73ea 73eb 73ec 73ed 73ef 73ff" },
	{ GFX(10, 3, 3), "163f" },
	{ GFX(10, 3, 4), "7420 7421 7422 7423 743f" },
	{ GFX(10, 3, 5), "164d 1681" },
};

enum { DEVICE_MI300A = 0x74a0 };

const struct arch *arch_at(size_t i)
{
	return i < COUNT(arches) ? &arches[i] : NULL;
}

const struct arch *arch_find(gfx_id gfx)
{
	for (size_t i = 0; i < COUNT(arches); i++)
		if (arches[i].gfx == gfx)
			return &arches[i];
	return NULL;
}

gfx_id gfx_of_device(struct num device_id, struct num target_version)
{
	const int64_t version = target_version.value;

	if (device_id.value && version < 110000) {
		const char *id = text_format("%04" PRIx64, (uint64_t)device_id.value);

		for (size_t i = 0; i < COUNT(devices); i++)
			if (strstr(devices[i].ids, id))
				return devices[i].gfx;
	}
	return GFX(version / 10000, version / 100 % 100, version % 100);
}

struct num gfx_is_integrated(gfx_id gfx, struct num device_id)
{
	const struct arch *arch = arch_find(gfx);

	if (device_id.value == DEVICE_MI300A) /* it shares its target with discrete cards */
		return KNOWN(true);
	return arch ? KNOWN((arch->traits & TRAIT_APU) != 0) : UNKNOWN;
}

/* The runtime reads it with sscanf("%u.%u.%u"), which takes blanks and a sign before each number, and wraps. */
bool gfx_parse_override(const char *text, gfx_id *gfx)
{
	*gfx = 0;
	for (int part = 0; text && part < 3; part++) {
		uint64_t value = 0;

		while (is_space(*text))
			text++;
		const bool negative = *text == '-';

		text = scan_number(text + (negative || *text == '+'), 10, &value);
		const uint32_t number = (uint32_t)(negative ? 0 - value : value);

		if (!text || *text != (part < 2 ? '.' : '\0') || number > (part ? 255 : 63))
			return false;
		*gfx = *gfx << 8 | number;
		text += part < 2;
	}
	return text != NULL;
}

enum fit gfx_fit(gfx_id real, gfx_id target)
{
	const struct arch *chip = arch_find(real), *code = arch_find(target);

	if (real == target || (chip && target == chip->stand_in))
		return FIT_SOUND;
	if (GFX_MAJOR(real) != GFX_MAJOR(target))
		return FIT_NEVER; /* another instruction encoding */
	if (!chip || !code)
		return FIT_RISKY;
	if (text_same(chip->family, "RDNA2") && text_same(code->family, "RDNA2"))
		return FIT_SOUND;
	const bool lacks_matrix = text_same(chip->matrix, "none") && !text_same(code->matrix, "none");
	const bool lacks_workarounds = text_same(chip->family, "RDNA1") && text_same(code->family, "RDNA2");
	const bool other_operands = text_same(chip->family, "RDNA4m") && !text_same(code->family, "RDNA4m");
	const bool lost_instructions = (real == GFX(9, 0, 10) && target == GFX(9, 0, 8)) ||
				       (real == GFX(9, 5, 0) && target >> 8 == GFX(9, 4, 0) >> 8);

	return lacks_matrix || lacks_workarounds || other_operands || lost_instructions ? FIT_NEVER : FIT_RISKY;
}

const char *gfx_name(gfx_id gfx)
{
	return gfx ? text_format("gfx%" PRIu32 "%" PRIx32 "%" PRIx32, GFX_MAJOR(gfx), gfx >> 8 & 0xff, gfx & 0xff)
		   : NULL;
}

const char *gfx_dotted(gfx_id gfx)
{
	return text_format("%" PRIu32 ".%" PRIu32 ".%" PRIu32, GFX_MAJOR(gfx), gfx >> 8 & 0xff, gfx & 0xff);
}

const char *gfx_scan(const char *text, gfx_id *gfx)
{
	const char *digits = text_after(text, "gfx") ? text + strlen("gfx") : text;
	const size_t length = strspn(digits, "0123456789abcdef");

	if ((length != 3 && length != 4) || digits[0] == '0' || !is_digit(digits[0]) || !is_digit(digits[length - 3]))
		return NULL;
	const int major = length == 3 ? digits[0] - '0' : (digits[0] - '0') * 10 + digits[1] - '0';

	*gfx = GFX(major, hex_digit(digits[length - 2]), hex_digit(digits[length - 1]));
	return digits + length;
}

void targets_add(struct targets *targets, gfx_id gfx)
{
	if (!gfx || targets_have(targets, gfx))
		return;
	gfx_id *at = APPEND(targets->ids, targets->count);

	for (; at > targets->ids && at[-1] > gfx; at--)
		at[0] = at[-1];
	*at = gfx;
}

bool targets_have(const struct targets *targets, gfx_id gfx)
{
	for (size_t i = 0; i < targets->count; i++)
		if (targets->ids[i] == gfx)
			return true;
	return false;
}

const char *targets_text(const struct targets *targets, const char *separator)
{
	struct buf out = { 0 };

	for (size_t i = 0; i < targets->count; i++)
		buf_item(&out, separator, gfx_name(targets->ids[i]));
	return buf_text(&out);
}
