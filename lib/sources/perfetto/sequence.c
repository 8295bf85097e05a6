#include "sources/perfetto/sequence.h"

#include "sources/perfetto/wire.h"

enum { TABLE_BITS = 6 };

static const Perfetto__TracePacketDefaults no_defaults = PERFETTO__TRACE_PACKET_DEFAULTS__INIT;

static const struct tp_cause packet_loss = {
    .name = "traced_buf_sequence_packet_loss",
    .severity = TP_WARNING,
    .message = "the trace has {#gap} where the recorder lost packets. Record with a "
               "larger buffer.",
};

static const struct tp_cause interned_without_state = {
    .name = "interned_data_skipped_incremental_state_invalid",
    .severity = TP_NOTE, /* the packets that need the data get the warning */
    .message = "{#packet} had interned data that was skipped: the start of {its|their} sequence "
               "was lost.",
};

static const struct tp_cause bad_interned_data = {
    .name = "interned_data_tokenizer_errors",
    .severity = TP_WARNING,
    .message = "{#interned entry|interned entries} {is|are} malformed, and {was|were} skipped.",
};

/* The key drops an iid's top bits. Writers count up from 1 or use addresses, so those are
 * unused. */
static uint64_t key_of(enum tp_perfetto_table table, uint64_t iid)
{
    return iid << TABLE_BITS | table;
}

struct tp_perfetto_interned *tp_perfetto_find_interned(const struct tp_perfetto_sequence *sequence,
                                                       enum tp_perfetto_table table, uint64_t iid)
{
    uint64_t position = tp_map_get(&sequence->interned_indexes, key_of(table, iid));

    if (position == 0 && sequence->outer != NULL) {
        sequence = sequence->outer;
        position = tp_map_get(&sequence->interned_indexes, key_of(table, iid));
    }
    return position != 0 ? &sequence->interned.items[position - 1] : NULL;
}

const void *tp_perfetto_find_message(const struct tp_perfetto_sequence *sequence,
                                     enum tp_perfetto_table table, uint64_t iid)
{
    const struct tp_perfetto_interned *entry = tp_perfetto_find_interned(sequence, table, iid);

    return entry != NULL ? entry->message : NULL;
}

/* Every interned message has its iid as field 1. */
static uint64_t iid_of(struct tp_cursor message)
{
    struct tp_proto_field field;

    while (tp_proto_next_field(&message, &field))
        if (field.number == 1)
            return field.value;
    return 0;
}

bool tp_perfetto_add_interned(struct tp_perfetto_sequence *sequence, uint32_t table,
                              struct tp_cursor entry)
{
    const ProtobufCFieldDescriptor *known =
        protobuf_c_message_descriptor_get_field(&perfetto__interned_data__descriptor, table);
    if (known == NULL)
        return true;

    uint64_t iid = iid_of(entry);
    if (tp_perfetto_find_interned(sequence, table, iid) != NULL)
        return true;

    const void *message = tp_proto_unpack(known->descriptor, entry, &sequence->arena);
    if (message == NULL)
        return false;
    TP_PUSH(&sequence->interned, (struct tp_perfetto_interned){.message = message, .table = table});
    tp_map_set(&sequence->interned_indexes, key_of(table, iid), sequence->interned.count);
    return true;
}

/* Returns the number of entries. */
static uint64_t add_interned_data(struct tp_perfetto_sequence *sequence, struct tp_cursor data,
                                  struct tp_losses *losses)
{
    struct tp_proto_field field;
    uint64_t count = 0;

    if (!sequence->valid) {
        tp_lose(losses, &interned_without_state, 1);
        return 0;
    }
    for (; tp_proto_next_field(&data, &field); count++)
        tp_lose(losses, &bad_interned_data,
                !tp_perfetto_add_interned(sequence, field.number, field.bytes));
    tp_lose(losses, &bad_interned_data, data.overrun);
    return count + data.overrun;
}

static void set_defaults(struct tp_perfetto_sequence *sequence, struct tp_cursor bytes,
                         struct tp_losses *losses)
{
    tp_arena_reset(&sequence->defaults_arena);
    sequence->defaults = tp_proto_unpack(&perfetto__trace_packet_defaults__descriptor, bytes,
                                         &sequence->defaults_arena);
    if (sequence->defaults == NULL) {
        sequence->defaults = &no_defaults;
        sequence->valid = false;
        tp_lose(losses, &tp_perfetto_malformed, 1);
    }
}

static void clear(struct tp_perfetto_sequence *sequence)
{
    sequence->interned.count = 0;
    sequence->defaults = &no_defaults;
    tp_map_deinit(&sequence->interned_indexes);
    tp_map_deinit(&sequence->counters);
    tp_map_deinit(&sequence->real_counters);
    tp_arena_deinit(&sequence->arena);
    tp_arena_deinit(&sequence->defaults_arena);
}

static struct tp_perfetto_sequence *sequence_of(struct tp_perfetto_sequences *sequences,
                                                const struct tp_perfetto_packet *packet)
{
    /* A writer's packets come in long runs. */
    if (sequences->latest == NULL || sequences->latest_id != packet->sequence_id) {
        uint32_t number = tp_map_number(&sequences->numbers, packet->sequence_id);

        if (number > sequences->list.count)
            TP_PUSH(&sequences->list,
                    (struct tp_perfetto_sequence){.number = number, .defaults = &no_defaults});
        sequences->latest = &sequences->list.items[number - 1];
        sequences->latest_id = packet->sequence_id;
    }
    return sequences->latest;
}

struct tp_perfetto_sequence *tp_perfetto_enter_sequence(struct tp_perfetto_sequences *sequences,
                                                        const struct tp_perfetto_packet *packet,
                                                        size_t *first_new, struct tp_losses *losses)
{
    struct tp_perfetto_sequence *sequence = sequence_of(sequences, packet);

    if (packet->follows_loss) {
        /* The recorder also sets this flag on a sequence's first packet, where nothing was lost. */
        tp_lose(losses, &packet_loss, sequence->seen && !packet->is_first);
        sequence->valid = false;
        sequence->has_running_times = false;
    }
    sequence->seen = true;
    if (packet->flags & TP_PERFETTO_STATE_CLEARED) {
        clear(sequence);
        sequence->valid = true;
    }
    *first_new = sequence->interned.count;
    if (packet->defaults.items != NULL)
        set_defaults(sequence, tp_perfetto_part(packet->defaults), losses);
    if (packet->interned_data.items != NULL)
        sequences->entry_count +=
            add_interned_data(sequence, tp_perfetto_part(packet->interned_data), losses);
    return sequence;
}

void tp_perfetto_sequence_deinit(struct tp_perfetto_sequence *sequence)
{
    clear(sequence);
    free(sequence->interned.items);
    *sequence = (struct tp_perfetto_sequence){0};
}

void tp_perfetto_sequences_deinit(struct tp_perfetto_sequences *sequences)
{
    for (size_t i = 0; i < sequences->list.count; i++)
        tp_perfetto_sequence_deinit(&sequences->list.items[i]);
    free(sequences->list.items);
    tp_map_deinit(&sequences->numbers);
}
