/* Takes subjects through the passes of CUPTI's range profiler. */
#pragma once

#include "counters/cupti/host.h"
#include "counters/subject.h"

/* A table of doubles, which the subject owns: for each kernel of its launch, a row of the host's
 * metrics. The subjects after it share the passes where they can, and then need none of their own.
 * `host` must last as long as they do. */
const GArray *replay_take(const Subject *subject, const Host *host, GError **error);

/* Lets go of the GPU's counters. */
void replay_release(void);
