/* A snapshot's folder and the INI files in it, which snapshot.h describes. */
#ifndef TP_SOURCES_ETM_FOLDER_H
#define TP_SOURCES_ETM_FOLDER_H

#include "sources/etm/ini_file.h"
#include "stream/records.h"

#define TP_SNAPSHOT_INDEX "snapshot.ini"

/* Set `path` and zero the rest. It owns the files, and what the lookups below return. */
struct tp_etm_folder {
    const char *path;
    struct tp_ini index;
    struct tp_ini trace;
    TP_VEC(struct tp_ini) devices;
    char *last_path; /* what tp_etm_open_in() last tried, for messages */
};

/* Fails without an index or a trace file, and on a malformed file. A missing device is counted. */
TP_MUST_USE bool tp_etm_folder_read(struct tp_etm_folder *folder, struct tp_losses *losses,
                                    struct tp_error *err);
void tp_etm_folder_deinit(struct tp_etm_folder *folder);

/* Opens a file that the snapshot names, as tp_open_regular() does. The caller closes it. */
int tp_etm_open_in(struct tp_etm_folder *folder, const char *name);

struct tp_etm_device {
    const struct tp_ini *file; /* NULL if there is no such device */
    int32_t number;            /* its place among those of its class, or -1 */
};

struct tp_etm_device tp_etm_find_device(const struct tp_etm_folder *folder, const char *class,
                                        const char *name);

/* Returns "" if the source traces no core. */
const char *tp_etm_core_name_of(const struct tp_etm_folder *folder, const char *source_name);

/* Sets the trace id, the registers and, unless `core` is NULL, the profile and architecture. */
TP_MUST_USE bool tp_etm_describe_unit(const struct tp_ini *source, const struct tp_ini *core,
                                      struct tp_etm_configuration *unit, struct tp_error *err);

#endif
