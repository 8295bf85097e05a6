#include "sources/etm/packets.h"

enum { IGNORE_SINCE = 0x43, MARKER_SINCE = 0x46, INSTRUMENTATION_SINCE = 0x53 };
enum { EXTENSION_SYNC = 0x00, EXTENSION_DISCARD = 0x03, EXTENSION_OVERFLOW = 0x05 };
enum { EXCEPTION_RESET = 0x00, EXCEPTION_TRANSACTION_FAILURE = 0x18 };

enum { FIRST_ATOM_HEADER = 0xc0, MAX_PACKET_ATOMS = 24 };

struct atoms {
    uint32_t bits;
    uint32_t count;
};

/* clang-format off */
#define ALL_TAKEN(count) {(1U << (count)) - 1, (count)}
#define ALL_BUT_LAST(count) {(1U << ((count) - 1)) - 1, (count)}
#define SEVEN(run, count) run(count), run((count) + 1), run((count) + 2), run((count) + 3), \
    run((count) + 4), run((count) + 5), run((count) + 6)

static const struct atoms atom_packets[64] = {
    /* c0 */ SEVEN(ALL_TAKEN, 4), SEVEN(ALL_TAKEN, 11), SEVEN(ALL_TAKEN, 18),
    /* d5 */ {0x00, 5}, {0x0a, 5}, {0x15, 5},
    /* d8 */ {0, 2}, {1, 2}, {2, 2}, {3, 2},
    /* dc */ {0xe, 4}, {0x0, 4}, {0xa, 4}, {0x5, 4},
    /* e0 */ SEVEN(ALL_BUT_LAST, 4), SEVEN(ALL_BUT_LAST, 11), SEVEN(ALL_BUT_LAST, 18),
    /* f5 */ {0x1e, 5}, {0, 1}, {1, 1},
    /* f8 */ {0, 3}, {1, 3}, {2, 3}, {3, 3}, {4, 3}, {5, 3}, {6, 3}, {7, 3},
};
/* clang-format on */

/* What a Mispredict or Cancel packet adds first: nothing, E, EE or N. */
static const struct atoms corrected_atoms[] = {{0, 0}, {1, 1}, {3, 2}, {0, 1}};

static void set_atoms(struct tp_etm_packet *packet, struct atoms atoms)
{
    packet->type = atoms.count > 0 ? TP_ETM_ATOMS : TP_ETM_NO_ELEMENT;
    packet->value = atoms.bits;
    packet->p0 = atoms.count;
}

static uint32_t read_count(struct tp_cursor *input)
{
    uint64_t count = tp_uleb(input);

    return (uint32_t)TP_MIN(count, UINT32_MAX);
}

/* Addresses */

static uint64_t replace_low_bits(uint64_t old, uint64_t bits, unsigned count)
{
    return count >= 64 ? bits : (old >> count << count) | bits;
}

static uint64_t remember(struct tp_etm_parser *parser, uint64_t location)
{
    parser->history[2] = parser->history[1];
    parser->history[1] = parser->history[0];
    parser->history[0] = location;
    return location;
}

static TP_ALWAYS_INLINE uint64_t read_short_address(struct tp_etm_parser *parser,
                                                    struct tp_cursor *input, bool thumb)
{
    unsigned shift = thumb ? 1 : 2;
    unsigned width = 7 + shift;
    uint8_t first = tp_u8(input);
    uint64_t bits = (uint64_t)tp_bits(first, 6, 0) << shift | thumb;

    if (tp_bit(first, 7)) {
        bits |= (uint64_t)tp_u8(input) << width;
        width += 8;
    }
    return remember(parser, replace_low_bits(parser->history[0], bits, width));
}

static TP_ALWAYS_INLINE uint64_t read_long_address(struct tp_etm_parser *parser,
                                                   struct tp_cursor *input, bool thumb,
                                                   bool is_64bit_form)
{
    uint64_t bytes = is_64bit_form ? tp_u64(input) : tp_u32(input);
    uint64_t low = thumb ? tp_bits(bytes, 15, 8) << 8 | tp_bits(bytes, 6, 0) << 1 | 1
                         : tp_bits(bytes, 14, 8) << 9 | tp_bits(bytes, 6, 0) << 2;
    uint64_t location = replace_low_bits(bytes, low, 16);

    if (!is_64bit_form && parser->is_64bit)
        location = replace_low_bits(parser->history[0], location, 32);
    return remember(parser, location);
}

