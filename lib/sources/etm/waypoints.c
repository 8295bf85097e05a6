#include "sources/etm/waypoints.h"

#include "sources/etm/configuration.h"

/* Where a branch's target comes from. The direct forms are named for their offset's field. */
enum target_form {
    NO_TARGET,
    INDIRECT,
    A64_IMM26,
    A64_IMM19,
    A64_IMM14,
    A64_IMM9,
    A32_IMM24,
    A32_IMM24_TO_T32,
    T32_IMM8,
    T32_IMM11,
    T32_IMM20,
    T32_IMM24,
    T32_IMM24_TO_A32,
    T32_COMPARE,
    T32_LOOP_START,
    T32_LOOP_END,
};

/* The first pattern with `(opcode & mask) == value` wins. Each table ends with a catch-all. */
struct pattern {
    uint32_t mask;
    uint32_t value;
    enum tp_instruction_type type;
    enum target_form target;
};

static const struct pattern a64_patterns[] = {
    {0xfc000000, 0x14000000, TP_INSTRUCTION_JUMP, A64_IMM26},              /* B */
    {0xfc000000, 0x94000000, TP_INSTRUCTION_CALL, A64_IMM26},              /* BL */
    {0xff000000, 0x54000000, TP_INSTRUCTION_JUMP, A64_IMM19},              /* B.cond, BC.cond */
    {0x7e000000, 0x34000000, TP_INSTRUCTION_JUMP, A64_IMM19},              /* CBZ, CBNZ */
    {0x7e000000, 0x36000000, TP_INSTRUCTION_JUMP, A64_IMM14},              /* TBZ, TBNZ */
    {0x7f00c000, 0x74000000, TP_INSTRUCTION_JUMP, A64_IMM9},               /* CB<cc> register */
    {0xff008000, 0x74008000, TP_INSTRUCTION_JUMP, A64_IMM9},               /* CBB<cc>, CBH<cc> */
    {0x7f004000, 0x75000000, TP_INSTRUCTION_JUMP, A64_IMM9},               /* CB<cc> immediate */
    {0xfffffc1f, 0xd65f0000, TP_INSTRUCTION_RETURN, INDIRECT},             /* RET */
    {0xfffffbe0, 0xd65f0be0, TP_INSTRUCTION_RETURN, INDIRECT},             /* RETAA, RETAASPPCR */
    {0xffc0001f, 0x5500001f, TP_INSTRUCTION_RETURN, INDIRECT},             /* RETAASPPC */
    {0xfffffc1f, 0xd61f0000, TP_INSTRUCTION_JUMP, INDIRECT},               /* BR */
    {0xfffffc1f, 0xd63f0000, TP_INSTRUCTION_CALL, INDIRECT},               /* BLR */
    {0xfffff800, 0xd71f0800, TP_INSTRUCTION_JUMP, INDIRECT},               /* BRAA */
    {0xfffff800, 0xd73f0800, TP_INSTRUCTION_CALL, INDIRECT},               /* BLRAA */
    {0xfffff81f, 0xd61f081f, TP_INSTRUCTION_JUMP, INDIRECT},               /* BRAAZ */
    {0xfffff81f, 0xd63f081f, TP_INSTRUCTION_CALL, INDIRECT},               /* BLRAAZ */
    {0xffffffff, 0xd69f03e0, TP_INSTRUCTION_EXCEPTION_RETURN, INDIRECT},   /* ERET */
    {0xfffffbff, 0xd69f0bff, TP_INSTRUCTION_EXCEPTION_RETURN, INDIRECT},   /* ERETAA */
    {0xfffffbff, 0xd6ff03e0, TP_INSTRUCTION_JUMP, INDIRECT},               /* TEXIT */
    {0xfffff0ff, 0xd50330df, TP_INSTRUCTION_BARRIER, NO_TARGET},           /* ISB */
    {0xffffffe0, 0xd5233060, TP_INSTRUCTION_TRANSACTION_START, NO_TARGET}, /* TSTART */
    {0xffffffdf, 0xd503205f, TP_INSTRUCTION_WAIT, NO_TARGET},              /* WFI, WFE */
    {0xffffffc0, 0xd5031000, TP_INSTRUCTION_WAIT, NO_TARGET},              /* WFIT, WFET */
    {0},
};

