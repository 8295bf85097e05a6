/* One run of autofdo-export: what was asked for, and what has been gathered. */
#ifndef TP_SINKS_AUTOFDO_EXPORT_H
#define TP_SINKS_AUTOFDO_EXPORT_H

#include <regex.h>

#include "binary/finder.h"
#include "sinks/autofdo/counts.h"

/* AutoFDO's addresses are file offsets, and BOLT's are those that the binary was linked at. */
enum tp_fdo_format { TP_FDO_AUTOFDO = 1, TP_FDO_BOLT };

struct tp_fdo_export {
    int format;          /* enum tp_fdo_format */
    const char *pattern; /* --binary, or NULL */
    regex_t regex;
    struct tp_finder finder;

    struct tp_fdo_counts counts; /* of the streams that have ended well */

    /* To explain an empty profile. */
    struct tp_interner unselected; /* paths of the binaries that the pattern left out */
    struct tp_interner missing;    /* paths of those that were needed and not found */
    bool saw_flow;                 /* a trace or a branch stack */
    bool saw_stacks;               /* frame-intern's rows */
};

/* Returns a stage that counts each stream's ETM ranges and branch stacks, and adds them here. */
struct tp_stage tp_fdo_stage(struct tp_fdo_export *export);

/* Tells whether a binary is wanted, and remembers it if not. */
bool tp_fdo_selects(struct tp_fdo_export *export, const char *path, const char *build_id);

/* Sorts the counts. Fails, saying why, if there are none, or too many binaries for one file. */
TP_MUST_USE bool tp_fdo_conclude(struct tp_fdo_export *export, bool one_binary,
                                 struct tp_error *err);

void tp_fdo_export_deinit(struct tp_fdo_export *export);

#endif
