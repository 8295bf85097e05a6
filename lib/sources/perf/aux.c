#include "sources/perf/aux.h"

#include <unistd.h>

#include "base/decompress.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/ranges.h"
#include "sources/perf/reader.h"

#define PIECE_SIZE (64 * TP_KIB)

enum { MOST_PADDING = 7 };

static const struct tp_cause damaged_payload = {
    .name = "perf_damaged_payload",
    .severity = TP_WARNING,
    .message = "{#compressed chunk} of the hardware trace {is|are} damaged, and could not be "
               "read to the end.",
};

static struct tp_cursor read_input(struct tp_perf_aux *aux, uint64_t offset, uint64_t size)
{
    size = TP_MIN(size, PIECE_SIZE);
    aux->piece.size = 0;

    uint8_t *bytes = tp_buffer_extend(&aux->piece, size);

    return tp_cursor_over(bytes, tp_source_read_at(aux->container->source, offset, bytes, size));
}

static bool fail_scratch(struct tp_error *err)
{
    return tp_fail_errno(err, tp_scratch_folder(), "cannot keep the unpacked trace in TMPDIR");
}

/* Appends the frame at `offset` to the file of unpacked slices. Padding may follow it. */
static bool unpack(struct tp_perf_aux *aux, uint64_t offset, uint64_t size,
                   struct tp_losses *losses, struct tp_error *err)
{
    if (aux->unpacked == NULL)
        aux->unpacked = fdopen(tp_open_scratch(), "w+");
    if (aux->unpacked == NULL)
        return fail_scratch(err);

    struct tp_decompressor *decompressor = tp_decompressor_create(TP_CODEC_ZSTD);
    uint8_t *plain = tp_resize(NULL, PIECE_SIZE, 1);
    struct tp_cursor input = {0};
    bool is_past_ratio = false;

    while (tp_decompressor_damage(decompressor) == NULL && !is_past_ratio) {
        size_t produced = tp_decompress(decompressor, &input, plain, PIECE_SIZE);

        aux->unpacked_size += fwrite(plain, 1, produced, aux->unpacked);
        is_past_ratio = tp_is_past_ratio(offset - input.left, aux->unpacked_size);
        if (produced > 0)
            continue;
        input = read_input(aux, offset, size);
        if (input.left == 0)
            break;
        offset += input.left;
        size -= input.left;
    }
    tp_lose(losses, &damaged_payload,
            !tp_decompressor_was_complete(decompressor) &&
                tp_decompressor_damage(decompressor) != NULL);
    free(plain);
    tp_decompressor_destroy(decompressor);
    if (is_past_ratio)
        return tp_fail_at(err, offset - input.left, TP_RATIO_TEXT);
    return (fflush(aux->unpacked) == 0 && !ferror(aux->unpacked)) || fail_scratch(err);
}

static uint64_t buffer_of(bool is_per_thread, int32_t cpu, int32_t tid)
{
    return tp_pair(is_per_thread, (uint32_t)(is_per_thread ? tid : cpu));
}

bool tp_perf_aux_add(struct tp_perf_aux *aux, const struct tp_perf_record *record,
                     struct tp_losses *losses, struct tp_error *err)
{
    struct tp_cursor body = record->body;
    uint64_t size = tp_u64(&body);
    struct tp_perf_slice slice = {.start = tp_u64(&body), .offset = record->end_offset};

    tp_skip(&body, sizeof(uint64_t) + sizeof(uint32_t)); /* the reference and the index */

    int32_t tid = (int32_t)tp_u32(&body);
    int32_t cpu = (int32_t)tp_u32(&body);
    uint64_t data_end = TP_MIN(aux->container->data_end, tp_source_size(aux->container->source));

