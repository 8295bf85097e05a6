/* Puts a profile's arrays in the order that profile/profile.h promises, and drops the nodes and
 * functions that no cell needs. */
#ifndef TP_PROFILE_ORDER_H
#define TP_PROFILE_ORDER_H

#include "profile/profile.h"

void tp_order_profile(struct tp_profile *profile);

#endif
