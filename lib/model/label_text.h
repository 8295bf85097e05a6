/* Labels travel as text: "KEY=VALUE". */
#ifndef TP_MODEL_LABEL_TEXT_H
#define TP_MODEL_LABEL_TEXT_H

#include "base/buffer.h"

/* Appends the key and returns the value, which is "" if there is no equals sign. */
static inline const char *tp_split_label(struct tp_buffer *key, const char *label)
{
    size_t key_size = strcspn(label, "=");

    tp_append(key, label, key_size);
    return label + key_size + (label[key_size] == '=');
}

#endif
