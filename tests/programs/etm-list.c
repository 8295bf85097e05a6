/* Prints what etm-decode found, in the words of opencsd-list.c, so that the two can be compared. */
#include <inttypes.h>

#include "cli/tool.h"
#include "stream/records.h"

struct digest {
    const char *buffer;
    uint64_t ranges;
    uint64_t instructions;
    uint64_t exceptions;
    uint64_t hash;
};

struct listing {
    struct tp_stream *stream;
    TP_VEC(struct digest) digests; /* by configuration */
};

static bool wants_digest;

static const struct tp_option options[] = {
    {"digest", NULL, "print each unit's counts and a hash of its ranges", .type = TP_OPTION_FLAG},
    {0},
};

static bool open_stream(void *state, struct tp_stream *stream, struct tp_error *err TP_UNUSED)
{
    ((struct listing *)state)->stream = stream;
    return true;
}

static struct digest *digest_of(struct listing *listing, uint32_t configuration)
{
    TP_EXTEND(&listing->digests, (size_t)configuration + 1);
    return &listing->digests.items[configuration];
}

static bool on_sessions(void *state, const struct tp_batch *batch, struct tp_error *err TP_UNUSED)
{
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_etm_session session = tp_etm_session_at(batch, row);

        digest_of(state, session.configuration)->buffer = session.name;
    }
    return true;
}

static void print_range(uint32_t id, const struct tp_etm_block *block)
{
    const char *branch = block->indirect ? "indirect" : "direct";

    printf("%02x range %" PRIx64 " %" PRIx64 " %u %s%s%s\n", id, block->start, block->end,
           block->instructions, block->branch == TP_ETM_BLOCK_NONE ? "none" : branch,
           block->branch == TP_ETM_BLOCK_CALL ? " link" : "", block->taken ? " taken" : "");
}

static void print_element(uint32_t id, const struct tp_etm_element *element)
{
    if (element->type == TP_ETM_ELEMENT_EXCEPTION)
        printf("%02x exception %" PRIu64 " %" PRIx64 "\n", id, element->value, element->address);
    else if (element->type == TP_ETM_ELEMENT_TIMESTAMP)
        printf("%02x timestamp %" PRIu64 " %u\n", id, element->value, element->cycles);
    else if (element->type == TP_ETM_ELEMENT_CYCLES)
        printf("%02x cycles %" PRIu64 "\n", id, element->value);
    else if (element->type == TP_ETM_ELEMENT_EVENT)
        printf("%02x event %" PRIu64 "\n", id, element->value);
    else if (element->type == TP_ETM_ELEMENT_CONTEXT)
        printf("%02x context %u %" PRIu64 " %u\n", id, element->exception_level, element->value,
               element->vmid);
    else if (element->reason == TP_ETM_ELEMENT_MISSING_CODE)
        printf("%02x missing %" PRIx64 "\n", id, element->address);
    else if (element->reason == TP_ETM_ELEMENT_UNKNOWN_PATH)
        printf("%02x unknown %" PRIu64 "\n", id, element->value);
}

static bool on_elements(void *state, const struct tp_batch *batch, struct tp_error *err TP_UNUSED)
{
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_etm_element element = tp_etm_element_at(batch, row);
        const struct tp_etm_chunk *chunk = tp_etm_chunk_of(batch->stream, element.chunk);
        struct digest *digest = digest_of(state, chunk->configuration);

        for (size_t i = 0; i < element.blocks.count; i++) {
            const struct tp_etm_block *block =
                tp_etm_block_of(batch->stream, (uint32_t)element.blocks.items[i]);

            digest->ranges++;
            digest->instructions += block->instructions;
            digest->hash = (digest->hash * 31 + block->start) * 31 + block->end;
            if (!wants_digest)
                print_range(chunk->trace_id, block);
        }
        digest->exceptions += element.type == TP_ETM_ELEMENT_EXCEPTION;
        if (!wants_digest)
            print_element(chunk->trace_id, &element);
    }
    return true;
}

static bool end_stream(void *state, struct tp_error *err TP_UNUSED)
{
    struct listing *listing = state;
    uint32_t unit_count = listing->stream->defined[TP_KIND_ETM_CONFIGURATION];

    for (uint32_t unit = 1; wants_digest && unit <= unit_count; unit++) {
        const struct digest *digest = digest_of(listing, unit);

        printf("%s 0x%02x %" PRIu64 " %" PRIu64 " %" PRIu64 " %016" PRIx64 "\n",
               digest->buffer != NULL && digest->buffer[0] != '\0' ? digest->buffer : "-",
               tp_etm_configuration_of(listing->stream, unit)->trace_id, digest->ranges,
               digest->instructions, digest->exceptions, digest->hash);
    }
    return true;
}

static void close_stream(void *state)
{
    free(((struct listing *)state)->digests.items);
}

static const struct tp_stage stage = {
    .state_size = sizeof(struct listing),
    .keeps = TP_KINDS(ETM_CONFIGURATION) | TP_KINDS(ETM_CHUNK) | TP_KINDS(ETM_BLOCK),
    .open = open_stream,
    .handlers = {[TP_KIND_ETM_SESSION] = on_sessions, [TP_KIND_ETM_ELEMENT] = on_elements},
    .end = end_stream,
    .close = close_stream,
};

static const struct tp_tool tool = {
    .name = "etm-list",
    .summary = "print decoded ETM trace for tests",
    .description = "",
    .example = "  etm-tokenize snapshot | etm-decode | etm-list --digest\n",
    .options = options,
};

int main(int argc, char **argv)
{
    return tp_sink_main(&tool, &wants_digest, &stage, TP_WRITES_TEXT, argc, argv);
}
