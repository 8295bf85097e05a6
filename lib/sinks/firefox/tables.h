/* The tables that all threads share: stacks, frames, functions, files, libraries and strings.
 * They hold only what the samples and markers use. */
#ifndef TP_SINKS_FIREFOX_TABLES_H
#define TP_SINKS_FIREFOX_TABLES_H

#include "base/json_writer.h"
#include "profile/profile.h"

struct tp_firefox_tables {
    const struct tp_profile *profile;
    struct tp_interner strings;
    TP_VEC(uint32_t) frames; /* each is the index of one of the profile's functions */
    struct tp_nodes stacks;  /* a node is a stack's index + 1, and its label a frame's index + 1 */
    struct tp_projection projection;
};

void tp_firefox_tables_init(struct tp_firefox_tables *tables, const struct tp_profile *profile);

/* Both return an index, adding the item if it is new. */
uint32_t tp_firefox_string(struct tp_firefox_tables *tables, const char *text);
uint32_t tp_firefox_stack(struct tp_firefox_tables *tables, uint32_t node);

/* Writes the document's `libs` and `shared`. Add nothing afterwards. */
void tp_firefox_write_tables(struct tp_firefox_tables *tables, struct tp_json_writer *json);

/* Writes `categories`. Category 0 is for what is not code. */
void tp_firefox_write_categories(struct tp_json_writer *json);

/* Writes a column in which every value is the same. NAN stands for null. */
void tp_firefox_fill_column(struct tp_json_writer *json, const char *key, size_t length,
                            double value);

void tp_firefox_tables_deinit(struct tp_firefox_tables *tables);

#endif
