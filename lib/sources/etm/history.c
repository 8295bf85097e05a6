#include "sources/etm/history.h"

#include "base/text.h"

/* A unit's next chunk begins with the first session after its latest chunk, or else straight after
 * that chunk. Later sessions do not count, as trace can wait in a shared buffer through several. */
struct tp_etm_unit_start {
    uint32_t moment;
    bool has_session;
};

static uint32_t now(const struct tp_etm_history *history)
{
    return (uint32_t)history->displacements.count;
}

bool tp_etm_is_same_load(const struct tp_mmap *a, const struct tp_mmap *b)
{
    bool ids_differ =
        a->build_id[0] != '\0' && b->build_id[0] != '\0' && !tp_equal(a->build_id, b->build_id);
    bool inodes_differ = a->inode != 0 && b->inode != 0 && a->inode != b->inode;

    return a->start - a->exact_offset == b->start - b->exact_offset && tp_equal(a->name, b->name) &&
           !ids_differ && !inodes_differ;
}

uint32_t tp_etm_history_latest(const struct tp_etm_history *history, int32_t pid)
{
    return (uint32_t)tp_map_get(&history->latest, (uint32_t)pid);
}

/* `newer` is what takes those addresses, or NULL. */
static void displace(struct tp_etm_history *history, const struct tp_spaces *spaces, int32_t pid,
                     struct tp_interval range, const struct tp_mmap *newer)
{
    while (range.start < range.end) {
        struct tp_interval span = tp_spaces_span(spaces, pid, range.start);
        const struct tp_mmap *older = span.value != 0 ? tp_spaces_row(spaces, span.value) : NULL;

        if (older != NULL && (older->executable || pid < 0) &&
            (newer == NULL || !tp_etm_is_same_load(older, newer))) {
            TP_PUSH(&history->displacements, (struct tp_etm_displacement){
                                                 .start = range.start,
                                                 .end = TP_MIN(span.end, range.end),
                                                 .row = (uint32_t)span.value,
                                                 .older = tp_etm_history_latest(history, pid),
                                             });
            tp_map_set(&history->latest, (uint32_t)pid, now(history));
        }
        range.start = span.end;
    }
}

void tp_etm_history_map(struct tp_etm_history *history, const struct tp_spaces *spaces,
                        const struct tp_mmap *mmap)
{
    if (mmap->type != TP_MMAP_KERNEL)
        displace(history, spaces, mmap->type == TP_MMAP_MODULE ? -1 : mmap->pid,
                 (struct tp_interval){mmap->start, mmap->end, 0}, mmap);
}

void tp_etm_history_change(struct tp_etm_history *history, const struct tp_spaces *spaces,
                           const struct tp_process_change *change)
{
    if (change->pid >= 0)
        displace(history, spaces, change->pid, (struct tp_interval){0, UINT64_MAX, 0}, NULL);
}

static struct tp_etm_unit_start *unit_of(struct tp_etm_history *history, uint32_t configuration)
{
    TP_EXTEND(&history->units, (size_t)configuration + 1);
    return &history->units.items[configuration];
}

/* A session with no time may have been made up for a capture that had none. */
void tp_etm_history_start_session(struct tp_etm_history *history,
                                  const struct tp_etm_session *session)
{
    struct tp_etm_unit_start *unit = unit_of(history, session->configuration);

    if (session->start_ts != 0 && !unit->has_session)
        *unit = (struct tp_etm_unit_start){now(history), .has_session = true};
}

/* A chunk that names its thread may come from a buffer of that thread's own. */
uint32_t tp_etm_history_start_of(struct tp_etm_history *history, const struct tp_etm_chunk *chunk)
{
    if (chunk->tid == 0)
        return unit_of(history, chunk->configuration)->moment;
    return (uint32_t)tp_map_get(&history->thread_starts,
                                tp_pair(chunk->configuration, (uint32_t)chunk->tid));
}

void tp_etm_history_end_chunk(struct tp_etm_history *history, const struct tp_etm_chunk *chunk)
{
    *unit_of(history, chunk->configuration) = (struct tp_etm_unit_start){.moment = now(history)};
    tp_map_set(&history->thread_starts, tp_pair(chunk->configuration, (uint32_t)chunk->tid),
               now(history));
}

void tp_etm_history_deinit(struct tp_etm_history *history)
{
    free(history->displacements.items);
    tp_map_deinit(&history->latest);
    free(history->units.items);
    tp_map_deinit(&history->thread_starts);
}
