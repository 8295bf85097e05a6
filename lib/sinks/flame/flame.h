/* A flame graph, ready to be written as a page or as SVG. Start it zeroed, set `title`, add the
 * measures, then profiles and facts, and write it. */
#ifndef TP_SINKS_FLAME_FLAME_H
#define TP_SINKS_FLAME_FLAME_H

#include <stdio.h>

#include "profile/measure.h"

enum { TP_FLAME_BASE, TP_FLAME_NEW }; /* the measures of a differential graph */

struct tp_flame_measure {
    struct tp_measure about;
    const char *event_name;
    TP_VEC(double) selves; /* by cell */
};

/* Frames, lines and threads are interned as bytes, so they have interned strings and no padding. */
struct tp_flame_frame {
    const char *name;
    const char *place; /* the binary, else the source file, else "" */
    uint32_t type;     /* enum tp_frame_type */
    uint32_t is_root;  /* it names a thread or a process */
};

struct tp_flame_line {
    const char *file;
    uint64_t number;
};

/* A process's threads of one name are one thread here, but its main thread stays apart. */
struct tp_flame_thread {
    const char *name;
    const char *process;
    int32_t pid; /* 0 where there are several recordings, whose processes go by name */
    uint32_t is_main;
};

/* A frame at one of its source lines. */
struct tp_flame_label {
    uint32_t frame;
    uint32_t line; /* 0 if unknown */
};

/* Buckets in a row, in each of which a thread spent most of its time in one state. */
struct tp_flame_run {
    uint32_t thread;
    uint32_t first;
    uint32_t length;
    uint32_t state; /* enum tp_state_total_state */
};

struct tp_flame_fact {
    const char *label;
    const char *value;
};

struct tp_flame {
    const char *title;
    const struct tp_loss_counters *losses;
    TP_VEC(struct tp_flame_measure) measures;
    size_t shown_measure;
    bool differential;

    /* The rest is filled by the functions below. */
    TP_VEC(struct tp_flame_fact) facts;
    struct tp_nodes nodes;       /* the boxes; a label is a frame's id, and 0 at the root */
    struct tp_nodes sites;       /* the nodes, told apart by the source lines that lead to them */
    TP_VEC(uint32_t) site_nodes; /* by site */
    TP_VEC(struct tp_flame_label) site_labels; /* by a site's label */
    struct tp_cells cells; /* by thread, site and bucket; their weights are in `measures` */
    TP_VEC(struct tp_flame_run) state_runs;
    struct tp_time_axis axis;        /* empty unless every cell has a time */
    TP_VEC(const char *) line_texts; /* by line id; empty unless the source is embedded */
    struct tp_interner frames;
    struct tp_interner lines;
    struct tp_interner threads; /* a thread's index is its id - 1 */

    struct tp_interner strings;
    struct tp_map label_numbers;
};

/* What one profile adds to a graph. */
struct tp_flame_source {
    const struct tp_profile *profile;
    enum tp_root root;

    /* The rest is for a run of a comparison. It adds `measure`, times `factor`, to one side. */
    const struct tp_measure *measure;
    size_t side;
    double factor;
};

void tp_flame_add_measure(struct tp_flame *flame, const struct tp_profile *profile,
                          const struct tp_measure *measure);

/* A stack of negative weight cannot be drawn, and is counted in `losses`. */
void tp_flame_add(struct tp_flame *flame, const struct tp_flame_source *source,
                  struct tp_losses *losses);

/* For tp_flame_add(). `thread_ids` has the graph's id for each of the profile's threads, or 0. */
void tp_flame_add_states(struct tp_flame *flame, const struct tp_profile *profile,
                         const uint32_t *thread_ids);

/* Adds a figure to the heading. It copies the strings. */
void tp_flame_add_fact(struct tp_flame *flame, const char *label, const char *value);
void tp_flame_add_amount(struct tp_flame *flame, const char *label, double amount,
                         const char *unit);

/* Sets up an empty graph with the measures of the event of `shown`, or of every event if the view
 * shows all. */
void tp_flame_of_profile(struct tp_flame *flame, const struct tp_profile *profile,
                         const struct tp_measure *shown, const struct tp_view *view,
                         struct tp_losses *losses);

/* Reads the text of the graph's source lines, looking first in `folders`. */
void tp_flame_embed_source(struct tp_flame *flame, const struct tp_strings *folders,
                           struct tp_losses *losses);

void tp_flame_write_page(const struct tp_flame *flame, FILE *file);
void tp_flame_write_svg(const struct tp_flame *flame, FILE *file);
void tp_flame_deinit(struct tp_flame *flame);

/* Writes `text` so that it stays text in HTML and SVG, in an element or in a quoted attribute. */
void tp_write_escaped(FILE *file, const char *text);

/* For the page. `colours` is by frame id. */
void tp_write_page_columns(const struct tp_flame *flame, const uint32_t *colours, FILE *file);

/* For the writers. Frame 0 is that of the root. */
const struct tp_flame_frame *tp_flame_frame(const struct tp_flame *flame, uint32_t id);
double tp_flame_cell_width(const struct tp_flame *flame, size_t cell);

static inline const struct tp_flame_thread *tp_flame_thread(const struct tp_flame *flame,
                                                            size_t index)
{
    return tp_interned(&flame->threads, (uint32_t)index + 1);
}

#endif
