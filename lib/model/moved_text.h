/* Recognises code that a process moved to huge pages. It copies a binary's text, maps anonymous
 * memory at the same address, and copies the text back. The binary still names that code.
 *
 * A recording does not show munmap(), so anonymous memory at the address of a library may also be
 * new code in the place of an unloaded one. Each rule here needs evidence against that.
 *
 * A parameter for the mapping at some address is NULL if nothing is mapped there. */
#ifndef TP_MODEL_MOVED_TEXT_H
#define TP_MODEL_MOVED_TEXT_H

#include "base/ranges.h"
#include "stream/records.h"

/* The code of a process's executable, which is never unloaded. Zeroed is not yet known. */
struct tp_program_text {
    const struct tp_mmap *first; /* the first file that the process mapped as code */
    uint64_t start;
    uint64_t end;
};

/* Call it with each row that the process maps. The row must outlast `program`. */
void tp_track_program_text(struct tp_program_text *program, const struct tp_mmap *row);

/* Each returns the part of `mmap` that is a copy of the code of `below`, or an empty interval.
 * For a program, `below` is mapped at the first address that the two could share. For a library, it
 * is mapped at the start of `mmap`. */
struct tp_interval tp_moved_program_text(const struct tp_program_text *program,
                                         const struct tp_mmap *below, const struct tp_mmap *mmap);
struct tp_interval tp_moved_library_text(const struct tp_mmap *below, const struct tp_mmap *mmap);

/* A recorder that attaches after the move lists three mappings: the head of the text, the anonymous
 * middle, and the tail. If these are such, it widens `tail` to cover all three. */
void tp_rejoin_text(const struct tp_mmap *head, const struct tp_mmap *middle, struct tp_mmap *tail);

#endif