static const struct pattern a32_patterns[] = {
    {0xfe500000, 0xf8100000, TP_INSTRUCTION_EXCEPTION_RETURN, INDIRECT}, /* RFE */
    {0xfe000000, 0xfa000000, TP_INSTRUCTION_CALL, A32_IMM24_TO_T32},     /* BLX immediate */
    {0xfff000f0, 0xf5700060, TP_INSTRUCTION_BARRIER, NO_TARGET},         /* ISB */
    {0xf0000000, 0xf0000000, TP_INSTRUCTION_OTHER, NO_TARGET},           /* other unconditional */
    {0x0f000000, 0x0a000000, TP_INSTRUCTION_JUMP, A32_IMM24},            /* B */
    {0x0f000000, 0x0b000000, TP_INSTRUCTION_CALL, A32_IMM24},            /* BL */
    {0x0ff000ff, 0x0120001e, TP_INSTRUCTION_RETURN, INDIRECT},           /* BX lr */
    {0x0ff000f0, 0x01200010, TP_INSTRUCTION_JUMP, INDIRECT},             /* BX */
    {0x0ff000f0, 0x01200030, TP_INSTRUCTION_CALL, INDIRECT},             /* BLX */
    {0x0ff000f0, 0x01200020, TP_INSTRUCTION_JUMP, INDIRECT},             /* BXJ */
    {0x0fffffff, 0x0160006e, TP_INSTRUCTION_EXCEPTION_RETURN, INDIRECT}, /* ERET */
    {0x0e508000, 0x08508000, TP_INSTRUCTION_EXCEPTION_RETURN, INDIRECT}, /* LDM {pc}^ */
    {0x0e108000, 0x08108000, TP_INSTRUCTION_RETURN, INDIRECT},           /* LDM {pc}, POP {pc} */
    {0x0ffff000, 0x049df000, TP_INSTRUCTION_RETURN, INDIRECT},           /* LDR pc, [sp], #n */
    {0x0e50f000, 0x0410f000, TP_INSTRUCTION_JUMP, INDIRECT},             /* LDR pc, immediate */
    {0x0e50f010, 0x0610f000, TP_INSTRUCTION_JUMP, INDIRECT},             /* LDR pc, register */
    {0x0fffffff, 0x01a0f00e, TP_INSTRUCTION_RETURN, INDIRECT},           /* MOV pc, lr */
    {0x0ff0f000, 0x01b0f000, TP_INSTRUCTION_EXCEPTION_RETURN, INDIRECT}, /* MOVS pc */
    {0x0ff0f000, 0x01a0f000, TP_INSTRUCTION_JUMP, INDIRECT},             /* MOV pc */
    {0x0ffffffe, 0x0320f002, TP_INSTRUCTION_WAIT, NO_TARGET},            /* WFI, WFE */
    {0x0f900080, 0x01000000, TP_INSTRUCTION_OTHER, NO_TARGET},           /* MSR and the like */
    {0x0f9000f0, 0x01800090, TP_INSTRUCTION_OTHER, NO_TARGET},           /* exclusive stores */
    {0x0fb0f000, 0x0320f000, TP_INSTRUCTION_OTHER, NO_TARGET},           /* hints, MSR immediate */
    {0x0f90f000, 0x0310f000, TP_INSTRUCTION_OTHER, NO_TARGET},           /* comparisons */
    {0x0c10f000, 0x0010f000, TP_INSTRUCTION_EXCEPTION_RETURN, INDIRECT}, /* SUBS pc and the like */
    {0x0c00f000, 0x0000f000, TP_INSTRUCTION_JUMP, INDIRECT},             /* arithmetic to pc */
    {0x0fff0fff, 0x0e070f95, TP_INSTRUCTION_BARRIER, NO_TARGET},         /* ISB through CP15 */
    {0},
};

