#include "model/moved_text.h"

#include "base/limits.h"
#include "base/text.h"
#include "model/mapping_name.h"

#define HUGE_PAGE_SIZE (2 * TP_MIB)

static bool is_file_code(const struct tp_mmap *mmap)
{
    return mmap != NULL && mmap->type == TP_MMAP_USER && mmap->executable &&
           !tp_names_no_file(mmap->name);
}

/* libhugetlbfs gets its pages by way of a temporary file. */
static bool is_anonymous(const struct tp_mmap *mmap)
{
    return mmap->type == TP_MMAP_USER &&
           (!tp_maps_a_file(mmap) || tp_starts_with(tp_base_name(mmap->name), "libhugetlbfs.tmp."));
}

/* Tells whether both are parts of one file, loaded once. */
static bool is_same_load(const struct tp_mmap *a, const struct tp_mmap *b)
{
    return a->start - a->exact_offset == b->start - b->exact_offset && tp_equal(a->name, b->name);
}

/* The executable comes first, both from the kernel and in a list of mappings by address. A library
 * is first only if the recording missed the start of the process. */
void tp_track_program_text(struct tp_program_text *program, const struct tp_mmap *row)
{
    if (!is_file_code(row))
        return;
    if (program->first == NULL) {
        *program = (struct tp_program_text){.first = row};
        if (strstr(tp_base_name(row->name), ".so") == NULL)
            *program = (struct tp_program_text){row, row->start, row->end};
    } else if (program->end != 0 && is_same_load(program->first, row)) {
        program->start = TP_MIN(program->start, row->start);
        program->end = TP_MAX(program->end, row->end);
    }
}

struct tp_interval tp_moved_program_text(const struct tp_program_text *program,
                                         const struct tp_mmap *below, const struct tp_mmap *mmap)
{
    struct tp_interval shared = {.start = TP_MAX(mmap->start, program->start),
                                 .end = TP_MIN(mmap->end, program->end)};

    if (shared.start < shared.end && is_anonymous(mmap) && is_file_code(below) &&
        is_same_load(program->first, below))
        return shared;
    return (struct tp_interval){0};
}

/* The copy must be exactly the huge pages that fit in the library's text. */
struct tp_interval tp_moved_library_text(const struct tp_mmap *below, const struct tp_mmap *mmap)
{
    bool is_whole_pages = mmap->start % HUGE_PAGE_SIZE == 0 && mmap->end % HUGE_PAGE_SIZE == 0;

    if (is_whole_pages && is_anonymous(mmap) && is_file_code(below) &&
        mmap->start - below->start < HUGE_PAGE_SIZE && below->end - mmap->end < HUGE_PAGE_SIZE)
        return (struct tp_interval){.start = mmap->start, .end = mmap->end};
    return (struct tp_interval){0};
}

void tp_rejoin_text(const struct tp_mmap *head, const struct tp_mmap *middle, struct tp_mmap *tail)
{
    if (is_file_code(head) && head->end == middle->start && middle->end == tail->start &&
        middle->executable && is_anonymous(middle) && is_file_code(tail) &&
        is_same_load(head, tail)) {
        tail->start = head->start;
        tail->exact_offset = head->exact_offset;
    }
}
