/* yajl's parser, set up to allocate and to report errors as the rest of the library does. */
#ifndef TP_BASE_JSON_PARSER_H
#define TP_BASE_JSON_PARSER_H

#include <yajl/yajl_parse.h>

#include "base/error.h"

/* Release it with yajl_free(). */
yajl_handle tp_json_parser(const yajl_callbacks *callbacks, void *context);

/* Sets the cause after yajl_status_error. */
void tp_json_parser_fault(yajl_handle parser, struct tp_error *err);

#endif
