/* Telling apart the static functions that share a name. */
#ifndef TP_PROFILE_NAMESAKES_H
#define TP_PROFILE_NAMESAKES_H

#include "profile/profile.h"

/* Returns, by function, the source file that sets it apart from others of its name, or "" if none
 * does or none is needed. Equal ones are one string. The caller frees the list. */
const char **tp_telling_scopes(const struct tp_profile *profile);

/* Appends `BINARY (SCOPE)`, or the one of them that is not empty. */
void tp_append_scoped_place(struct tp_buffer *text, const char *binary, const char *scope);

#endif
