/* Trace snapshots: the folders that Arm's debuggers and CoreSight libraries save.
 *
 *   snapshot.ini  [device_list]         each value names a device's file
 *                 [trace]               metadata = the trace file
 *   trace file    [trace_buffers]       buffers = the sections that describe one each
 *                 [a buffer's section]  name, file, format
 *                 [source_buffers]      source = buffer
 *                 [core_trace_sources]  core = source; a core may have several
 *   a device      [device]              name, class (core or trace_source), type
 *                 [regs]                a source's registers
 *                 [dump...]             a core's memory: file, address, and perhaps offset, length
 *
 * A buffer's format is `source_data` (one source, unframed), `coresight` (aligned frames) or
 * `dstream_coresight` (a trace port's frames, in 512-byte blocks that each end with 8 bytes of the
 * probe's own). Its memory is the dumps of all its cores. */
#ifndef TP_SOURCES_ETM_SNAPSHOT_H
#define TP_SOURCES_ETM_SNAPSHOT_H

#include "sources/etm/folder.h"
#include "stream/input.h"

/* Writes the buffer named `buffer_name`, or all if that is NULL, each as a set of its own. */
TP_MUST_USE bool tp_tokenize_snapshot(struct tp_input *input, const char *folder,
                                      const char *buffer_name, struct tp_error *err);

#endif