/* Address packets and Q packets share these forms, by the header's low four bits. */
static TP_ALWAYS_INLINE bool read_address(struct tp_etm_parser *parser, struct tp_cursor *input,
                                          unsigned form, uint64_t *location)
{
    if (form <= 0x2)
        *location = remember(parser, parser->history[form]);
    else if (form == 0x5 || form == 0x6)
        *location = read_short_address(parser, input, form == 0x6);
    else if (form == 0xa || form == 0xb)
        *location = read_long_address(parser, input, form == 0xb, false);
    else if (form == 0xd || form == 0xe)
        *location = read_long_address(parser, input, form == 0xe, true);
    else
        return false;
    return true;
}

static void read_context(struct tp_etm_parser *parser, struct tp_cursor *input,
                         struct tp_etm_packet *packet)
{
    const struct tp_etm_features *features = &parser->features;
    struct tp_etm_context *context = &packet->context;
    uint8_t flags = tp_u8(input);

    packet->has_context = true;
    context->exception_level = tp_bits(flags, 1, 0);
    if (tp_bit(flags, 3))
        context->security = tp_bit(flags, 5) ? TP_ETM_ELEMENT_REALM : TP_ETM_ELEMENT_ROOT;
    else
        context->security = tp_bit(flags, 5) ? TP_ETM_ELEMENT_NONSECURE : TP_ETM_ELEMENT_SECURE;
    context->is_64bit = parser->is_64bit = tp_bit(flags, 4);
    context->has_vmid = tp_bit(flags, 6) && features->vmid_bytes > 0;
    context->has_id = tp_bit(flags, 7) && features->context_id_bytes > 0;
    if (context->has_vmid)
        context->vmid = (uint32_t)tp_uint(input, features->vmid_bytes);
    if (context->has_id)
        context->id = tp_u32(input);
}

/* Each parser below returns false for a header that means nothing to this unit. */

/* 80-8f */
static bool parse_context(struct tp_etm_parser *parser, struct tp_cursor *input, uint8_t header,
                          struct tp_etm_packet *packet)
{
    switch (header) {
    case 0x80: /* unchanged */
        return true;
    case 0x81:
        packet->type = TP_ETM_CONTEXT;
        break;
    case 0x82:
    case 0x83:
    case 0x85:
    case 0x86:
        packet->type = TP_ETM_ADDRESS;
        packet->location =
            read_long_address(parser, input, header == 0x83 || header == 0x86, header >= 0x85);
        break;
    case 0x88:
        packet->type = TP_ETM_TIMESTAMP_MARKER;
        return parser->features.version >= MARKER_SINCE;
    default:
        return false;
    }
    read_context(parser, input, packet);
    return true;
}

/* a0-af */
static bool parse_q(struct tp_etm_parser *parser, struct tp_cursor *input, uint8_t header,
                    struct tp_etm_packet *packet)
{
    unsigned form = tp_bits(header, 3, 0);

    packet->type = TP_ETM_Q;
    packet->p0 = 1;
    packet->needs_address = form == 0xc || form == 0xf;
    if (!parser->features.has_q_packets)
        return false;
    if (!packet->needs_address &&
        (form > 0xb || !read_address(parser, input, form, &packet->location)))
        return false;
    if (form != 0xf)
        packet->value = read_count(input);
    return true;
}

/* b0-bf */
static bool parse_source_address(struct tp_etm_parser *parser, struct tp_cursor *input,
                                 uint8_t header, struct tp_etm_packet *packet)
{
    static const uint8_t address_forms[] = {0x0, 0x1, 0x2, 0x3, 0x5, 0x6, 0xa, 0xb, 0xd, 0xe};
    unsigned form = tp_bits(header, 3, 0);

    packet->type = TP_ETM_SOURCE_ADDRESS;
    packet->p0 = 1;
    return parser->features.version >= TP_ETE_VERSION && form < sizeof address_forms &&
           read_address(parser, input, address_forms[form], &packet->location);
}

/* 00 */
static bool parse_extension(struct tp_cursor *input, struct tp_etm_packet *packet)
{
    uint8_t byte = tp_u8(input);

    if (byte == EXTENSION_DISCARD || byte == EXTENSION_OVERFLOW) {
        packet->type = byte == EXTENSION_DISCARD ? TP_ETM_DISCARD : TP_ETM_OVERFLOW;
        return true;
    }
    for (unsigned zeros = 1; zeros < TP_ETM_SYNC_ZEROS; zeros++) {
        if (byte != EXTENSION_SYNC)
            return false;
        byte = tp_u8(input);
    }
    if (byte == 0)
        packet->type = TP_ETM_ZEROS;
    return byte == 0 || byte == TP_ETM_SYNC_END;
}

