#include "sources/art/full_buffer.h"

#include "base/memory.h"

enum { BUFFER_WORDS = 512 * 1024 };

/* The words that an event takes, which the trace does not tell. */
static const struct event_size {
    bool has_two_clocks;
    uint64_t entry;
    uint64_t exit;
} sizes[] = {
    /* In a 64-bit process. Later runtimes leave the method out of an exit. */
    {false, 2, 2},
    {false, 2, 1},
    {true, 3, 3},
    {true, 3, 2},

    /* In a 32-bit process, where wall time takes two words, and later CPU time does too. */
    {false, 3, 3},
    {false, 3, 2},
    {true, 4, 4},
    {true, 5, 5},
    {true, 5, 4},
};

bool tp_art_filled_buffer(struct tp_art_counts counts, bool has_two_clocks)
{
    for (size_t i = 0; i < TP_COUNT_OF(sizes); i++) {
        const struct event_size *size = &sizes[i];
        uint64_t words = counts.entries * size->entry + counts.exits * size->exit;
        uint64_t last = counts.ends_in_entry ? size->entry : size->exit;

        if (size->has_two_clocks == has_two_clocks && words > BUFFER_WORDS &&
            words - last <= BUFFER_WORDS)
            return true;
    }
    return false;
}
