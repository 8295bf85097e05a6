/* The perf.data format, as Linux perf and Android's simpleperf write it. The kernel's part is
 * specified in perf_event_open(2), and the container in perf's perf.data-file-format.txt.
 *
 * A *section* is u64 offset, u64 size. A *text* is a u32 length and that many NUL-padded bytes.
 *
 *   file   "PERFILE2", u64 104, u64 size of an attr entry, section of attr entries, section of
 *          records, an obsolete section, 256 feature bits. After the records: one section for each
 *          set bit. An attr entry is a perf_event_attr and the section of that event's u64 ids.
 *   pipe   "PERFILE2", u64 16, records. Attrs, features and build ids arrive as records.
 *   record u32 type, u16 misc, u16 size with this header, body.
 *
 * The attr's `sample_type` says which fields a sample has, and, under `sample_id_all`, which of
 * them also end the kernel's other records. */
#ifndef TP_SOURCES_PERF_FORMAT_H
#define TP_SOURCES_PERF_FORMAT_H

#include <stdint.h>

enum {
    TP_PERF_PIPE_HEADER_SIZE = 16,
    TP_PERF_FILE_HEADER_SIZE = 104,
    TP_PERF_RECORD_HEADER_SIZE = 8,
    TP_PERF_SECTION_SIZE = 16,
    TP_PERF_MIN_ATTR_SIZE = 64,
    TP_PERF_BUILD_ID_SIZE = 20,
};

enum tp_perf_record_type {
    TP_PERF_MMAP = 1, /* u32 pid, tid; u64 start, length, pgoff; path */
    TP_PERF_LOST = 2, /* u64 id, count */
    TP_PERF_COMM = 3, /* u32 pid, tid; name */
    TP_PERF_EXIT = 4, /* u32 pid, parent pid, tid, parent tid; u64 time */
    TP_PERF_FORK = 7, /* as EXIT */
    TP_PERF_SAMPLE = 9,
    TP_PERF_MMAP2 = 10, /* as MMAP, with 24 bytes of identity and u32 prot, flags before the path */
    TP_PERF_AUX = 11,   /* u64 offset, size, flags */
    TP_PERF_ITRACE_START = 12,       /* u32 pid, tid */
    TP_PERF_LOST_SAMPLES = 13,       /* u64 count */
    TP_PERF_SWITCH = 14,             /* empty */
    TP_PERF_SWITCH_CPU_WIDE = 15,    /* u32 pid, tid of the other thread */
    TP_PERF_KSYMBOL = 17,            /* u64 address; u32 length; u16 type, flags; name */
    TP_PERF_AUX_OUTPUT_HW_ID = 21,   /* u64 */
    TP_PERF_CALLCHAIN_DEFERRED = 22, /* u64 cookie, n; n addresses */

    TP_PERF_FIRST_RECORDER_TYPE = 64, /* from here on the recorder writes them, with no trailer */
    TP_PERF_HEADER_ATTR = 64,         /* an attr, sized by its own field; u64 ids */
    TP_PERF_TRACING_DATA = 66,        /* u32 n; n bytes, which perf leaves out of the size */
    TP_PERF_BUILD_ID = 67,            /* i32 pid; 24 bytes of id; path */
    TP_PERF_FINISHED_ROUND = 68,      /* every processor's buffer has been drained once more */
    TP_PERF_AUXTRACE_INFO = 70,       /* u32 kind, padding; u64 words */
    TP_PERF_AUXTRACE = 71,            /* u64 n, more fields; n bytes that the size leaves out */
    TP_PERF_THREAD_MAP = 73,     /* u64 n; n times u64 tid, 16 bytes of name. -1 is every thread */
    TP_PERF_EVENT_UPDATE = 78,   /* u64 kind, id; content */
    TP_PERF_TIME_CONV = 79,      /* u64 shift, mult, zero */
    TP_PERF_HEADER_FEATURE = 80, /* u64 feature; content */
    TP_PERF_COMPRESSED = 81,     /* the next piece of one zstd stream of records */
    TP_PERF_COMPRESSED2 = 83,    /* u64 n; n such bytes; padding */

    /* In simpleperf's own types, `misc` is the upper half of the size. */
    TP_PERF_FIRST_SIMPLEPERF_TYPE = 32769,
    TP_PERF_KALLSYMS = 32769,                /* u32 n; the text of /proc/kallsyms */
    TP_PERF_SPLIT = 32772,                   /* a piece of a large record, header included */
    TP_PERF_SPLIT_END = 32773,               /* that record is complete */
    TP_PERF_EVENT_IDS = 32774,               /* u64 n; n times u64 attr index, id */
    TP_PERF_SIMPLEPERF_TRACING_DATA = 32777, /* u32 n; n bytes */
    TP_PERF_LAST_TYPE = 65535,
};

