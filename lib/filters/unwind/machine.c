#include "filters/unwind/machine.h"

#include <elf.h>

#include "base/compiler.h"
#include "base/text.h"

static const int8_t x86_64_layout[] = {
    0,  3,  2,  1,  4,  5,  6,  7,  16, /* ax, bx, cx, dx, si, di, bp, sp, ip */
    -1, -1, -1, -1, -1, -1, -1,         /* flags and segments */
    8,  9,  10, 11, 12, 13, 14, 15,
};

const struct tp_machine tp_x86_64 = {
    .elf_machine = EM_X86_64,
    .register_count = 17,
    .frame_pointer = TP_X86_64_RBP,
    .stack_pointer = TP_X86_64_RSP,
    .pc = TP_X86_64_RIP,
    .usual_mask = 0xff0fff,
    .perf_layout = x86_64_layout,
    .perf_layout_size = TP_COUNT_OF(x86_64_layout),
};

static const int8_t arm64_layout[] = {
    0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
    17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32,
};

const struct tp_machine tp_arm64 = {
    .elf_machine = EM_AARCH64,
    .register_count = 33,
    .frame_pointer = TP_ARM64_FP,
    .stack_pointer = TP_ARM64_SP,
    .pc = TP_ARM64_PC,
    .link_register = TP_ARM64_LR,
    .usual_mask = 0x1ffffffff,
    .perf_layout = arm64_layout,
    .perf_layout_size = TP_COUNT_OF(arm64_layout),
};

static const struct tp_machine *machine_with_mask(uint64_t mask)
{
    if (mask == tp_x86_64.usual_mask)
        return &tp_x86_64;
    if (mask == (uint64_t)1 << TP_ARM64_LR) /* all that perf records beside frame pointers */
        return &tp_arm64;
    /* With SVE, perf adds the vector length to the usual registers. */
    return (mask & tp_arm64.usual_mask) == tp_arm64.usual_mask ? &tp_arm64 : NULL;
}

const struct tp_machine *tp_machine_for(const char *arch, uint64_t register_mask)
{
    if (tp_equal(arch, "x86_64"))
        return &tp_x86_64;
    if (tp_equal(arch, "aarch64") || tp_equal(arch, "arm64"))
        return &tp_arm64;
    return arch[0] == '\0' ? machine_with_mask(register_mask) : NULL;
}

void tp_load_registers(struct tp_registers *registers, const struct tp_machine *machine,
                       uint64_t mask, const uint64_t *values, size_t count)
{
    size_t next = 0;

    *registers = (struct tp_registers){0};
    for (size_t bit = 0; bit < machine->perf_layout_size && next < count; bit++) {
        if ((mask >> bit & 1) == 0)
            continue;
        if (machine->perf_layout[bit] >= 0)
            tp_set_register(registers, machine->perf_layout[bit], values[next]);
        next++;
    }
}
