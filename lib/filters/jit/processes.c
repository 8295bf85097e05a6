#include "filters/jit/processes.h"

#include "filters/jit/binding.h"
#include "filters/jit/files.h"

static const struct tp_cause late_step = {
    .name = "jit_late_load",
    .severity = TP_WARNING,
    .message = "{#JIT code event} reached the jitdump after later samples had been named, so those "
               "samples may have wrong names. If the input is a pipe, save the recording first.",
};

bool tp_jit_processes_init(struct tp_jit_processes *processes, struct tp_stream *stream,
                           const struct tp_jit_options *options, struct tp_error *err)
{
    processes->book = (struct tp_code_book){
        .stream = stream,
        .losses = options->for_unwinding ? &processes->unreported : &stream->losses,
        .for_unwinding = options->for_unwinding,
        .show_tiers = options->tiers,
        .keep_code = options->keep_code,
        .now = INT64_MIN};
    processes->options = options;
    processes->may_be_live = tp_may_be_live(stream);
    return tp_jit_open_given_files(processes, err);
}

/* Forgets the files of a process, as if it were new. */
static void release_files(struct tp_jit_process *process)
{
    for (size_t i = 0; i < process->feeds.count; i++)
        tp_feed_destroy(process->feeds.items[i]);
    for (size_t i = 0; i < process->markers.count; i++)
        free(process->markers.items[i]);
    for (size_t i = 0; i < process->maps.count; i++)
        tp_untimed_destroy(process->maps.items[i]);
    free(process->dump_path);
    free(process->other_run);
    free(process->feeds.items);
    free(process->markers.items);
    free(process->maps.items);
    *process = (struct tp_jit_process){.pid = process->pid, .space = process->space};
}

void tp_jit_processes_deinit(struct tp_jit_processes *processes)
{
    for (size_t i = 0; i < processes->all.count; i++) {
        release_files(processes->all.items[i]);
        free(processes->all.items[i]);
    }
    for (size_t i = 0; i < processes->unclaimed.count; i++)
        tp_feed_destroy(processes->unclaimed.items[i]);
    free(processes->all.items);
    free(processes->unclaimed.items);
    free(processes->are_images.items);
    tp_interner_deinit(&processes->files);
    tp_losses_deinit(&processes->unreported);
    tp_map_deinit(&processes->inner_maps);
    tp_map_deinit(&processes->pids);
    tp_code_book_deinit(&processes->book);
}

struct tp_jit_process *tp_jit_process(struct tp_jit_processes *processes, int32_t pid)
{
    uint64_t number = tp_map_get(&processes->pids, (uint32_t)pid);

    if (number != 0)
        return processes->all.items[number - 1];

    struct tp_jit_process *process = TP_NEW(struct tp_jit_process);

    process->pid = pid;
    TP_PUSH(&processes->all, process);
    tp_map_set(&processes->pids, (uint32_t)pid, processes->all.count);
    return process;
}

/* V8 maps its builtins again, from its file, just before it logs them. An inexact clock could put
 * those loads before the mapping, so with such a clock nothing is evicted. */
static void evict_replaced(struct tp_jit_processes *processes, struct tp_jit_process *process,
                           const struct tp_mmap *mmap)
{
    struct tp_code_book *book = &processes->book;

    if (!tp_replaces_memory(book, &process->space, mmap))
        return;
    /* perf inject gives a load and the mapping of its file the same time, so that load stays. */
    if (mmap->ts > INT64_MIN)
        tp_jit_advance(processes, process, mmap->ts - 1);
    if (!book->has_rough_times)
        tp_evict_replaced(book, &process->space, mmap);
}

bool tp_jit_note_mmap(struct tp_jit_processes *processes, const struct tp_mmap *mmap)
{
    if (mmap->type == TP_MMAP_KERNEL || mmap->type == TP_MMAP_MODULE)
        return false;

    struct tp_jit_process *process = tp_jit_process(processes, mmap->pid);

    process->has_exited = false; /* the pid is in use again, though its fork was not recorded */
    evict_replaced(processes, process, mmap);

    bool is_marker = tp_jitdump_pid(mmap->name) != 0;
    bool is_image =
        !is_marker && !processes->book.for_unwinding && tp_maps_an_image(processes, mmap);
    enum tp_memory memory = tp_note_mapping(&processes->book, &process->space, mmap, is_image);

    if (memory == TP_MEMORY_FILE)
        process->last_file_address = mmap->start;
    if (process->inner_pid == 0)
        process->inner_pid = tp_own_pid_in(mmap->name);
    if (is_marker)
        tp_jit_bind_by_marker(processes, process, mmap);
    return is_marker || is_image || memory == TP_MEMORY_ANONYMOUS_CODE;
}

/* From here on, only a perf map tells what code there is. */
static void turn_to_map(struct tp_jit_processes *processes, struct tp_jit_process *process)
{
    process->has_broken_dump = true;
    if (processes->book.for_unwinding)
        return;
    tp_jit_consult_maps(processes, process, TP_MEMORY_ANONYMOUS_CODE);
    tp_evict_superseded(&processes->book, &process->space);
}

/* A forked child may go on writing to its parent's dump, under its own pid. */
static struct tp_jit_process *writer_of(const struct tp_jit_processes *processes,
                                        struct tp_jit_process *owner, int32_t pid)
{
    uint64_t number = pid == owner->pid ? 0 : tp_map_get(&processes->pids, (uint32_t)pid);
    struct tp_jit_process *writer = number == 0 ? NULL : processes->all.items[number - 1];

    return writer != NULL && writer->dump_owner == owner ? writer : owner;
}

