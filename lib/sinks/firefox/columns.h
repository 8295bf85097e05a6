/* Each track's samples and markers, as the values of columns in the order that they are written. */
#ifndef TP_SINKS_FIREFOX_COLUMNS_H
#define TP_SINKS_FIREFOX_COLUMNS_H

#include "sinks/firefox/export.h"
#include "sinks/firefox/tables.h"

enum tp_firefox_column {
    TP_FIREFOX_SAMPLE_TIME,
    TP_FIREFOX_SAMPLE_STACK,
    TP_FIREFOX_SAMPLE_WEIGHT,
    TP_FIREFOX_SAMPLE_CPU, /* nanoseconds since the sample before; only if has_cpu */
    TP_FIREFOX_MARKER_NAME,
    TP_FIREFOX_MARKER_START,
    TP_FIREFOX_MARKER_END,
    TP_FIREFOX_MARKER_PHASE,
    TP_FIREFOX_MARKER_DATA,
};

/* What the data column holds. Every other holds one double, where NAN stands for null. */
struct tp_firefox_marker_data {
    double value; /* a counter's, or else the index of the label among the strings */
    enum tp_firefox_row_kind kind;
};

struct tp_firefox_track_sums {
    size_t samples;
    size_t markers;
    size_t weighted_samples;
};

struct tp_firefox_columns {
    struct tp_sorter *values;           /* by tp_pair(track, column) */
    struct tp_firefox_track_sums *sums; /* by track */
    struct tp_firefox_tables tables;
    double interval; /* the usual time between samples; times are in milliseconds */
    double end;
    bool has_made_up_times;
    bool has_cpu;
};

/* Fills *columns from the exporter's rows, which it uses up. */
void tp_firefox_columns_init(struct tp_firefox_columns *columns, struct tp_firefox_export *exporter,
                             const struct tp_measure *measure);
void tp_firefox_columns_deinit(struct tp_firefox_columns *columns);

#endif
