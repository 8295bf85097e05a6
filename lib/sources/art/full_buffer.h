/* Recognises a buffered trace that stopped early without saying so.
 *
 * A recent runtime gives each thread a buffer of 524,288 words. When an event does not fit, it
 * records that one and stops listening to every thread, but leaves data-file-overflow=false
 * (TraceWriter::FlushAllThreadBuffers). The sign is a thread whose last event is that one. */
#ifndef TP_SOURCES_ART_FULL_BUFFER_H
#define TP_SOURCES_ART_FULL_BUFFER_H

#include <stdbool.h>
#include <stdint.h>

/* Of one thread. */
struct tp_art_counts {
    uint64_t entries;
    uint64_t exits;
    bool ends_in_entry;
};

bool tp_art_filled_buffer(struct tp_art_counts counts, bool has_two_clocks);

#endif
