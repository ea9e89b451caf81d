#include "cli/shared_options.h"

bool shared_options_threshold(const Arguments *arguments, double *threshold, GError **error)
{
    double percent = 100 * COMPARE_DEFAULT_THRESHOLD;
    if (!arguments_number(arguments, "threshold", 0, 1000, &percent, error))
        return false;
    *threshold = percent / 100;
    return true;
}

bool shared_options_top(const Arguments *arguments, int *top, GError **error)
{
    *top = 0;
    return arguments_integer(arguments, "top", 1, 1000000, top, error);
}

Dataset *shared_options_dataset(const Arguments *arguments, GError **error)
{
    DatasetRequest request = {
        .paths = arguments->operands,
        .filters = arguments_list(arguments, "filter"),
        .allow_missing = arguments_has(arguments, "allow-missing"),
        .history = arguments_has(arguments, "history"),
    };
    Dataset *dataset = shared_options_threshold(arguments, &request.threshold, error)
                           ? dataset_load(&request, error)
                           : NULL;
    for (guint i = 0; dataset && i < dataset->notes->len; i++)
        command_note("%s", (const char *)dataset->notes->pdata[i]);
    return dataset;
}
