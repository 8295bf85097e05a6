#include "sources/common/threads.h"

#include "base/text.h"
#include "model/names.h"

void tp_threads_deinit(struct tp_threads *threads)
{
    free(threads->tracks.items);
    free(threads->removed.items);
    tp_map_deinit(&threads->by_pid);
    tp_map_deinit(&threads->by_tid);
    tp_map_deinit(&threads->by_pid_and_tid);
    tp_map_deinit(&threads->by_parent_and_name);
    tp_map_deinit(&threads->comms);
    tp_interner_deinit(&threads->names);
}

/* Finding and adding */

uint32_t tp_add_track(struct tp_threads *threads, struct tp_track track)
{
    if (threads->removed.count > 0) {
        uint32_t index = threads->removed.items[--threads->removed.count];

        *tp_track_at(threads, index) = track;
        return index;
    }
    TP_EXTEND(&threads->tracks, 1); /* track 0 stands for none */
    TP_PUSH(&threads->tracks, track);
    return (uint32_t)threads->tracks.count - 1;
}

static uint32_t add_indexed(struct tp_threads *threads, struct tp_map *index, uint64_t key,
                            struct tp_track track)
{
    uint32_t added = tp_add_track(threads, track);

    tp_map_set(index, key, added);
    return added;
}

static uint32_t add_process(struct tp_threads *threads, int32_t pid, uint32_t pid_reuse)
{
    return add_indexed(
        threads, &threads->by_pid, (uint32_t)pid,
        (struct tp_track){.type = TP_TRACK_PROCESS, .id = pid, .pid_reuse = pid_reuse});
}

static uint32_t add_thread(struct tp_threads *threads, int32_t tid)
{
    return add_indexed(
        threads, &threads->by_tid, (uint32_t)tid,
        (struct tp_track){.type = TP_TRACK_THREAD, .id = tid, .parent_is_guess = true});
}

static uint32_t adopt_thread(struct tp_threads *threads, uint32_t process, uint32_t track)
{
    struct tp_track *thread = tp_track_at(threads, track);
    int32_t pid = tp_track_at(threads, process)->id;

    thread->parent = process;
    thread->parent_is_guess = false;
    tp_map_set(&threads->by_pid_and_tid, tp_pair((uint32_t)pid, (uint32_t)thread->id), track);
    return track;
}

uint32_t tp_process_track(struct tp_threads *threads, int32_t pid)
{
    uint32_t track = (uint32_t)tp_map_get(&threads->by_pid, (uint32_t)pid);

    return track != 0 ? track : add_process(threads, pid, 0);
}

/* A tid alone is not enough, because processes in a sandbox count theirs from 1. */
uint32_t tp_thread_track(struct tp_threads *threads, int32_t pid, int32_t tid)
{
    uint64_t key = tp_pair((uint32_t)pid, (uint32_t)tid);
    uint32_t track = (uint32_t)tp_map_get(&threads->by_pid_and_tid, key);

    if (track != 0 && !tp_track_at(threads, tp_track_at(threads, track)->parent)->is_replaced)
        return track;

    uint32_t process = tp_process_track(threads, pid);

    track = (uint32_t)tp_map_get(&threads->by_tid, (uint32_t)tid);
    if (!tp_track_at(threads, track)->parent_is_guess)
        track = add_thread(threads, tid);
    return adopt_thread(threads, process, track);
}

uint32_t tp_tid_track(struct tp_threads *threads, int32_t tid, int32_t likely_pid)
{
    uint32_t track = (uint32_t)tp_map_get(&threads->by_tid, (uint32_t)tid);

    if (track == 0)
        track = add_thread(threads, tid);
    if (likely_pid != 0 && tp_track_at(threads, track)->parent == 0) {
        uint32_t process = tp_process_track(threads, likely_pid);

        tp_track_at(threads, track)->parent = process;
    }
    return track;
}

