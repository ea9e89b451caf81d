/* A profile for a terminal: the costliest kernels, operators or ranges, idle time and steps. */
#pragma once

#include "result/result.h"

#include <stdio.h>

/* With `most_rows` 0, it prints what fits a screen. */
void profile_table_print(FILE *out, const Result *result, unsigned most_rows);
