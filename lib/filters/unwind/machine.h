/* What unwinding needs to know of a processor. Registers go by their DWARF numbers. */
#ifndef TP_FILTERS_UNWIND_MACHINE_H
#define TP_FILTERS_UNWIND_MACHINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    TP_MAX_REGISTERS = 33, /* arm64's x0 to x30, sp and pc */
    TP_WORD_BYTES = 8,
};

enum { TP_X86_64_RBP = 6, TP_X86_64_RSP = 7, TP_X86_64_RIP = 16 };
enum { TP_ARM64_FP = 29, TP_ARM64_LR = 30, TP_ARM64_SP = 31, TP_ARM64_PC = 32 };

struct tp_machine {
    uint16_t elf_machine;
    uint8_t register_count;
    uint8_t frame_pointer;
    uint8_t stack_pointer;
    uint8_t pc;
    uint8_t link_register; /* where a call leaves its return address; 0 if on the stack */

    uint64_t usual_mask;       /* the registers that perf records for unwinding */
    const int8_t *perf_layout; /* the register for each bit of a mask, or -1 */
    size_t perf_layout_size;
};

extern const struct tp_machine tp_x86_64;
extern const struct tp_machine tp_arm64;

/* Returns the machine that `uname -m` calls `arch`, or NULL. A killed recorder leaves no `arch`,
 * so if that is empty, the mask of recorded registers decides. */
const struct tp_machine *tp_machine_for(const char *arch, uint64_t register_mask);

struct tp_registers {
    uint64_t known; /* a bit for each register that has a value */
    uint64_t values[TP_MAX_REGISTERS];
};

static inline bool tp_register_is_known(const struct tp_registers *registers, uint64_t number)
{
    return number < TP_MAX_REGISTERS && (registers->known >> number & 1) != 0;
}

static inline void tp_set_register(struct tp_registers *registers, unsigned number, uint64_t value)
{
    registers->known |= (uint64_t)1 << number;
    registers->values[number] = value;
}

static inline void tp_forget_register(struct tp_registers *registers, unsigned number)
{
    registers->known &= ~((uint64_t)1 << number);
}

/* Reads perf's registers: one value for each bit of the mask, lowest first. */
void tp_load_registers(struct tp_registers *registers, const struct tp_machine *machine,
                       uint64_t mask, const uint64_t *values, size_t count);

#endif
