/* The colours of a flame graph and its legend. Each is 0xRRGGBB, and pale enough for dark text. */
#ifndef TP_SINKS_FLAME_PALETTE_H
#define TP_SINKS_FLAME_PALETTE_H

#include "sinks/flame/flame.h"

struct tp_legend_entry {
    const char *label;
    uint32_t colour;
};

struct tp_palette {
    uint32_t *colours; /* by frame id */
    TP_VEC(struct tp_legend_entry) legend;
    struct tp_interner families;
};

/* The legend of a differential graph is "shrank", "unchanged" and "grew", in that order. */
struct tp_palette tp_palette_of(const struct tp_flame *flame);
void tp_palette_deinit(struct tp_palette *palette);

/* For a box of a differential graph, which has weight on at least one side. */
uint32_t tp_change_colour(double base, double now);

#endif
