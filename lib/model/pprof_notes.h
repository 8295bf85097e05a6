/* The comments that pprof-export writes, so that pprof-tokenize can restore events and weights.
 *
 * A sample type has only a name and a unit, so an export has a comment for each that says which
 * weight of which event it is: the mark, then the type, the weight and the event, each after a tab.
 * pprof keeps comments, and does not show those that start with '#'. */
#ifndef TP_MODEL_PPROF_NOTES_H
#define TP_MODEL_PPROF_NOTES_H

#define TP_PPROF_NOTE_MARK "#tracepipe"

/* In place of the weight `calls`, for calls that were inferred from samples. */
#define TP_PPROF_APPEARANCES "appearances"

/* The keys of the facts that carry a profile's heading through a stream. */
#define TP_FACT_PERIOD_TYPE "period_type"
#define TP_FACT_PERIOD_UNIT "period_unit"
#define TP_FACT_PERIOD "period"
#define TP_FACT_START_TIME "profile_time"  /* nanoseconds since 1970 */
#define TP_FACT_UNCOUNTED "counts_entries" /* no sample type counts samples */

#endif
