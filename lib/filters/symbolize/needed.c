#include "filters/symbolize/needed.h"

#include <sys/stat.h>

#include "base/text.h"
#include "binary/identity.h"
#include "binary/places.h"
#include "model/mapping_name.h"
#include "stream/records.h"

struct gatherer {
    struct tp_interner *all_paths;
    TP_VEC(bool) touched; /* by mapping */
    struct tp_interner paths;
};

static bool climbs(const char *path)
{
    return tp_starts_with(path, "../") || strstr(path, "/../") != NULL;
}

/* The list goes to cp or tar, which would read a device or FIFO, take a leading dash for an option,
 * and follow `..` out of the folder that they write. */
static void add_path(struct gatherer *gatherer, const char *path)
{
    struct stat status;

    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return;

    char *safe =
        climbs(path) ? realpath(path, NULL) : tp_format("%s%s", path[0] == '-' ? "./" : "", path);

    if (safe != NULL)
        tp_intern_string(&gatherer->paths, safe);
    free(safe);
}

static bool on_facts(void *state, const struct tp_batch *batch, struct tp_error *err TP_UNUSED)
{
    struct gatherer *gatherer = state;

    for (size_t row = 0; row < batch->count; row++) {
        struct tp_fact fact = tp_fact_at(batch, row);

        if (tp_equal(fact.key, "needed_file"))
            add_path(gatherer, fact.value);
    }
    return true;
}

/* A file that has changed is left out, since nothing would check its copy under --symfs. */
static void add_binary(struct gatherer *gatherer, const struct tp_mapping *mapping,
                       const struct tp_stream *stream)
{
    bool has_file = mapping->type == TP_MAPPING_USER || mapping->type == TP_MAPPING_MODULE;
    char *path = has_file ? tp_mapped_path(mapping->name) : NULL;

    if (path != NULL && !tp_identify(mapping, stream).has_changed)
        add_path(gatherer, path);
    if (mapping->type == TP_MAPPING_KERNEL || mapping->type == TP_MAPPING_MODULE)
        tp_intern_string(&gatherer->paths, TP_RUNNING_KALLSYMS);
    free(path);
}

static bool on_frames(void *state, const struct tp_batch *batch, struct tp_error *err TP_UNUSED)
{
    struct gatherer *gatherer = state;

    for (size_t row = 0; row < batch->count; row++) {
        uint32_t mapping = tp_frame_at(batch, row).mapping;

        TP_EXTEND(&gatherer->touched, (size_t)mapping + 1);
        if (!gatherer->touched.items[mapping])
            add_binary(gatherer, tp_mapping_of(batch->stream, mapping), batch->stream);
        gatherer->touched.items[mapping] = true;
    }
    return true;
}

static bool on_open(void *state, struct tp_stream *stream, struct tp_error *err TP_UNUSED)
{
    ((struct gatherer *)state)->all_paths = stream->context;
    return true;
}

static bool on_end(void *state, struct tp_error *err TP_UNUSED)
{
    const struct gatherer *gatherer = state;

    for (uint32_t id = 1; id <= gatherer->paths.keys.count; id++)
        tp_intern_string(gatherer->all_paths, tp_interned(&gatherer->paths, id));
    return true;
}

static void on_close(void *state)
{
    struct gatherer *gatherer = state;

    free(gatherer->touched.items);
    tp_interner_deinit(&gatherer->paths);
}

struct tp_stage tp_needed_stage(struct tp_interner *all_paths)
{
    return (struct tp_stage){
        .context = all_paths,
        .state_size = sizeof(struct gatherer),
        .keeps = TP_KINDS(MAPPING),
        .open = on_open,
        .handlers = {[TP_KIND_FACT] = on_facts, [TP_KIND_FRAME] = on_frames},
        .end = on_end,
        .close = on_close,
    };
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

void tp_print_needed(const struct tp_interner *all_paths, FILE *file)
{
    TP_VEC(const char *) paths = {0};
    struct tp_buffer line = {0};

    for (uint32_t id = 1; id <= all_paths->keys.count; id++)
        TP_PUSH(&paths, tp_interned(all_paths, id));
    TP_SORT(&paths, compare_paths);
    for (size_t i = 0; i < paths.count; i++) {
        line.size = 0;
        tp_append_printable(&line, paths.items[i]);
        fprintf(file, "%s\n", tp_buffer_string(&line));
    }
    tp_buffer_deinit(&line);
    free(paths.items);
}
