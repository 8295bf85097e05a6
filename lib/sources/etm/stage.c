#include "sources/etm/stage.h"

#include "base/platform.h"
#include "sources/etm/decoder.h"

struct decoding {
    struct tp_stream *stream;
    TP_VEC(struct tp_etm_decoder *) decoders; /* by configuration; NULL between its chunks */
    struct tp_etm_rows rows;
};

static bool open_stream(void *state, struct tp_stream *stream, struct tp_error *err TP_UNUSED)
{
    struct tp_etm_choices *choices = stream->context;
    struct decoding *decoding = state;

    decoding->stream = stream;
    decoding->rows.graph.keeps_blocks = choices->lists_instructions;
    tp_etm_graph_init(&decoding->rows.graph, stream);
    decoding->rows.graph.code.finder = &choices->finder;
    decoding->rows.graph.code.layout.trusts_files = choices->trusts_files;
    return true;
}

static void close_stream(void *state)
{
    struct decoding *decoding = state;

    for (size_t i = 0; i < decoding->decoders.count; i++)
        tp_etm_decoder_destroy(decoding->decoders.items[i]);
    free(decoding->decoders.items);
    tp_etm_graph_deinit(&decoding->rows.graph);
    tp_threads_deinit(&decoding->rows.threads);
}

/* Only rows that have a handler are merged by time. Without this one, samples would be passed on
 * before the mappings that the reader holds back for on_code(). */
static bool pass_on(void *state TP_UNUSED, const struct tp_batch *batch, struct tp_error *err)
{
    return tp_forward(batch, err);
}

static bool on_threads(void *state, const struct tp_batch *batch, struct tp_error *err)
{
    struct decoding *decoding = state;

    if (!tp_forward(batch, err))
        return false;
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_thread thread = tp_thread_at(batch, row);

        thread.id = tp_renumbered(decoding->stream, TP_KIND_THREAD, thread.id);
        tp_etm_add_thread(&decoding->rows, &thread);
    }
    return true;
}

static bool on_code(void *state, const struct tp_batch *batch, struct tp_error *err)
{
    struct decoding *decoding = state;

    tp_etm_code_apply(&decoding->rows.graph.code, batch);
    return batch->schema->kind == TP_KIND_ETM_IMAGE || tp_forward(batch, err);
}

static bool on_sessions(void *state, const struct tp_batch *batch, struct tp_error *err)
{
    struct decoding *decoding = state;

    tp_prefer_huge_pages(16 * TP_MIB); /* there is trace to decode, so the graph will grow */
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_etm_session session = tp_etm_session_at(batch, row);

        tp_etm_history_start_session(&decoding->rows.graph.code.history, &session);
    }
    return tp_forward(batch, err);
}

/* The last piece of a chunk ends its decoder. */
static void decode(struct decoding *decoding, struct tp_etm_decoder **decoder,
                   struct tp_bytes piece, enum tp_etm_data_then then)
{
    struct tp_etm_code *code = &decoding->rows.graph.code;
    const struct tp_etm_chunk *chunk =
        tp_etm_chunk_of(decoding->stream, tp_etm_decoder_chunk(*decoder));

    tp_etm_code_select(code, chunk);
    tp_etm_decode(*decoder, piece, then);
    if (then != TP_ETM_DATA_LAST)
        return;
    tp_etm_history_end_chunk(&code->history, chunk);
    tp_etm_decoder_destroy(*decoder);
    *decoder = NULL;
}

static bool on_data(void *state, const struct tp_batch *batch, struct tp_error *err)
{
    struct decoding *decoding = state;

    TP_EXTEND(&decoding->decoders, (size_t)batch->stream->defined[TP_KIND_ETM_CONFIGURATION] + 1);
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_etm_data data = tp_etm_data_at(batch, row);
        const struct tp_etm_chunk *chunk = tp_etm_chunk_of(decoding->stream, data.chunk);
        struct tp_etm_decoder **decoder = &decoding->decoders.items[chunk->configuration];

        if (chunk->configuration == 0)
            return tp_fail(err, "an etm_data row has no chunk, or its chunk no configuration");
        if (*decoder != NULL && tp_etm_decoder_chunk(*decoder) != data.chunk)
            decode(decoding, decoder, (struct tp_bytes){0}, TP_ETM_DATA_LAST);
        if (*decoder == NULL)
            *decoder = tp_etm_decoder_create(&decoding->rows, chunk, err);
        if (*decoder == NULL)
            return false;
        decode(decoding, decoder, data.bytes, data.then);
    }
    return true;
}

static bool end_stream(void *state, struct tp_error *err TP_UNUSED)
{
    struct decoding *decoding = state;
    const struct tp_etm_choices *choices = decoding->stream->context;
    bool shows = choices->show_summary != NULL && decoding->decoders.count > 0;
    struct tp_buffer table = {0};

    for (size_t i = 0; i < decoding->decoders.count; i++)
        if (decoding->decoders.items[i] != NULL)
            decode(decoding, &decoding->decoders.items[i], (struct tp_bytes){0}, TP_ETM_DATA_LAST);
    tp_etm_summarise(&decoding->rows.graph.code, &table);
    if (shows)
        choices->show_summary(decoding->stream, tp_buffer_string(&table));
    tp_buffer_deinit(&table);
    return true;
}

struct tp_stage tp_etm_stage(struct tp_etm_choices *choices)
{
    return (struct tp_stage){
        .context = choices,
        .state_size = sizeof(struct decoding),
        .keeps = TP_KINDS(ETM_CONFIGURATION) | TP_KINDS(ETM_CHUNK),
        .renumbers = TP_KINDS(THREAD) | TP_KINDS(MAPPING) | TP_KINDS(ETM_BLOCK),
        .open = open_stream,
        .handlers =
            {
                [TP_KIND_ETM_SESSION] = on_sessions,
                [TP_KIND_THREAD] = on_threads,
                [TP_KIND_MMAP] = on_code,
                [TP_KIND_PROCESS_CHANGE] = on_code,
                [TP_KIND_ETM_IMAGE] = on_code,
                [TP_KIND_ETM_DATA] = on_data,
            },
        .otherwise = pass_on,
        .end = end_stream,
        .close = close_stream,
    };
}
