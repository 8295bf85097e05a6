/* Counts for the warnings of a source: the unread parts of a recording, by name, and the totals
 * that turn "3 samples" into "3 of 40 samples". */
#ifndef TP_SOURCES_COMMON_TALLY_H
#define TP_SOURCES_COMMON_TALLY_H

#include "base/buffer.h"
#include "base/intern.h"
#include "base/loss.h"

/* Zeroed is empty. */
struct tp_tally {
    struct tp_interner names;
    TP_VEC(uint64_t) counts; /* by id in `names` */
};

void tp_tally_add(struct tp_tally *tally, const char *name, uint64_t count);

/* Appends a list such as "12 sys_enter, 1 kfree", and returns the sum of its counts. */
uint64_t tp_append_tally(struct tp_buffer *list, const struct tp_tally *tally);

/* Counts them all under `cause`, with that list as the detail. */
void tp_tally_report(const struct tp_tally *tally, const struct tp_cause *cause,
                     struct tp_losses *losses);

void tp_tally_deinit(struct tp_tally *tally);

/* Gives `total` to every warning so far that counts `noun` and has no total yet. `noun` is as in
 * the message's {#...}. */
void tp_set_loss_totals(struct tp_losses *losses, const char *noun, uint64_t total);

#endif
