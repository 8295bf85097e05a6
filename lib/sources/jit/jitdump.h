/* Parses jitdump, the log of generated code that runtimes write for perf.
 *
 * Integers are in the writer's byte order, which the magic number shows.
 *
 *   header   u32 magic, version, header size, ELF machine, padding, pid; u64 time, flags
 *   record   u32 type, size (these 16 bytes included); u64 time; then by type:
 *     0 load     u32 pid, tid; u64 vma, address, size, index; name; code, in the last bytes
 *     1 move     u32 pid, tid; u64 vma, old address, new address, size, index
 *     2 lines    u64 address, count; each entry: u64 address; u32 line, discriminator; file
 *     3 close    nothing
 *     4 unwinding  u64 size of the data, of the .eh_frame_hdr in it, and in memory; data
 *
 * Times are CLOCK_MONOTONIC nanoseconds, or processor ticks if flag bit 0 is set, and are only
 * roughly in order. Lines and unwinding data come before their load. Nothing records that code was
 * freed.
 *
 * V8 and CPython write .eh_frame and then its header, for one load, as if they lay after the code
 * at the next multiple of 8. LLVM writes the header first, with the address of .eh_frame, which
 * serves all the loads of a module. */
#ifndef TP_SOURCES_JIT_JITDUMP_H
#define TP_SOURCES_JIT_JITDUMP_H

#include "base/buffer.h"
#include "base/map.h"
#include "base/source.h"
#include "stream/records.h"

enum tp_jitdump_type {
    TP_JITDUMP_LOAD,
    TP_JITDUMP_MOVE,
    TP_JITDUMP_LINES,
    TP_JITDUMP_CLOSE,
    TP_JITDUMP_UNWINDING,
    TP_JITDUMP_TYPE_COUNT,
};

/* Set `source` and `losses`, and zero the rest. */
struct tp_jitdump {
    struct tp_source *source;
    struct tp_losses *losses;

    bool has_header; /* the next three are known */
    int32_t pid;     /* as the process saw itself */
    uint64_t time;   /* on the records' clock, or else wall-clock microseconds */
    bool counts_ticks;

    bool is_foreign; /* it is not a jitdump */
    bool is_over;    /* closed, foreign or damaged: more bytes would change nothing */
    uint64_t counts[TP_JITDUMP_TYPE_COUNT];

    /* Where the .eh_frame of the latest load lies, from the code's start. Only the first of the
     * loads that share one has its bytes. */
    bool has_unwinding;
    int64_t unwinding_offset;

    /* The rest is private. */
    struct tp_buffer eh_frame;
    bool eh_frame_is_new;
    bool eh_frame_is_shared;
    uint32_t eh_frame_address; /* if shared: its low half, which is all that LLVM writes */
    bool big_endian;
    bool from_v8;
    bool has_plain_lines;
    struct tp_map line_tables; /* a code's address to an index in `tables`, plus 1 */
    TP_VEC(struct tp_line_table *) tables;
    struct tp_line_table *latest_table;
};

bool tp_is_jitdump(struct tp_source *source);

/* Reads the next load or move, with its name and time as recorded. It is good until the next call.
 * Returns false when no whole one is left; if the file then grows, resume the source and go on. */
bool tp_jitdump_next(struct tp_jitdump *dump, struct tp_code_change *change);

/* After the last record: the size of one that is incomplete, or 0. */
size_t tp_jitdump_trailing_bytes(struct tp_jitdump *dump);

/* Reads that incomplete record if it is a load that lacks only some of its machine code. */
bool tp_jitdump_cut_load(struct tp_jitdump *dump, struct tp_code_change *load);

/* Counts an incomplete last record as a loss. */
void tp_jitdump_finish(struct tp_jitdump *dump);

/* Leaves the source open. */
void tp_jitdump_deinit(struct tp_jitdump *dump);

#endif