/* The first halfword is the high one, whatever the size. */
static const struct pattern t32_patterns[] = {
    {0xfe000000, 0xde000000, TP_INSTRUCTION_OTHER, NO_TARGET},           /* UDF, SVC */
    {0xf0000000, 0xd0000000, TP_INSTRUCTION_JUMP, T32_IMM8},             /* B.cond */
    {0xf8000000, 0xe0000000, TP_INSTRUCTION_JUMP, T32_IMM11},            /* B */
    {0xf5000000, 0xb1000000, TP_INSTRUCTION_JUMP, T32_COMPARE},          /* CBZ, CBNZ */
    {0xfff80000, 0x47700000, TP_INSTRUCTION_RETURN, INDIRECT},           /* BX lr */
    {0xff800000, 0x47000000, TP_INSTRUCTION_JUMP, INDIRECT},             /* BX */
    {0xff800000, 0x47800000, TP_INSTRUCTION_CALL, INDIRECT},             /* BLX */
    {0xff000000, 0xbd000000, TP_INSTRUCTION_RETURN, INDIRECT},           /* POP {pc} */
    {0xffff0000, 0x46f70000, TP_INSTRUCTION_RETURN, INDIRECT},           /* MOV pc, lr */
    {0xfd870000, 0x44870000, TP_INSTRUCTION_JUMP, INDIRECT},             /* MOV pc, ADD pc */
    {0xffef0000, 0xbf200000, TP_INSTRUCTION_WAIT, NO_TARGET},            /* WFI, WFE */
    {0xfff0d000, 0xf3d08000, TP_INSTRUCTION_EXCEPTION_RETURN, INDIRECT}, /* ERET, SUBS pc, lr */
    {0xfff0d000, 0xf3c08000, TP_INSTRUCTION_JUMP, INDIRECT},             /* BXJ */
    {0xfffffff0, 0xf3bf8f60, TP_INSTRUCTION_BARRIER, NO_TARGET},         /* ISB */
    {0xfffffffe, 0xf3af8002, TP_INSTRUCTION_WAIT, NO_TARGET},            /* WFI.W, WFE.W */
    {0xfb80d000, 0xf3808000, TP_INSTRUCTION_OTHER, NO_TARGET},           /* other system ones */
    {0xf800d000, 0xf0008000, TP_INSTRUCTION_JUMP, T32_IMM20},            /* B.cond.W */
    {0xf800d000, 0xf0009000, TP_INSTRUCTION_JUMP, T32_IMM24},            /* B.W */
    {0xf800d000, 0xf000d000, TP_INSTRUCTION_CALL, T32_IMM24},            /* BL */
    {0xf800d001, 0xf000c000, TP_INSTRUCTION_CALL, T32_IMM24_TO_A32},     /* BLX immediate */
    {0xffeff001, 0xf00fc001, TP_INSTRUCTION_JUMP, T32_LOOP_END},         /* LE lr, LETP */
    {0xfffff001, 0xf02fc001, TP_INSTRUCTION_JUMP, T32_LOOP_END},         /* LE */
    {0xfff0f001, 0xf040c001, TP_INSTRUCTION_JUMP, T32_LOOP_START},       /* WLS */
    {0xffc0f001, 0xf000c001, TP_INSTRUCTION_JUMP, T32_LOOP_START},       /* WLSTP */
    {0xfff0ffe0, 0xe8d0f000, TP_INSTRUCTION_JUMP, INDIRECT},             /* TBB, TBH */
    {0xffd00000, 0xe8100000, TP_INSTRUCTION_EXCEPTION_RETURN, INDIRECT}, /* RFEDB */
    {0xffd00000, 0xe9900000, TP_INSTRUCTION_EXCEPTION_RETURN, INDIRECT}, /* RFEIA */
    {0xfe508000, 0xe8108000, TP_INSTRUCTION_RETURN, INDIRECT},           /* LDM {pc}, POP.W {pc} */
    {0xffffff00, 0xf85dfb00, TP_INSTRUCTION_RETURN, INDIRECT},           /* LDR pc, [sp], #n */
    {0xfff0f000, 0xf8d0f000, TP_INSTRUCTION_JUMP, INDIRECT},             /* LDR pc, 12-bit offset */
    {0xff7ff000, 0xf85ff000, TP_INSTRUCTION_JUMP, INDIRECT},             /* LDR pc, literal */
    {0xfff0f800, 0xf850f800, TP_INSTRUCTION_JUMP, INDIRECT},             /* LDR pc, 8-bit offset */
    {0xfff0ffc0, 0xf850f000, TP_INSTRUCTION_JUMP, INDIRECT},             /* LDR pc, register */
    {0xffff0fff, 0xee070f95, TP_INSTRUCTION_BARRIER, NO_TARGET},         /* ISB through CP15 */
    {0},
};

