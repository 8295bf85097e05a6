/* ETMv4 and ETE packets. A header byte gives the type. Integers are little-endian, and a varint has
 * seven bits in each byte, low bits first.
 *
 *   00       A-sync (eleven zeros, then 80), Discard (00 03) or Overflow (00 05)
 *   01       Trace Info         02, 03  Timestamp           04      Trace On
 *   05       Function Return    06      Exception           07      Exception Return
 *   09       Instrumentation    0a, 0b  Transaction Start, Commit
 *   0c-1f    Cycle counts       2d-3f   Commit, Cancel and Mispredict
 *   70       Ignore             71-7f   Event               80, 81  Context
 *   82-86    Address and context                            88      Timestamp marker
 *   90-9e    Address            a0-af   Q                   b0-b9   Source Address
 *   c0-ff    Atoms: for each waypoint in turn, taken (E) or not (N)
 *
 * An address sends only the bits in which it differs from the previous one, or names one of the
 * last three. A P0 element is one that a speculating unit commits or cancels: an atom, an
 * exception, a Q, a source address, and on some units a few others. */
#ifndef TP_SOURCES_ETM_PACKETS_H
#define TP_SOURCES_ETM_PACKETS_H

#include "sources/etm/configuration.h"

enum {
    TP_ETM_MAX_PACKET_SIZE = 64,
    TP_ETM_SYNC_ZEROS = 11,
    TP_ETM_SYNC_END = 0x80,
};

enum tp_etm_packet_type {
    TP_ETM_NO_ELEMENT,  /* it may still commit, cancel or mispredict */
    TP_ETM_PLACEHOLDER, /* `p0` elements that have no effect */
    TP_ETM_ATOMS,       /* `p0` of them in `value`, oldest in bit 0; 1 is taken */
    TP_ETM_ADDRESS,
    TP_ETM_CONTEXT,
    TP_ETM_SOURCE_ADDRESS,
    TP_ETM_EXCEPTION, /* `value` is its type, and `location` its return address */
    TP_ETM_Q,         /* `value` instructions, or 0 if unknown, led to `location` */
    TP_ETM_EXCEPTION_RETURN,
    TP_ETM_TRACE_INFO, /* `value` is the number of P0 elements that were still speculative */
    TP_ETM_TRACE_ON,
    TP_ETM_TIMESTAMP,
    TP_ETM_TIMESTAMP_MARKER,
    TP_ETM_CYCLE_COUNT,
    TP_ETM_EVENT,
    TP_ETM_INSTRUMENTATION,
    TP_ETM_TRANSACTION_START,
    TP_ETM_TRANSACTION_COMMIT,
    TP_ETM_TRANSACTION_FAILURE,

    /* After these, nothing can be trusted until the next A-sync. */
    TP_ETM_OVERFLOW,
    TP_ETM_DISCARD,
    TP_ETM_RESET,
    TP_ETM_ZEROS, /* more than an A-sync has, as in the unused end of a buffer */
    TP_ETM_BAD_PACKET,
};

struct tp_etm_context {
    uint32_t id;
    uint32_t vmid;
    bool has_id;
    bool has_vmid;
    bool is_64bit;
    uint8_t exception_level;
    enum tp_etm_element_security security;
};

struct tp_etm_packet {
    enum tp_etm_packet_type type;
    uint32_t p0;
    uint64_t location; /* see waypoints.h */
    uint64_t value;
    uint64_t offset;     /* in the chunk; the parser leaves it to the caller */
    uint32_t cycles;     /* of a timestamp */
    bool needs_address;  /* an exception or a Q, which the next address packet completes */
    bool is_also_target; /* the return address is where the preceding branch led */
    bool has_context;
    bool mispredicts;
    uint32_t commits;
    uint32_t cancels;
    struct tp_etm_context context;
};

/* Set `features` and zero the rest. */
struct tp_etm_parser {
    struct tp_etm_features features;
    uint64_t history[3]; /* locations, newest first */
    uint64_t timestamp;
    uint32_t cycle_threshold;
    bool is_64bit;
};

/* Parses one packet. One that the input cuts short leaves the cursor overrun. */
void tp_etm_parse_packet(struct tp_etm_parser *parser, struct tp_cursor *input,
                         struct tp_etm_packet *packet);

enum { TP_ETM_MAX_ATOMS = 64 };

/* The atoms of several packets, and perhaps the address that follows them. */
struct tp_etm_atom_run {
    uint64_t atoms;
    uint64_t location;
    size_t bytes_left; /* in the input, where it starts */
    unsigned atom_count;
    bool has_address;
};

/* The fast path, for most of a trace. Parses atoms and addresses until another packet comes, or
 * about `reserve` bytes are left. Returns the number of atom_runs. */
size_t tp_etm_parse_atom_runs(struct tp_etm_parser *parser, struct tp_cursor *input, size_t reserve,
                              struct tp_etm_atom_run *atom_runs, size_t capacity);

#endif
