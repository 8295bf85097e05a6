/* Arm instructions, as far as a trace needs them. A waypoint is an instruction for which the trace
 * unit reports an atom, taken or not: every branch, ISB and TSTART, and on some units WFI and WFE.
 * Instructions in an IT block need no care, because the atom gives the outcome.
 *
 * A location is an address with bit 0 set for T32, as in Arm's own registers. */
#ifndef TP_SOURCES_ETM_WAYPOINTS_H
#define TP_SOURCES_ETM_WAYPOINTS_H

#include "stream/records.h"

/* So many bytes must be readable to fetch any instruction. */
enum { TP_ETM_FETCH_SIZE = 4 };

struct tp_etm_instruction {
    uint64_t target; /* location that a direct branch leads to */
    uint32_t opcode;
    uint8_t size;
    bool indirect;
    enum tp_instruction_type type; /* all but TP_INSTRUCTION_OTHER can be waypoints */
};

static inline uint64_t tp_etm_address_of(uint64_t location)
{
    return location & ~UINT64_C(1);
}

static inline enum tp_etm_block_isa tp_etm_isa_of(uint64_t location, bool is_64bit)
{
    if (location & 1)
        return TP_ETM_BLOCK_T32;
    return is_64bit ? TP_ETM_BLOCK_A64 : TP_ETM_BLOCK_A32;
}

static inline bool tp_etm_is_branch(enum tp_instruction_type type)
{
    return type == TP_INSTRUCTION_JUMP || type == TP_INSTRUCTION_CALL ||
           type == TP_INSTRUCTION_RETURN || type == TP_INSTRUCTION_EXCEPTION_RETURN;
}

struct tp_etm_instruction tp_etm_match(enum tp_etm_block_isa isa, uint64_t address, uint32_t word);

/* `bytes` has TP_ETM_FETCH_SIZE bytes from `address` on. */
static inline struct tp_etm_instruction tp_etm_classify(enum tp_etm_block_isa isa, uint64_t address,
                                                        const uint8_t *bytes)
{
    /* Every A64 waypoint is in the encoding group of branches and system instructions. */
    const uint32_t group_mask = 0x1c000000;
    const uint32_t branch_group = 0x14000000;
    uint32_t word;

    memcpy(&word, bytes, sizeof word);
    if (isa == TP_ETM_BLOCK_A64 && (word & group_mask) != branch_group)
        return (struct tp_etm_instruction){.opcode = word, .size = sizeof word};
    return tp_etm_match(isa, address, word);
}

#endif