    if (body.overrun) {
        tp_perf_lose_record(losses, record);
        return true;
    }
    if (size > data_end - slice.offset) {
        size = data_end - slice.offset;
        if (size < TP_CODEC_MAGIC_SIZE) /* too little to tell whether it is compressed */
            return true;
    }
    if (tp_codec_of(read_input(aux, slice.offset, TP_MIN(size, TP_CODEC_MAGIC_SIZE))) ==
        TP_CODEC_ZSTD) {
        slice.is_unpacked = true;
        slice.offset = aux->unpacked_size;
        if (!unpack(aux, record->end_offset, size, losses, err))
            return false;
        size = aux->unpacked_size - slice.offset;
    }
    aux->is_per_thread = cpu < 0;
    slice.buffer = buffer_of(aux->is_per_thread, cpu, tid);
    slice.end = tp_end_of(slice.start, size);
    TP_PUSH(&aux->slices, slice);
    return true;
}

static int by_place(const void *a, const void *b)
{
    const struct tp_perf_slice *x = a;
    const struct tp_perf_slice *y = b;

    if (x->buffer != y->buffer)
        return TP_COMPARE(x->buffer, y->buffer);
    if (x->start != y->start)
        return TP_COMPARE(x->start, y->start);
    return x->end != y->end ? TP_COMPARE(x->end, y->end) : TP_COMPARE(x->offset, y->offset);
}

uint64_t tp_perf_aux_finish(struct tp_perf_aux *aux)
{
    uint64_t total = 0;
    size_t kept = 0;

    TP_SORT(&aux->slices, by_place);
    for (size_t i = 0; i < aux->slices.count; i++) {
        struct tp_perf_slice slice = aux->slices.items[i];

        /* What overlaps the next slice is padding, or in overwrite mode a second copy. */
        if (i + 1 < aux->slices.count && aux->slices.items[i + 1].buffer == slice.buffer)
            slice.end = TP_MIN(slice.end, aux->slices.items[i + 1].start);
        if (slice.start < slice.end)
            aux->slices.items[kept++] = slice;
        total += TP_MAX(slice.end - slice.start, MOST_PADDING) - MOST_PADDING;
    }
    aux->slices.count = kept;
    return total;
}

uint64_t tp_perf_aux_buffer(const struct tp_perf_aux *aux, const struct tp_perf_record *record)
{
    return buffer_of(aux->is_per_thread, record->cpu, record->tid);
}

const struct tp_perf_slice *tp_perf_aux_find(const struct tp_perf_aux *aux, uint64_t buffer,
                                             uint64_t position)
{
    size_t low = 0;
    size_t high = aux->slices.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const struct tp_perf_slice *slice = &aux->slices.items[middle];

        if (slice->buffer < buffer || (slice->buffer == buffer && slice->end <= position))
            low = middle + 1;
        else
            high = middle;
    }
    if (low == aux->slices.count || aux->slices.items[low].buffer != buffer)
        return NULL;
    return &aux->slices.items[low];
}

bool tp_perf_aux_read(struct tp_perf_aux *aux, const struct tp_perf_slice *slice, uint64_t position,
                      uint64_t end, struct tp_cursor *bytes, struct tp_error *err)
{
    uint64_t offset = slice->offset + (position - slice->start);
    size_t size = TP_MIN(TP_MIN(end, slice->end) - position, PIECE_SIZE);

    if (!slice->is_unpacked) {
        *bytes = read_input(aux, offset, size);
        return bytes->left == size || tp_fail_at(err, offset, "cannot read the trace");
    }
    aux->piece.size = 0;

    uint8_t *room = tp_buffer_extend(&aux->piece, size);

    *bytes = tp_cursor_over(room, size);
    return pread(fileno(aux->unpacked), room, size, (off_t)offset) == (ssize_t)size ||
           fail_scratch(err);
}

void tp_perf_aux_deinit(struct tp_perf_aux *aux)
{
    if (aux->unpacked != NULL)
        fclose(aux->unpacked);
    tp_buffer_deinit(&aux->piece);
    free(aux->slices.items);
}