enum { T32_FIRST_WIDE = 0xe800 };

/* The result wraps around, as addresses do. */
static uint64_t sign_extend(uint64_t value, unsigned width)
{
    uint64_t sign = UINT64_C(1) << (width - 1);

    return (value ^ sign) - sign;
}

static uint64_t signed_bits(uint32_t word, unsigned high, unsigned low)
{
    return sign_extend(tp_bits(word, high, low), high - low + 1);
}

/* Returns a T32 branch's distance in halfwords. */
static uint64_t t32_offset(enum target_form form, uint32_t opcode)
{
    uint32_t sign = tp_bit(opcode, 26);
    uint32_t j1 = tp_bit(opcode, 13);
    uint32_t j2 = tp_bit(opcode, 11);
    uint32_t low = tp_bits(opcode, 10, 0);
    uint64_t loop = tp_bits(opcode, 10, 1) << 1 | j2;

    switch (form) {
    case T32_IMM8:
        return signed_bits(opcode, 23, 16);
    case T32_IMM11:
        return signed_bits(opcode, 26, 16);
    case T32_IMM20:
        return sign_extend(sign << 19 | j2 << 18 | j1 << 17 | tp_bits(opcode, 21, 16) << 11 | low,
                           20);
    case T32_COMPARE:
        return tp_bits(opcode, 25, 25) << 5 | tp_bits(opcode, 23, 19);
    case T32_LOOP_START:
        return loop;
    case T32_LOOP_END:
        return -loop;
    default:
        return sign_extend(sign << 23 | (j1 == sign) << 22 | (j2 == sign) << 21 |
                               tp_bits(opcode, 25, 16) << 11 | low,
                           24);
    }
}

/* In A32 the program counter reads 8 bytes ahead, and in T32 4. */
static uint64_t target_of(enum target_form form, uint32_t opcode, uint64_t address)
{
    switch (form) {
    case NO_TARGET:
    case INDIRECT:
        return 0;
    case A64_IMM26:
        return address + 4 * signed_bits(opcode, 25, 0);
    case A64_IMM19:
        return address + 4 * signed_bits(opcode, 23, 5);
    case A64_IMM14:
        return address + 4 * signed_bits(opcode, 18, 5);
    case A64_IMM9:
        return address + 4 * signed_bits(opcode, 13, 5);
    case A32_IMM24:
        return (uint32_t)(address + 8 + 4 * signed_bits(opcode, 23, 0));
    case A32_IMM24_TO_T32:
        return target_of(A32_IMM24, opcode, address) + 2 * tp_bits(opcode, 24, 24) + 1;
    case T32_IMM24_TO_A32:
        return (uint32_t)((address & ~UINT64_C(3)) + 4 + 2 * t32_offset(form, opcode));
    default:
        return (uint32_t)(address + 4 + 2 * t32_offset(form, opcode)) | 1;
    }
}

struct tp_etm_instruction tp_etm_match(enum tp_etm_block_isa isa, uint64_t address, uint32_t word)
{
    const struct pattern *pattern = isa == TP_ETM_BLOCK_A64 ? a64_patterns : a32_patterns;
    uint8_t size = 4;
    uint32_t opcode = word;

    if (isa == TP_ETM_BLOCK_T32) {
        pattern = t32_patterns;
        opcode = word << 16 | word >> 16;
        size = opcode >> 16 >= T32_FIRST_WIDE ? 4 : 2;
    }
    while ((opcode & pattern->mask) != pattern->value)
        pattern++;
    return (struct tp_etm_instruction){
        .target = target_of(pattern->target, opcode, address),
        .opcode = size == 2 ? opcode >> 16 : opcode,
        .size = size,
        .indirect = pattern->target == INDIRECT,
        .type = pattern->type,
    };
}
