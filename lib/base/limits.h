/* Every limit on input, in one place. docs/limits.md states them for users, and
 * tests/robustness/past_limits.py passes them, so a message that spells one out cannot go stale. */
#ifndef TP_BASE_LIMITS_H
#define TP_BASE_LIMITS_H

#include <stddef.h>

#define TP_KIB ((size_t)1 << 10)
#define TP_MIB ((size_t)1 << 20)

/* Compression. zstd packs one line, repeated, 12,000 to 1; only runs of one byte pack tighter. */
#define TP_MAX_UNPACKING_RATIO 24000
#define TP_MAX_BYTES_AT_ANY_RATIO (4 * TP_MIB) /* the ratio counts only past this much output */
#define TP_RATIO_TEXT "the compressed data unpacks past the limit of 24000 to 1"
#define TP_MAX_ZSTD_WINDOW_BITS 27 /* 128 MiB, which the zstd program also allows */

/* Record streams */
#define TP_MAX_RECORD_BYTES (64 * TP_MIB)
#define TP_MAX_RECORD_VALUES ((size_t)1 << 20) /* msgpack values in one record */
#define TP_MAX_RECORD_NESTING 32               /* what msgpack-c is built for */
#define TP_MAX_BATCH_ROWS 65536
#define TP_MAX_BATCH_LIST_ITEMS ((size_t)1 << 23)   /* integers and strings in a batch's lists */
#define TP_MAX_SHARING_LIST_ITEMS ((size_t)1 << 17) /* in a column whose lists share tails */
#define TP_MAX_REPEATING_BYTES (2 * TP_MIB)         /* in a column of bytes that has repeats */
#define TP_MAX_COLUMNS 64
#define TP_MAX_KINDS 1024
#define TP_MAX_LOSS_COUNTERS 4096
#define TP_MAX_OPEN_STREAMS 4096
#define TP_MAX_PIECE_BYTES TP_MIB /* large things travel in pieces of this size */

/* ART method traces */
#define TP_MAX_ART_SUMMARY_BYTES (256 * TP_MIB)
#define TP_MAX_ART_BLOCK_BYTES (256 * TP_MIB)

/* Profiles */
#define TP_MAX_NAME_BYTES TP_MIB /* and any other string in a stream */
#define TP_MAX_STACK_DEPTH 1000000
#define TP_LONG_NAME_TEXT "a name is longer than the limit of 1 MiB"
#define TP_DEEP_STACK_TEXT "a stack is deeper than the limit of 1000000 frames"

/* Unwinding: one DWARF expression */
#define TP_MAX_UNWIND_OPERANDS 64
#define TP_MAX_UNWIND_OPERATIONS 1000

/* Binaries */
#define TP_MAX_DEMANGLED_BYTES (64 * TP_KIB) /* a longer name stays mangled */
#define TP_MAX_MINI_DEBUG_INFO_BYTES (256 * TP_MIB)
#define TP_MAX_DWARF_NESTING 1000
#define TP_MAX_ELF_SECTION_RATIO 1032 /* libelf's own limit: the most that zlib can pack */
#define TP_MINI_DEBUG_INFO_TEXT "its MiniDebugInfo is past the limit of 256 MiB"
#define TP_DWARF_NESTING_TEXT "its DWARF is nested past the limit of 1000 deep"
#define TP_ELF_SECTION_RATIO_TEXT "a debug section unpacks past the limit of 1032 to 1"

/* perf.data */
#define TP_MAX_PERF_EVENTS 65536
#define TP_MAX_PERF_RECORD_BYTES (64 * TP_MIB) /* only simpleperf's own records exceed 64 KiB */

/* JIT code */
#define TP_MAX_JITDUMP_RECORD_BYTES (16 * TP_MIB)
#define TP_MAX_JITDUMP_DISORDER 1024           /* loads and moves that are sorted together */
#define TP_MAX_JIT_BACKLOG_BYTES (32 * TP_MIB) /* live samples that wait for a jitdump */

/* Perfetto traces and pprof profiles, after decompression */
#define TP_MAX_PERFETTO_PACKET_BYTES (64 * TP_MIB)
#define TP_MAX_SNAPSHOT_CLOCKS 32
#define TP_MAX_CLOCK_CHAIN 8    /* conversions from an event's clock to the trace's */
#define TP_MAX_TRACK_NESTING 64 /* a deeper track has no thread or process */
#define TP_MAX_PPROF_BYTES (512 * TP_MIB)
#define TP_MAX_PPROF_FIELD_BYTES (64 * TP_MIB)

/* The memory for one unpacked protobuf message: as a multiple of its size, and in all */
#define TP_MAX_PROTOBUF_GROWTH 256
#define TP_MAX_PROTOBUF_UNPACKED_BYTES (512 * TP_MIB)

/* ETM */
#define TP_MAX_ETM_RANGE_INSTRUCTIONS 65536 /* a longer range is taken for data */
#define TP_MAX_ETM_SPECULATION 4096         /* packets that wait for a commit */
#define TP_MAX_ETM_STACK_DEPTH 1024         /* callers in a rebuilt stack */
#define TP_MAX_SNAPSHOT_KEYS 4096           /* in one INI file */
#define TP_MAX_SNAPSHOT_LINE_BYTES 8192

/* AutoFDO and BOLT */
#define TP_MAX_BRANCH_STACK_RANGE_BYTES TP_MIB /* a longer one means that a branch is missing */

/* Slices */
#define TP_MAX_TIED_SLICES 262144 /* that start at one instant and are ordered by duration */
#define TP_MAX_END_SEARCH 256     /* open slices among which an end looks for its name */

/* Chrome's JSON traces and V8 profiles */
#define TP_MAX_JSON_TOKEN_BYTES (128 * TP_MIB)
#define TP_MAX_JSON_TRACE_NESTING 100000 /* a heap profile takes two levels for each frame */

/* Text input */
#define TP_MAX_LINE_BYTES (16 * TP_MIB)
#define TP_MAX_JSON_NESTING 32
#define TP_MAX_JSON_CONTAINERS 65536 /* arrays and objects in one line */

#endif