/* 01 */
static void parse_trace_info(struct tp_etm_parser *parser, struct tp_cursor *input,
                             struct tp_etm_packet *packet)
{
    enum { INFO, KEY, SPECULATION, CYCLE_THRESHOLD, COMMIT_WINDOW, FIELD_COUNT };
    uint32_t fields[FIELD_COUNT];
    uint64_t present = tp_uleb(input);

    for (unsigned field = 0; field < FIELD_COUNT; field++)
        fields[field] = tp_bit(present, field) ? read_count(input) : 0;
    packet->type = TP_ETM_TRACE_INFO;
    packet->value = fields[SPECULATION];
    memset(parser->history, 0, sizeof parser->history);
    parser->timestamp = 0;
    parser->cycle_threshold = fields[CYCLE_THRESHOLD];
}

/* 02, 03. The varint replaces only the bits that it has, and its ninth byte has eight. */
static void parse_timestamp(struct tp_etm_parser *parser, struct tp_cursor *input, bool has_cycles,
                            struct tp_etm_packet *packet)
{
    uint64_t bits = 0;
    unsigned width = 0;

    for (bool more = true; more && width < 64;) {
        unsigned byte_width = width < 56 ? 7 : 8;
        uint8_t byte = tp_u8(input);

        bits |= (uint64_t)tp_bits(byte, byte_width - 1, 0) << width;
        width += byte_width;
        more = tp_bit(byte, 7);
    }
    packet->type = TP_ETM_TIMESTAMP;
    packet->value = parser->timestamp = replace_low_bits(parser->timestamp, bits, width);
    if (has_cycles)
        packet->cycles = tp_bits(read_count(input), parser->features.cycle_counter_bits - 1, 0);
}

/* 06 */
static void parse_exception(struct tp_etm_parser *parser, struct tp_cursor *input,
                            struct tp_etm_packet *packet)
{
    uint8_t first = tp_u8(input);
    uint32_t type = tp_bits(first, 5, 1);

    if (parser->features.version >= TP_ETE_VERSION &&
        (type == EXCEPTION_RESET || type == EXCEPTION_TRANSACTION_FAILURE)) {
        packet->type = type == EXCEPTION_RESET ? TP_ETM_RESET : TP_ETM_TRANSACTION_FAILURE;
        tp_skip(input, 1);
        remember(parser, 0);
        return;
    }
    packet->type = TP_ETM_EXCEPTION;
    packet->p0 = 1;
    packet->value = tp_bit(first, 7) ? tp_bits(tp_u8(input), 4, 0) << 5 | type : type;
    packet->needs_address = true;
    packet->is_also_target = tp_bit(first, 6) && !tp_bit(first, 0);
}

/* 0c-1f. A count of 0 is unknown. */
static bool parse_cycle_count(struct tp_etm_parser *parser, struct tp_cursor *input, uint8_t header,
                              struct tp_etm_packet *packet)
{
    const struct tp_etm_features *features = &parser->features;
    int64_t commits;
    uint64_t count;

    if (header >= 0x10) {
        commits = tp_bits(header, 3, 2) + 1;
        count = tp_bits(header, 1, 0);
    } else if (header >= 0x0e) {
        commits = features->cycle_counts_commit ? read_count(input) : 0;
        count = header == 0x0e ? read_count(input) : 0;
    } else {
        uint8_t byte = tp_u8(input);

        commits = tp_bits(byte, 7, 4);
        commits += header == 0x0d ? (int64_t)features->max_speculation - 15 : 1;
        count = tp_bits(byte, 3, 0);
    }
    packet->type = TP_ETM_CYCLE_COUNT;
    packet->value = header == 0x0f ? 0 : parser->cycle_threshold + count;
    packet->commits = features->cycle_counts_commit ? (uint32_t)commits : 0;
    return commits >= 0 || !features->cycle_counts_commit;
}

/* 20-3f */
static bool parse_resolution(struct tp_cursor *input, uint8_t header, struct tp_etm_packet *packet)
{
    packet->mispredicts = header >= 0x2f;
    if (header >= 0x38) {
        set_atoms(packet, corrected_atoms[tp_bits(header, 0, 0)]);
        packet->cancels = tp_bits(header, 2, 1) + 2;
    } else if (header >= 0x30) {
        set_atoms(packet, corrected_atoms[tp_bits(header, 1, 0)]);
        packet->cancels = header >= 0x34;
    } else if (header >= 0x2e) {
        packet->cancels = read_count(input);
    } else if (header == 0x2d) {
        packet->commits = read_count(input);
    }
    return header >= 0x2d;
}

