/* ETM recordings in perf.data, from Linux perf and simpleperf. units.h has their trace units,
 * and sources/perf/aux.h their bytes.
 *
 * An AUX record delimits one capture in its buffer's stream, with these flags:
 *
 *   0x001  trace was lost after it       0x002  overwrite mode: the position is that of its end
 *   0x004  it has gaps                   0x100  the packets of one CPU; otherwise frames
 *
 * A capture is written at the time of its AUX record, so it is decoded with the mappings that
 * there were at its end. An ITRACE_START record begins a session on its CPU. */
#ifndef TP_SOURCES_ETM_RECORDING_H
#define TP_SOURCES_ETM_RECORDING_H

#include "stream/input.h"

/* The caller has checked that the input is perf.data. */
TP_MUST_USE bool tp_tokenize_etm_recording(struct tp_input *input, struct tp_error *err);

#endif
