/* A flame graph, ready to be written as a page or as SVG. Start it zeroed, set `title` and the
 * measures, add profiles and facts, and write it. */
#ifndef TP_SINKS_FLAME_FLAME_H
#define TP_SINKS_FLAME_FLAME_H

#include <stdio.h>

#include "profile/measure.h"

enum { TP_FLAME_MAX_MEASURES = 3 };   /* wall time, CPU time and calls */
enum { TP_FLAME_BASE, TP_FLAME_NEW }; /* the measures of a differential graph */

/* The key of a frame. Its strings are interned, and it has no padding. */
struct tp_flame_frame {
    const char *name;
    const char *place; /* the binary, else the source file, else "" */
    uint32_t type;     /* enum tp_frame_type */
    uint32_t is_root;  /* it names a thread or a process */
};

struct tp_flame_cell {
    uint32_t thread;
    uint32_t node;
    double self[TP_FLAME_MAX_MEASURES];
};

/* Threads of one name are one thread here, but main threads stay apart from the others. */
struct tp_flame_thread {
    const char *name;
    bool is_main;
    int32_t pid;
};

struct tp_flame_fact {
    const char *label;
    const char *value;
};

struct tp_flame {
    const char *title;
    const struct tp_loss_counters *losses;

    struct tp_measure measures[TP_FLAME_MAX_MEASURES];
    int measure_count;
    int shown_measure;
    int count_measure; /* the one that counts samples or calls, or -1 */
    bool counts_calls;
    bool differential;

    /* The rest is filled by the functions below. */
    TP_VEC(struct tp_flame_fact) facts;
    TP_VEC(struct tp_flame_thread) threads;
    TP_VEC(struct tp_node) nodes; /* parents first; `function` is a frame id, 0 at the root */
    TP_VEC(struct tp_flame_cell) cells;
    struct tp_interner frames;

    struct tp_interner strings;
    struct tp_map thread_numbers;
    struct tp_children children;
    struct tp_map cell_indexes;
};

/* What one profile adds to a graph. */
struct tp_flame_source {
    const struct tp_profile *profile;
    uint32_t event;
    enum tp_root root;
    double factors[TP_FLAME_MAX_MEASURES]; /* its amounts are multiplied by these */

    /* NULL, or the names to use, by function and by thread. Functions then differ by name alone. */
    const char *const *function_names;
    const char *const *thread_names;
    const char *const *root_names;
};

/* A negative weight cannot be drawn: it is left out, and counted in `losses`. */
void tp_flame_add(struct tp_flame *flame, const struct tp_flame_source *source,
                  struct tp_losses *losses);

/* Adds a figure to the heading. It copies the strings. */
void tp_flame_add_fact(struct tp_flame *flame, const char *label, const char *value);
void tp_flame_add_amount(struct tp_flame *flame, const char *label, double amount,
                         const char *unit);

/* Sets up an empty graph for the event of `shown`, with all its measures and the heading. */
void tp_flame_of_profile(struct tp_flame *flame, const struct tp_profile *profile,
                         const struct tp_measure *shown, enum tp_root root,
                         struct tp_losses *losses);

void tp_flame_write_page(const struct tp_flame *flame, FILE *file);
void tp_flame_write_svg(const struct tp_flame *flame, FILE *file);
void tp_flame_deinit(struct tp_flame *flame);

/* For the writers. Frame 0 is that of the root. */
const struct tp_flame_frame *tp_flame_frame(const struct tp_flame *flame, uint32_t id);
bool tp_flame_has_main_thread(const struct tp_flame *flame, const char *name);
double tp_flame_width(const struct tp_flame *flame, const double weights[TP_FLAME_MAX_MEASURES]);

#endif