enum {
    TP_PERF_MISC_MODE = 7,
    TP_PERF_MISC_MMAP_DATA = 1 << 13,
    TP_PERF_MISC_COMM_EXEC = 1 << 13,
    TP_PERF_MISC_ALREADY_RUNNING = 1 << 13, /* FORK */
    TP_PERF_MISC_SWITCH_OUT = 1 << 13,
    TP_PERF_MISC_SWITCH_PREEMPT = 1 << 14, /* the thread is still runnable */
    TP_PERF_MISC_MMAP_BUILD_ID = 1 << 14,  /* the identity is u8 size, 3 unused bytes, build id */
    TP_PERF_MISC_BUILD_ID_SIZE = 1 << 15,  /* the id's size follows its 20 bytes */
    TP_PERF_MISC_FILTERED = 1 << 15,       /* LOST_SAMPLES: the user's filter dropped them */
};

enum tp_perf_mode {
    TP_PERF_MODE_UNKNOWN,
    TP_PERF_MODE_KERNEL,
    TP_PERF_MODE_USER,
    TP_PERF_MODE_HYPERVISOR,
    TP_PERF_MODE_GUEST_KERNEL,
    TP_PERF_MODE_GUEST_USER,
    TP_PERF_MODE_COUNT,
};

/* Bits of `sample_type`, in the order of the fields. Later fields are of no use here. */
enum {
    TP_PERF_HAS_IDENTIFIER = 1 << 16,
    TP_PERF_HAS_IP = 1 << 0,
    TP_PERF_HAS_TID = 1 << 1,
    TP_PERF_HAS_TIME = 1 << 2,
    TP_PERF_HAS_ADDR = 1 << 3,
    TP_PERF_HAS_ID = 1 << 6,
    TP_PERF_HAS_STREAM_ID = 1 << 9,
    TP_PERF_HAS_CPU = 1 << 7,
    TP_PERF_HAS_PERIOD = 1 << 8,
    TP_PERF_HAS_READ = 1 << 4,
    TP_PERF_HAS_CALLCHAIN = 1 << 5,
    TP_PERF_HAS_RAW = 1 << 10,
    TP_PERF_HAS_BRANCH_STACK = 1 << 11,
    TP_PERF_HAS_REGS_USER = 1 << 12,
    TP_PERF_HAS_STACK_USER = 1 << 13,
};

/* Bits of `branch_sample_type`. */
enum {
    TP_PERF_BRANCH_ANY = 1 << 3,
    /* Calls, returns, indirect calls, aborts, conditional branches, indirect jumps, direct calls */
    TP_PERF_BRANCH_KINDS = 1 << 4 | 1 << 5 | 1 << 6 | 1 << 7 | 1 << 10 | 1 << 12 | 1 << 13,
    TP_PERF_BRANCH_CALL_STACK = 1 << 11, /* the branches are the calls that have not returned */
    TP_PERF_BRANCH_HW_INDEX = 1 << 17,
    TP_PERF_BRANCH_COUNTERS = 1 << 19,
};

/* Values in a call chain that say where the addresses after them lie. */
#define TP_PERF_MARK_HYPERVISOR ((uint64_t)-32)
#define TP_PERF_MARK_KERNEL ((uint64_t)-128)
#define TP_PERF_MARK_USER ((uint64_t)-512)
#define TP_PERF_MARK_DEFERRED ((uint64_t)-640) /* a cookie follows, and ends the chain */
#define TP_PERF_MARK_GUEST ((uint64_t)-2048)
#define TP_PERF_MARK_GUEST_KERNEL ((uint64_t)-2176)
#define TP_PERF_MARK_GUEST_USER ((uint64_t)-2560)
#define TP_PERF_LOWEST_MARK ((uint64_t)-4095)

enum tp_perf_feature {
    TP_PERF_FEATURE_TRACING_DATA = 1, /* see perf/tracepoints.h */
    TP_PERF_FEATURE_BUILD_IDS = 2,    /* BUILD_ID records */
    TP_PERF_FEATURE_HOSTNAME = 3,     /* text */
    TP_PERF_FEATURE_RELEASE = 4,      /* text */
    TP_PERF_FEATURE_ARCH = 6,         /* text */
    TP_PERF_FEATURE_COMMAND = 11,     /* u32 n; n texts */
    TP_PERF_FEATURE_EVENTS = 12,      /* u32 n, attr size; n times attr, u32 k, text, k u64 ids */
    TP_PERF_FEATURE_DIRECTORY = 24,   /* the samples are in other files */
    TP_PERF_FEATURE_CLOCK_DATA = 29,  /* u32 version, clock; u64 wall time, sample time */
    TP_PERF_FEATURE_FILES = 128,      /* see perf/files.h */
    TP_PERF_FEATURE_META = 129,       /* strings: key, value, key... */
    TP_PERF_FEATURE_FILES2 = 132,
    TP_PERF_FEATURE_BRANCH_LISTS = 133,    /* an ETM trace that simpleperf has reduced */
    TP_PERF_FEATURE_INITIAL_RECORDS = 134, /* what was running when a system-wide trace began */
    TP_PERF_FEATURE_COUNT = 256,
};

enum tp_perf_aux_kind {
    TP_PERF_AUX_NONE,
    TP_PERF_AUX_INTEL_PT,
    TP_PERF_AUX_INTEL_BTS,
    TP_PERF_AUX_CORESIGHT,
    TP_PERF_AUX_ARM_SPE,
    TP_PERF_AUX_S390,
    TP_PERF_AUX_HISILICON_PTT,
    TP_PERF_AUX_KIND_COUNT,
};

#endif