uint32_t tp_named_track(struct tp_threads *threads, uint32_t parent, const char *name)
{
    uint32_t name_id = tp_intern(&threads->names, name, strlen(name));
    uint64_t key = tp_pair(parent, name_id);
    uint32_t track = (uint32_t)tp_map_get(&threads->by_parent_and_name, key);

    if (track != 0)
        return track;
    return add_indexed(
        threads, &threads->by_parent_and_name, key,
        (struct tp_track){.parent = parent, .name = tp_interned(&threads->names, name_id)});
}

/* A later track may have taken the key. */
static void remove_from_index(struct tp_map *index, uint64_t key, uint32_t track)
{
    if (tp_map_get(index, key) == track)
        tp_map_set(index, key, 0);
}

void tp_remove_track(struct tp_threads *threads, uint32_t track)
{
    const struct tp_track *about = tp_track_at(threads, track);
    uint32_t id = (uint32_t)about->id;
    uint32_t pid = (uint32_t)tp_track_at(threads, about->parent)->id;

    remove_from_index(about->type == TP_TRACK_THREAD ? &threads->by_tid : &threads->by_pid, id,
                      track);
    remove_from_index(&threads->by_pid_and_tid, tp_pair(pid, id), track);
    TP_PUSH(&threads->removed, track);
}

uint32_t tp_reuse_id(struct tp_threads *threads, uint32_t track)
{
    struct tp_track old = *tp_track_at(threads, track);

    if (old.type == TP_TRACK_THREAD)
        return adopt_thread(threads, old.parent, add_thread(threads, old.id));
    tp_track_at(threads, track)->is_replaced = true;
    return add_process(threads, old.id, old.pid_reuse + 1);
}

uint32_t tp_track_owner(const struct tp_threads *threads, uint32_t track, enum tp_track_type type)
{
    /* The limit also ends a loop of parents. */
    for (int depth = 0; track != 0 && depth < TP_MAX_TRACK_NESTING; depth++) {
        const struct tp_track *about = tp_track_at(threads, track);

        if (about->type == type)
            return track;
        track = about->same_as != 0 ? about->same_as : about->parent;
    }
    return 0;
}

/* Names and rows */

void tp_name_track(struct tp_threads *threads, uint32_t track, const char *name)
{
    if (name != NULL)
        tp_track_at(threads, track)->name = tp_intern_string(&threads->names, name);
}

void tp_set_comm(struct tp_threads *threads, int32_t tid, const char *comm)
{
    if (tid != 0 && comm != NULL && comm[0] != '\0')
        tp_map_set(&threads->comms, (uint32_t)tid, tp_intern(&threads->names, comm, strlen(comm)));
}

static const char *fallback_name(const struct tp_threads *threads, const struct tp_thread *row)
{
    uint32_t comm = (uint32_t)tp_map_get(&threads->comms, (uint32_t)row->tid);

    if (comm != 0)
        return tp_interned(&threads->names, comm);
    if (row->is_main && row->process != NULL)
        return tp_base_name(row->process);
    return row->pid == 0 && row->tid == 0 ? TP_IDLE_THREAD : NULL;
}

struct tp_thread tp_describe_track(const struct tp_threads *threads, uint32_t track)
{
    static const char *const async_label[] = {TP_ASYNC_LABEL};
    const struct tp_track *about = tp_track_at(threads, track);
    const struct tp_track *thread =
        tp_track_at(threads, tp_track_owner(threads, track, TP_TRACK_THREAD));
    const struct tp_track *process =
        tp_track_at(threads, tp_track_owner(threads, track, TP_TRACK_PROCESS));
    struct tp_thread row = {.id = about->row,
                            .pid = process->id,
                            .tid = thread->id,
                            .process = process->name,
                            .pid_reuse = process->pid_reuse};

    if (about == thread) {
        row.is_main = thread->is_main || (row.tid == row.pid && row.tid != 0);
        row.name = thread->name != NULL ? thread->name : fallback_name(threads, &row);
    } else {
        row.name = about->name != NULL ? about->name : about->first_slice;
        row.labels = (struct tp_texts){async_label, TP_COUNT_OF(async_label)};
    }
    return row;
}
