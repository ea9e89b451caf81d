/* What a counting worker is asked about a case: worker/protocol.h's "count". */
#pragma once

#include "run/schedule.h"

/* `job` is an index among the plan's jobs. Unless `alone`, the request names the cases after it
 * that can share its passes. Returns a new reference. */
json_t *count_request_new(const Schedule *schedule, const Side *side, unsigned job, bool alone);
