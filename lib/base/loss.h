/* Counters of what was damaged, missing or left out, from which warnings are made. They travel in a
 * stream's end record. */
#ifndef TP_BASE_LOSS_H
#define TP_BASE_LOSS_H

#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"

enum tp_severity {
    TP_NOTE,    /* normal for the format: reports list it, nothing warns */
    TP_WARNING, /* one warning for each input, and a failure under --strict */
};

/* Define each as a static constant beside the code that counts it.
 *
 * Its message says how much is affected, then why, then what to do:
 *     "{#sample} {has|have} no function name: {detail} was not found. Give --symfs."
 *
 *     {#sample}         "1 sample", "412 samples", or "412 of 9,870 samples (4%)"
 *     {#entry|entries}  the same, for a noun with another plural
 *     {has|have}        the first if the count is 1, and otherwise the second
 *     {detail}          the detail; without this, any detail follows in parentheses
 */
struct tp_cause {
    const char *name; /* stable, for programs: "art_orphan_exit" */
    enum tp_severity severity;
    const char *message;
    bool uncounted;    /* for what happens at most once to an input, such as a cut */
    const char *stage; /* the stage to report it under; NULL for the running tool */
};

struct tp_loss {
    const struct tp_cause *cause;
    uint64_t count;
    uint64_t total; /* how many there were in all; 0 if unknown */
    char *detail;   /* an example, a place or a remedy; NULL if none */
};

/* Zeroed is empty. */
struct tp_losses {
    TP_VEC(struct tp_loss) list; /* in order of first occurrence */
};

/* Adds to a cause's counter. A count of 0 does nothing. */
void tp_lose(struct tp_losses *losses, const struct tp_cause *cause, uint64_t count);

/* The same, with a detail for the message. A cause keeps its first detail. */
void tp_lose_because(struct tp_losses *losses, const struct tp_cause *cause, uint64_t count,
                     const char *format, ...) TP_PRINTF(4, 5);

/* Says how many there were in all, so that the message gives a share. Call it after counting. */
void tp_loss_out_of(struct tp_losses *losses, const struct tp_cause *cause, uint64_t total);

uint64_t tp_loss_count(const struct tp_losses *losses, const struct tp_cause *cause);

void tp_losses_deinit(struct tp_losses *losses);

/* The input ends early or stops making sense, and what came before is kept. Every reader counts
 * that under this one cause, so that a cut file gives one warning, compressed or not. */
extern const struct tp_cause tp_cut_input;

#endif
