/* Options that several commands take, and their reading. */
#pragma once

#include "cli/arguments.h"
#include "format/output_format.h"
#include "query/dataset.h"

#define THRESHOLD_OPTION                                                                           \
    {                                                                                              \
        "threshold", 0, "PERCENT", "the least change of time that matters (default 2)", NULL       \
    }
#define FORMAT_OPTION                                                                              \
    {                                                                                              \
        "format", 0, "FORMAT", "what to print", output_format_names                                \
    }
#define FILTER_OPTION                                                                              \
    {                                                                                              \
        "filter", 0, "FILTER", "only these cases: KEY=VALUE, or a glob over the id; repeatable",   \
            NULL                                                                                   \
    }
#define ALLOW_MISSING_OPTION                                                                       \
    {                                                                                              \
        "allow-missing", 0, NULL, "a case that only the baseline has is no regression", NULL       \
    }
#define TOP_OPTION                                                                                 \
    {                                                                                              \
        "top", 0, "N", "rows of a profile to print (default 15; 30 of a tree)", NULL               \
    }
#define DATASET_OPTIONS                                                                            \
    FILTER_OPTION,                                                                                 \
        {"history", 0, NULL, "take the one folder for nightly results, however few it holds",      \
         NULL},                                                                                    \
        THRESHOLD_OPTION

/* --threshold as a share: 0.02 for 2%. */
bool shared_options_threshold(const Arguments *arguments, double *threshold, GError **error);

/* --top, or 0. */
bool shared_options_top(const Arguments *arguments, int *top, GError **error);

/* Loads the operands as DATASET_OPTIONS ask, and says on stderr what it left out. */
Dataset *shared_options_dataset(const Arguments *arguments, GError **error);