static void advance_feed(struct tp_jit_processes *processes, struct tp_jit_process *process,
                         struct tp_feed *feed, int64_t ts)
{
    struct tp_code_book *book = &processes->book;
    const struct tp_code_step *step;

    if (process->round != processes->round)
        tp_feed_resume(feed, processes->has_ended);
    while ((step = tp_feed_next(feed, ts)) != NULL) {
        struct tp_jit_process *writer = writer_of(processes, process, step->pid);

        if (writer->is_sampled && step->ts < writer->latest_sample)
            tp_lose(book->losses, &late_step, 1);
        tp_take_step(book, &writer->space, step);

        /* V8 logs thousands of builtins, which lie in its binary and have names there too. */
        if (step->code != 0 &&
            tp_forest_at(&book->forest, &writer->space.memory, step->start) != TP_MEMORY_FILE)
            tp_add_cache(book, &writer->space,
                         (struct tp_jit_cache){.pid = writer->pid,
                                               .name = TP_DUMP_CACHE,
                                               .start = step->start,
                                               .end = tp_end_of(step->start, step->size)});
    }
    if (feed->is_broken && !process->has_broken_dump)
        turn_to_map(processes, process);
}

static enum tp_feed_lag advance_files(struct tp_jit_processes *processes,
                                      struct tp_jit_process *process, int64_t ts)
{
    enum tp_feed_lag worst = TP_FEED_CURRENT;

    for (size_t i = 0; i < process->feeds.count; i++) {
        advance_feed(processes, process, process->feeds.items[i], ts);

        enum tp_feed_lag lag = tp_feed_lag(process->feeds.items[i], ts);

        worst = TP_MAX(worst, lag);
    }
    for (size_t i = 0; i < process->maps.count && process->round != processes->round; i++)
        tp_untimed_read(process->maps.items[i], &process->space, process->pid);
    process->round = processes->round;
    return worst;
}

enum tp_feed_lag tp_jit_advance(struct tp_jit_processes *processes, struct tp_jit_process *process,
                                int64_t ts)
{
    if (processes->unclaimed.count > 0)
        tp_jit_bind_by_pid(processes, process, ts);

    struct tp_jit_process *owner = process->dump_owner;
    enum tp_feed_lag inherited =
        owner != NULL ? advance_files(processes, owner, ts) : TP_FEED_CURRENT;
    enum tp_feed_lag own = advance_files(processes, process, ts);

    return TP_MAX(inherited, own);
}

void tp_jit_note_process_change(struct tp_jit_processes *processes,
                                const struct tp_process_change *change)
{
    struct tp_jit_process *process = tp_jit_process(processes, change->pid);
    struct tp_jit_process *parent = NULL;

    processes->process_changes++;
    if (change->action == TP_PROCESS_CHANGE_EXIT) {
        /* What it wrote in an ancestor's dump must not be taken for the ancestor's own. */
        if (process->dump_owner != NULL)
            tp_jit_advance(processes, process, change->ts);
        process->has_exited = true;
        return;
    }
    if (change->action == TP_PROCESS_CHANGE_FORK) {
        parent = tp_jit_process(processes, change->parent);
        if (parent == process)
            return;
        tp_jit_advance(processes, parent, change->ts);
    }
    if (process->feeds.count > 0 || process->dump_owner != NULL)
        tp_jit_advance(processes, process, change->ts);
    tp_jit_count_faults(process);
    release_files(process);
    process->birth = change->ts;
    if (parent != NULL) {
        process->last_file_address = parent->last_file_address;
        process->dump_owner = parent->feeds.count > 0 ? parent : parent->dump_owner;
    }
    tp_restart_space(&processes->book, &process->space, parent != NULL ? &parent->space : NULL);
}

/* No other process writes in its dump, so that can be read to the end. */
static void drop_process(struct tp_jit_processes *processes, struct tp_jit_process *process)
{
    advance_files(processes, process, INT64_MAX);
    tp_jit_count_faults(process);
    release_files(process);
    tp_restart_space(&processes->book, &process->space, NULL);
    tp_map_set(&processes->pids, (uint32_t)process->pid, 0);
    free(process);
}

void tp_jit_drop_exited(struct tp_jit_processes *processes)
{
    struct tp_jit_process **all = processes->all.items;

    for (size_t i = 0; i < processes->all.count; i++)
        all[i]->has_heir = false;
    for (size_t i = 0; i < processes->all.count; i++) {
        if (all[i]->dump_owner != NULL)
            all[i]->dump_owner->has_heir = true;
    }

    size_t kept = 0;

    for (size_t i = 0; i < processes->all.count; i++) {
        struct tp_jit_process *process = all[i];

        if (process->has_exited && !process->has_heir &&
            !tp_jit_is_given_pid(processes, process->pid)) {
            drop_process(processes, process);
        } else {
            all[kept++] = process;
            tp_map_set(&processes->pids, (uint32_t)process->pid, kept);
        }
    }
    processes->all.count = kept;
}

void tp_jit_processes_finish(struct tp_jit_processes *processes)
{
    if (processes->all.count > 0)
        tp_jit_count_unused_files(processes);
    for (size_t i = 0; i < processes->unclaimed.count; i++)
        tp_jit_process(processes, processes->unclaimed.items[i]->dump.pid);
    for (size_t i = 0; i < processes->all.count; i++) {
        struct tp_jit_process *process = processes->all.items[i];

        tp_jit_advance(processes, process, INT64_MAX);
        tp_jit_count_faults(process);
        release_files(process);
    }
    for (size_t i = 0; i < processes->unclaimed.count; i++)
        tp_feed_count_losses(processes->unclaimed.items[i], false);
}