/* 00-1f */
static bool parse_control(struct tp_etm_parser *parser, struct tp_cursor *input, uint8_t header,
                          struct tp_etm_packet *packet)
{
    const struct tp_etm_features *features = &parser->features;
    bool is_ete = features->version >= TP_ETE_VERSION;

    switch (header) {
    case 0x00:
        return parse_extension(input, packet);
    case 0x01:
        parse_trace_info(parser, input, packet);
        return true;
    case 0x02:
    case 0x03:
        parse_timestamp(parser, input, header == 0x03, packet);
        return true;
    case 0x04:
        packet->type = TP_ETM_TRACE_ON;
        return true;
    case 0x05: /* Function Return matters only to data trace. */
        packet->type = TP_ETM_PLACEHOLDER;
        packet->p0 = 1;
        return features->is_m_profile && !features->is_armv7_m;
    case 0x06:
        parse_exception(parser, input, packet);
        return true;
    case 0x07:
        packet->type = TP_ETM_EXCEPTION_RETURN;
        packet->p0 = features->is_m_profile;
        return !is_ete;
    case 0x08:
        return false;
    case 0x09:
        packet->type = TP_ETM_INSTRUMENTATION;
        tp_skip(input, 1); /* the exception level, which the context has too */
        packet->value = tp_u64(input);
        return features->version >= INSTRUMENTATION_SINCE;
    case 0x0a:
        packet->type = TP_ETM_TRANSACTION_START;
        packet->p0 = features->transaction_start_is_p0;
        return is_ete;
    case 0x0b:
        packet->type = TP_ETM_TRANSACTION_COMMIT;
        return is_ete;
    default:
        return parse_cycle_count(parser, input, header, packet);
    }
}

static bool parse(struct tp_etm_parser *parser, struct tp_cursor *input, uint8_t header,
                  struct tp_etm_packet *packet)
{
    switch (header >> 4) {
    case 0x0:
    case 0x1:
        return parse_control(parser, input, header, packet);
    case 0x2:
    case 0x3:
        return parse_resolution(input, header, packet);
    case 0x4:
    case 0x5:
    case 0x6: /* conditional trace */
        return false;
    case 0x7:
        packet->value = tp_bits(header, 3, 0);
        packet->type = packet->value != 0 ? TP_ETM_EVENT : TP_ETM_NO_ELEMENT;
        return packet->value != 0 || parser->features.version >= IGNORE_SINCE;
    case 0x8:
        return parse_context(parser, input, header, packet);
    case 0x9:
        packet->type = TP_ETM_ADDRESS;
        return read_address(parser, input, tp_bits(header, 3, 0), &packet->location);
    case 0xa:
        return parse_q(parser, input, header, packet);
    case 0xb:
        return parse_source_address(parser, input, header, packet);
    default:
        set_atoms(packet, atom_packets[header - FIRST_ATOM_HEADER]);
        return true;
    }
}

void tp_etm_parse_packet(struct tp_etm_parser *parser, struct tp_cursor *input,
                         struct tp_etm_packet *packet)
{
    *packet = (struct tp_etm_packet){0};
    if (!parse(parser, input, tp_u8(input), packet))
        packet->type = TP_ETM_BAD_PACKET;
}

size_t tp_etm_parse_atom_runs(struct tp_etm_parser *parser, struct tp_cursor *input, size_t reserve,
                              struct tp_etm_atom_run *atom_runs, size_t capacity)
{
    const size_t longest_address = 1 + sizeof(uint64_t);
    size_t margin = TP_MAX(reserve, longest_address);
    struct tp_cursor rest = *input;
    size_t count = 0;

    while (count < capacity && rest.left > margin) {
        struct tp_etm_atom_run atom_run = {.bytes_left = rest.left};

        while (rest.left > margin && *rest.next >= FIRST_ATOM_HEADER &&
               atom_run.atom_count <= TP_ETM_MAX_ATOMS - MAX_PACKET_ATOMS) {
            struct atoms more = atom_packets[tp_u8(&rest) - FIRST_ATOM_HEADER];

            atom_run.atoms |= (uint64_t)more.bits << atom_run.atom_count;
            atom_run.atom_count += more.count;
        }

        struct tp_cursor payload = rest;
        uint8_t header = tp_u8(&payload);

        atom_run.has_address =
            header >> 4 == 0x9 &&
            read_address(parser, &payload, tp_bits(header, 3, 0), &atom_run.location);
        if (atom_run.has_address)
            rest = payload;
        else if (atom_run.atom_count == 0)
            break;
        atom_runs[count++] = atom_run;
    }
    *input = rest;
    return count;
}
